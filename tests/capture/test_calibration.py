import pandas as pd
import pytest

import qprof_jupyter as qp
from qprof_jupyter.capture.calibration import Cost, fit, with_overhead
from qprof_jupyter.core.profile import Profile
from tests.models import mlp, mlp_feed


def chain(tensors, duration_us, gap_us=2.0):
    names = [f"op{n}" for n in range(10)]
    starts = [n * (duration_us + gap_us) for n in range(10)]
    events = pd.DataFrame({"op": names, "start_us": starts}).assign(run=0, duration_us=duration_us, span_us=duration_us)
    return Profile(events=events, ops=pd.DataFrame({"op": names, "input_shapes": "float[1] " * tensors}))


def test_the_fit_recovers_a_known_cost():
    cost = fit([chain(2, 0.5 + 3 + 2 * 0.25), chain(10, 0.5 + 3 + 10 * 0.25)], [5.0, 5.0])
    assert cost == Cost(pytest.approx(3), pytest.approx(0.25), 2)


def test_the_cost_follows_the_gaps_and_not_the_ops():
    cost = Cost(3, 0.25, 2)
    assert set(with_overhead(chain(4, 1000.0), cost).events.overhead_us) == {4}
    assert set(with_overhead(chain(4, 10.0, gap_us=2.5), cost).events.overhead_us) == {5}


def test_a_real_profile_keeps_raw_events_and_corrected_ops():
    report = qp.profile(mlp(), mlp_feed(), runs=3, warmup=1)
    raw_us = report.events.query("run > 0").duration_us.sum() / 3
    assert 0 <= report.ops.time_us.sum() < raw_us
