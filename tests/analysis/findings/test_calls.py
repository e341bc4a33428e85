from dataclasses import replace

import pytest

from qprof_jupyter.core.profile import merge
from tests.analysis.findings.cases import found, only, with_model
from tests.profiles import basic_profile, cpu_profile, table


def test_a_costly_first_run_has_its_excess_at_stake():
    assert only(basic_profile(observed=[101_000] + [1000] * 99), "costly-first-run").share == 0.5


@pytest.mark.parametrize(("first_us", "calls"), [(5000, 100), (101_000, 10**6)])
def test_a_usual_or_long_amortised_first_run_is_quiet(first_us, calls):
    profile = with_model(basic_profile(observed=[first_us] + [1000] * 99), calls=calls)
    assert found(profile, "costly-first-run").empty


def test_a_long_tail_is_unstable():
    assert only(basic_profile(observed=[1000, 1000, 1000, 5000] * 25), "unstable-latency").share == 0.5


def test_one_outlier_and_varying_shapes_are_not_unstable():
    assert found(basic_profile(observed=[1000] * 99 + [90_000]), "unstable-latency").empty
    varying = with_model(basic_profile(observed=[1000, 1000, 1000, 5000] * 25), shapes="x 1×8–40")
    assert found(varying, "unstable-latency").empty


def cell(calls=100, creation_us=100_000):
    profile = with_model(basic_profile(observed=[1000] * calls), calls=calls, share=0.1)
    phases = table([{"phase": "create session", "time_us": creation_us}], workload=None)
    return replace(profile, phases=phases, metadata={"elapsed_us": 1e6})


def test_time_outside_the_model_leaves_out_session_creation():
    assert only(cell(), "outside-the-model").share == pytest.approx(0.8)


@pytest.mark.parametrize("profile", [cell(calls=3), cell(creation_us=800_000)])
def test_a_cell_of_few_calls_or_mostly_loading_is_quiet(profile):
    assert found(profile, "outside-the-model").empty


def threaded(threads, latency_us, op="Conv_0", **columns):
    return with_model(cpu_profile([{op: latency_us}] * 25, model=f"on {threads}"), threads=threads, **columns)


def test_more_threads_that_are_slower_are_found():
    finding = only(merge([threaded(1, 60), threaded(4, 100)]), "unhelpful-threads")
    assert (finding.model, finding.share) == ("on 4", pytest.approx(0.4))


@pytest.mark.parametrize("other", [threaded(1, 300), threaded(1, 60, op="Add_0"), threaded(1, 60, shapes="x 2")])
def test_threads_are_not_blamed_where_they_help_or_the_work_differs(other):
    assert found(merge([other, threaded(4, 100)]), "unhelpful-threads").empty


@pytest.mark.parametrize(("waiting", "worker", "shares"), [(0.4, 0.9, [0.4]), (0.0, 0.05, [0.95]), (0.08, 0.6, [])])
def test_the_pool_shows_waiting_and_idle_threads(waiting, worker, shares):
    rows = {"resource": ["main thread waiting", "pool worker 1"], "utilization": [waiting, worker]}
    profile = replace(threaded(2, 100), resources=table(rows, basis="measured", model="on 2"))
    assert found(profile, "unhelpful-threads")["share"].tolist() == pytest.approx(shares)
