import math

import pytest

from qprof_jupyter.core import units


@pytest.mark.parametrize(
    ("microseconds", "text"),
    [(0, "0 µs"), (0.254, "0.25 µs"), (99.99, "100 µs"), (999.9, "1.00 ms"), (-12_340, "-12.3 ms"), (math.nan, "–")],
)
def test_durations_have_three_digits_in_a_fitting_unit(microseconds, text):
    assert units.duration(microseconds) == text


def test_counts_keep_their_zeros_and_drop_idle_decimals():
    assert [units.count(value) for value in (0, 1000, 0.1)] == ["0", "1,000", "0.1"]
