from dataclasses import replace

import onnxruntime as ort
import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.capture import worker
from qprof_jupyter.capture.optrace import with_detail
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.source import Source
from tests.models import mlp, mlp_feed
from tests.profiles import cpu_profile


def test_a_real_trace_gains_memory_and_threads(tmp_path):
    plan = Settings("optrace", runs=4, warmup=0).plan()
    request = replace(plan, model=mlp().SerializeToString(), jobs=[worker.Job([mlp_feed()])], probes=[], threads=2)
    result = worker.measure(request, tmp_path)
    trace = with_detail(read_trace(Source(tmp_path / result.trace_file), "net", ["all"] * 4, detail=True), result)
    peaks = trace.counters.groupby("counter")["value"].max()
    if tuple(map(int, ort.__version__.split(".")[:2])) >= (1, 28):
        assert peaks["process memory"] > peaks["arena in use"] > 0
    else:  # it does not record the arena
        assert peaks.index.tolist() == ["process memory"]
    assert trace.resources["utilization"].head(2).sum() == pytest.approx(1)


def test_samples_move_to_the_traces_clock_and_threads_share_the_op_time():
    profile = cpu_profile([{"A": 60, "B": 40}])
    pool = {"pool_run_us": [40, 0], "pool_wait_us": [10, 0], "pool_workers": [1, 0], "arena_bytes": [8, 4]}
    profile = replace(profile, events=profile.events.assign(**pool))
    trace = with_detail(profile, worker.Result(traced=[worker.Series(start_us=[30], memory=[(50, 999)])]))
    assert trace.counters[["time_us", "value"]].to_numpy().tolist() == [[20, 999], [60, 8], [100, 4]]
    assert list(trace.resources["utilization"]) == [0.9, 0.1, 0.5]
    assert trace.resources["basis"].iloc[-1] == "derived"


def test_only_optrace_samples_memory():
    assert Settings().plan().memory_hz is None


@pytest.mark.parametrize("rate", [0, True, "fast", float("nan"), 1e9])
def test_a_bad_sampling_rate_is_refused(rate):
    with pytest.raises(ProfileError, match="memory_hz"):
        Settings(memory_hz=rate)
