from onnx import helper

import qprof_jupyter as qp
from tests.models import build


def test_a_dropped_node_adds_no_tensor_to_the_boundary():
    model = build("g (float[4] x) => (float[4] y) { same = Identity(x) a = Sin(same) y = Add(a, x) }")
    report = qp.profile(model, runs=1)
    assert report.boundaries["tensor"].tolist() == ["x", "y"]
    assert report.partitions["bytes_in"].tolist() == [16]


def test_a_partition_whose_only_work_is_unknown_has_no_macs():
    model = build("g (float[1, 2] x) => (float[1, 1] y) { a = Sin(x) y = Neg(a) }")
    model.graph.node[1].CopyFrom(
        helper.make_node(
            "SVMRegressor",
            ["a"],
            ["y"],
            domain="ai.onnx.ml",
            coefficients=[1.0, 2.0],
            rho=[0.0],
            kernel_params=[0.0, 0.0, 0.0],
        )
    )
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    report = qp.profile(model, runs=1)
    assert report.nodes["macs"].isna().tolist() == [False, True]
    assert report.partitions["macs"].isna().all()
