import pytest

from qprof_jupyter.analysis.efficiency import with_peaks
from tests.analysis.findings.cases import found, only, with_ops


def rated(**op):
    return with_peaks(with_ops({"op": "Conv_0", "macs": 10**7, "bytes": 10**4, **op}), 100, 10, None, None)


def test_a_heavy_op_far_below_the_roofline_has_its_waste_at_stake():
    assert only(rated(time_us=1000.0), "below-roofline").share == pytest.approx(0.9)


@pytest.mark.parametrize(
    "op", [{"time_us": 200.0}, {"time_us": 1e5, "bytes": 10**7}, {"time_us": 1000.0, "macs": 5 * 10**5}]
)
def test_efficient_memory_bound_and_light_ops_are_quiet(op):
    assert found(rated(**op), "below-roofline").empty


def on_the_path(**first):
    ops = {"op": "Conv_0", "path_cycles": 300.0, **first}, {"op": "Add_0", "path_cycles": 700.0}
    return with_ops(*ops, cycles=1000.0, wait_cycles=0.0, dram_bytes=0, vtcm_bytes=10**6)


def test_an_op_that_mostly_waits_is_found_with_its_share_of_the_path():
    finding = only(on_the_path(wait_cycles=800.0), "wait-bound")
    assert (finding.ops, finding.share, finding.share_basis) == (["Conv_0"], 0.3, "path_cycles")


def test_short_waits_are_quiet():
    assert found(on_the_path(wait_cycles=100.0), "wait-bound").empty


def test_linting_waits_lie_outside_the_cycles():
    profile = with_ops({"op": "Conv_0", "cycles": 100.0, "wait_cycles": 300.0, "overlap_cycles": 0.0})
    assert only(profile, "wait-bound").share == 0.75


@pytest.mark.parametrize(("dram_bytes", "findings"), [(2 * 10**6, 1), (2 * 10**5, 0)])
def test_an_op_is_dram_bound_when_most_of_its_traffic_is_there(dram_bytes, findings):
    assert len(found(on_the_path(dram_bytes=dram_bytes), "dram-bound")) == findings


@pytest.mark.parametrize(
    ("pipe", "ratio", "findings"), [("mte2 (memory loads)", 0.9, 1), ("mte2 (memory loads)", 0.4, 0), ("mac (x)", 1, 0)]
)
def test_a_busy_pipe_is_reported_unless_it_is_the_matrix_unit(pipe, ratio, findings):
    profile = with_ops({"op": "MatMul_0", "time_us": 90.0, "bound": pipe, "bound_ratio": ratio})
    assert len(found(profile, "bounding-pipe")) == findings
