import pytest

from qprof_jupyter.analysis.results import Results
from tests.profiles import basic_profile, capture_profile, cpu_profile, npu_profile, with_timings


@pytest.mark.parametrize(
    ("timings", "source", "latency"),
    [
        ({"observed": [7] * 20, "replay": [8] * 5}, "observed", 7),
        ({"observed": [70] + [7] * 19, "replay": [8] * 5}, "replay", 8),
        ({"observed": [7]}, "observed", 7),
    ],
)
def test_latency_comes_from_the_best_source(timings, source, latency):
    model = Results(with_timings(cpu_profile([{"Add": 10}]), **timings)).models.iloc[0]
    assert model[["latency_source", "latency_us", "unattributed_us"]].tolist() == [source, latency, latency - 10]


def test_warmup_is_counted_apart():
    model = Results(basic_profile(replay=[900, 100, 110, 90])).models.iloc[0]
    assert model[["first_us", "warmup", "steady", "latency_max_us"]].tolist() == [900, 1, 3, 110]
    assert model["throughput_per_s"] == 10_000


def test_without_ops_replays_stand_in_as_runs_and_nothing_is_unattributed():
    results = Results(basic_profile(observed=[3], replay=[1, 2]))
    assert results.runs["latency_us"].tolist() == [1, 2]
    assert results.calls["latency_us"].tolist() == [3]
    assert results.models[["ops_us", "unattributed_us", "macs"]].isna().all(axis=None)


def test_nested_ops_are_not_counted_twice():
    assert Results(npu_profile()).models.loc[0, ["latency_source", "ops_us"]].tolist() == ["recorded", 100]


def test_a_capture_has_no_latency():
    assert Results(capture_profile()).models[["latency_us", "unattributed_us"]].isna().all(axis=None)
