import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter import ProfileError
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.warmup import leading_slow, with_warmup
from tests.profiles import cpu_profile, with_timings


@pytest.mark.parametrize(
    ("latencies", "expected"),
    [
        ([21.2, 17.2, 13.0, 3.5, 3.6, 3.4, 3.5, 3.5], 3),
        ([3.5, 3.6, 30, 3.4, 3.5, 3.5], 0),
        ([3.7, 3.6, 3.5, 3.5, 3.5, 3.5], 0),
        ([9, 3.5, 12, 3.5, 3.4, 3.5], 1),
        ([21.2, 17.2, 13.0, 3.5], 2),
        ([20, 3], 1),
        ([20], 0),
        ([np.nan, np.nan], 0),
    ],
)
def test_warmup_is_the_slow_stretch_at_the_start(latencies, expected):
    assert leading_slow(np.array(latencies, float)) == expected


@given(st.lists(st.floats(0, 1e9), max_size=50))
def test_detection_never_discards_more_than_half(latencies):
    assert leading_slow(np.array(latencies, float)) <= len(latencies) // 2


def test_marks_that_are_set_are_kept_and_missing_ones_detected():
    runs = [{"Add": 50}] + [{"Add": 5}] * 3
    assert Results(cpu_profile(runs, warmup=False)).runs["warmup"].tolist() == [False] * 4
    assert Results(cpu_profile(runs, warmup=None)).runs["warmup"].tolist() == [True, False, False, False]


def test_the_only_run_is_never_warmup():
    assert Results(cpu_profile([{"Add": 5}], warmup=True)).runs["warmup"].tolist() == [False]


def test_an_override_marks_every_series_and_leaves_one_inference():
    profile = with_timings(cpu_profile([{"Add": 5}] * 2), observed=[1, 1, 1, 1], replay=[1])
    marked = with_warmup(profile, 3)
    assert marked.runs["warmup"].tolist() == [True, False]
    assert marked.timings["warmup"].tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("count", [-1, 1.5, "2", True, None])
def test_an_override_must_be_a_whole_number(count):
    with pytest.raises(ProfileError, match="whole number"):
        with_warmup(cpu_profile([{"Add": 5}]), count)
