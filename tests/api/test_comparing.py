from dataclasses import replace

import numpy as np
import pytest

import qprof_jupyter as qp
from benchmarks.models import model_path
from qprof_jupyter.api import comparing
from qprof_jupyter.cli import main
from tests.models import build, mlp, mlp_feed

SHAPES = {"batch_size": 1, "sequence_length": 16}


@pytest.fixture(autouse=True)
def few_sessions(monkeypatch):
    monkeypatch.setattr(comparing, "PAIRS", 3)


@pytest.fixture(scope="module")
def report():
    return qp.profile(mlp(width=256), mlp_feed(64, 256), runs=30)


def slowed(report, factor, op=None):
    """The same recording, as if everything or one op had taken longer."""
    events, timings = report.profile.events, report.profile.timings
    scale = np.where((events.op == op) | (op is None), factor, 1)
    timings = timings.assign(latency_us=(1000.0 + timings.call % 3) * (factor if op is None else 1))
    return qp.Report(
        replace(report.profile, events=events.assign(duration_us=events.duration_us * scale), timings=timings)
    )


def test_a_quantized_model_lines_up_with_its_original():
    comparison = qp.compare(model_path("minilm"), model_path("minilm_int8"), shapes=SHAPES, runs=2)
    modules, ops = comparison.modules, comparison.ops
    for side in "ab":
        assert modules[f"share_{side}"][modules.module != "(unknown)"].sum() >= 0.99
        assert sorted(ops[f"ops_{side}"].sum()) == sorted(getattr(comparison, side).ops.op)
    dense = ops[ops.op == "/encoder/layer.0/output/dense/MatMul"].iloc[0]
    assert (dense.op_type_a, dense.op_type_b) == ("MatMul + Add", "DynamicQuantizeMatMul")
    assert set(ops.side[ops.op_type_b == "DynamicQuantizeLinear"]) == {"b"}
    assert 0.9 < comparison.outputs.cosine[0] < 1 and comparison.outputs.max_error[0] > 0


def test_two_settings_of_one_model_agree_on_outputs_and_are_noted():
    comparison = qp.compare(mlp(), mlp(), shapes={"batch": 2}, threads=(1, 2), runs=3)
    assert comparison.outputs[["max_error", "cosine"]].values.tolist() == [[0, 1]]
    assert "The threads differ: 1 in a, and 2 in b." in comparison.notes
    assert set(comparison.ops.side) == {"both"} and comparison.models.sessions[0] == 3


def test_a_wrong_model_heads_the_comparison():
    assert "different results" in qp.compare(mlp("Tanh"), mlp("Cos"), inputs=mlp_feed(), runs=2).notes[0]


def test_unrelated_models_are_compared_by_op_type():
    other = build("g (float[2, 8] u) => (float[2, 8] v) { [p] s = MatMul(u, w) [q] v = Sin(s) }", w=(8, 8))
    comparison = qp.compare(qp.profile(mlp(), mlp_feed(), runs=2), other, runs=2)
    assert dict(zip(comparison.ops.op, comparison.ops.side, strict=True)) == {"MatMul": "both", "Tanh": "a", "Sin": "b"}
    assert any("by op type" in note for note in comparison.notes)


def test_single_reports_get_a_verdict_only_for_large_changes(report):
    base = slowed(report, 1)
    assert qp.compare(base, slowed(report, 1.1)).models.verdict[0] == "unclear"
    assert qp.compare(base, slowed(report, 2)).models.verdict[0] == "slower"
    ops = qp.compare(base, slowed(report, 4, "first")).ops
    assert ops[["op", "verdict"]].values.tolist()[0] == ["first", "slower"] and "slower" not in set(ops.verdict[1:])


def test_unlike_bases_get_no_speedup(report):
    recorded = qp.Report(replace(report.profile, timings=report.profile.timings.head(0)))
    assert qp.compare(report, recorded).models.speedup.isna().all()


def test_an_emulated_side_lines_up_by_module_with_no_verdict():
    pytest.importorskip("onnxruntime_qnn")
    model = build(
        'g (float[4, 8] x) => (float[4, 8] y) { ["/a/MatMul"] s = MatMul(x, w) ["/b/Tanh"] y = Tanh(s) }', w=(8, 8)
    )
    comparison = qp.compare(model, model, backend=("cpu", "htp"))
    shared = comparison.modules[comparison.modules.side == "both"]
    assert set(shared.module) == {"a", "b"} and shared.cycles_b.notna().all()
    assert {*comparison.ops.verdict, *comparison.models.verdict} == {"unclear"}
    assert comparison.ops.speedup.isna().all() and "cycles" in comparison._repr_mimebundle_()["text/plain"]


@pytest.mark.parametrize(("factor", "status"), [(1.0, 0), (1.03, 0), (1.08, 1), (0.5, 0)])
def test_the_command_fails_on_a_regression(report, factor, status, tmp_path):
    paths = [str(slowed(report, own).save(tmp_path / f"{side}.qprof")) for side, own in (("a", 1), ("b", factor))]
    assert main(["compare", *paths, "--max-slowdown", "5%"]) == status
