from dataclasses import replace

import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.report import Report
from tests.analysis.graphs import with_ops
from tests.profiles import table


def rated(**columns):
    profile = with_ops({"A": 40, "B": 20, "C": 10}, macs=[10**6, 0, 0], bytes=[1000, 50_000, 10], **columns)
    return Report(profile).with_peaks(gmacs_per_s=100, gb_per_s=10)


def test_each_op_is_held_against_its_own_limit():
    report = rated()
    assert list(report.ops["bound"]) == ["compute", "memory", "overhead"]
    assert list(report.ops["ideal_us"]) == [10, 5, 0.001]
    assert list(report.ops.loc[0, ["gmacs_per_s", "intensity", "efficiency", "wasted_us"]]) == [25, 1000, 0.25, 30]
    assert report.models["efficiency"].item() == pytest.approx(15.001 / 70)


def test_weights_move_at_the_rate_for_all_weights():
    profile = with_ops({"A": 900, "B": 800}, macs=0, bytes=[1000, 99_500], weight_bytes=[500, 99_500])
    peaks = table({"size_bytes": [1000, 100_000], "rate": [10, 1]}, device="CPU", kind="memory")
    assert Report(replace(profile, peaks=peaks)).ops["ideal_us"][0] == pytest.approx(0.05 + 0.5)


def test_a_peak_for_one_precision_leaves_the_others():
    report = rated(precision="int8")
    assert report.with_peaks(gmacs_per_s=50, precision="int8").ops["ideal_us"][0] == 20
    assert report.with_peaks(gmacs_per_s=50, precision="float32").ops["ideal_us"][0] == 10


@pytest.mark.parametrize("columns", [{"time_basis": "emulated"}, {"device": "GPU"}])
def test_time_that_is_not_the_devices_is_not_rated(columns):
    assert rated(**columns).ops[["gmacs_per_s", "efficiency", "bound"]].isna().all(axis=None)


def test_a_vendors_bound_is_kept():
    assert list(rated(bound=["cube", None, None]).ops["bound"]) == ["cube", "memory", "overhead"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({}, "No peak"), ({"gb_per_s": -1}, "positive"), ({"gb_per_s": 1, "device": "TPU"}, "Choose from: 'CPU'")],
)
def test_bad_peaks_name_the_remedy(arguments, words):
    with pytest.raises(ProfileError, match=words):
        rated().with_peaks(**arguments)
