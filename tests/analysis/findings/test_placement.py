from dataclasses import replace

import pandas as pd
import pytest

from qprof_jupyter.core.emulated import as_emulated
from tests.analysis.findings.cases import found, only, with_ops


def chain(*places, erf_macs=0):
    """Convolutions in the named partitions, and an Erf wherever the place is the CPU."""
    nodes, ops = [], []
    for index, place in enumerate(places):
        op_type, device, macs = ("Erf", "CPU", erf_macs) if place == "CPU" else ("Conv", "NPU", 100)
        where = {"op_type": op_type, "device": device, "partition": None if place == "CPU" else place}
        nodes.append(
            {"node": f"n{index}", "macs": macs, "inputs": [f"t{index}"], "outputs": [f"t{index + 1}"], **where}
        )
        ops.append({"op": f"op{index}", "sources": [f"n{index}"], "time_us": 80.0 if place == "CPU" else 10.0, **where})
    nodes = pd.DataFrame(nodes).assign(model="net")
    fallbacks = nodes.loc[nodes["device"] == "CPU", ["model", "node", "op_type"]].assign(reason="Unsupported op")
    return replace(with_ops(*ops), nodes=nodes, fallbacks=fallbacks)


def test_a_fallback_has_its_time_at_stake():
    finding = only(chain("A", "CPU", "B"), "cpu-fallback")
    assert (finding.ops, finding.share, finding.share_basis) == (["op1"], 0.8, "time")
    assert "Replace this Erf" in finding.advice


@pytest.mark.parametrize(
    ("macs", "share", "words"), [(0, 1 / 3, "33.3 % of the nodes"), (200, 0.5, "50.0 % of the MACs")]
)
def test_an_emulated_fallback_is_sized_by_structure(macs, share, words):
    finding = only(as_emulated(chain("A", "CPU", "B", erf_macs=macs)), "cpu-fallback")
    assert finding.share == pytest.approx(share)
    assert words in finding.message


def test_a_model_wholly_on_the_npu_and_conversions_at_its_edge_are_quiet():
    assert found(chain("A", "A"), "cpu-fallback").empty
    profile = chain("A", "CPU")
    assert found(replace(profile, fallbacks=profile.fallbacks.assign(at_edge=True)), "cpu-fallback").empty


def test_a_trace_beside_a_gpu_counts_ops_since_its_times_are_launch_times():
    profile = with_ops(
        {"op": "Conv_0", "device": "GPU", "time_us": 1.0}, {"op": "Erf_0", "device": "CPU", "time_us": 9.0}
    )
    assert only(profile, "cpu-fallback").share == 0.5


def test_a_split_names_the_node_between_the_partitions():
    finding = only(chain("A", "A", "A", "CPU", "B"), "split-partitions")
    assert (finding.ops, finding.share) == (["op3"], 0.25)
    assert "n3" in finding.advice


def test_a_fallback_at_the_end_splits_nothing():
    assert found(chain("A", "A", "CPU"), "split-partitions").empty
