import numpy as np
import onnx
import pytest

import qprof_jupyter as qp
from benchmarks.models import model_path
from tests.models import build, mlp, mlp_feed, save, session


@pytest.mark.parametrize("form", ["path", "text", "bytes", "proto", "session"])
def test_a_model_is_taken_in_any_form(form, tmp_path):
    path = save(mlp(), tmp_path / "mlp.onnx")
    model = {"path": path, "text": str(path), "bytes": path.read_bytes(), "proto": mlp(), "session": session(path)}
    report = qp.profile(model[form], shapes={"batch": 3}, runs=4, warmup=2)
    assert report.models[["model", "inputs", "shapes"]].values.tolist() == [["mlp", "generated", "x 3×16"]]
    assert report.runs.warmup.tolist() == [True] * 2 + [False] * 4
    assert report.ops.share.sum() == pytest.approx(1) or report.ops.time_us.sum() == 0
    assert str(tmp_path) not in repr(report.metadata)


def test_the_example_gives_cycles_that_follow_the_clock():
    report = qp.profile(qp.examples.mobilenet_v2()).with_clock(mhz=1000)
    assert report.op_types.op_type[0] == "Conv"
    np.testing.assert_allclose(report.ops.cycles, report.ops.time_us * 1000)
    assert len(report.runs) >= 5


def test_level_basic_has_latency_and_phases_but_no_ops():
    report = qp.profile(mlp(), mlp_feed(), level="basic", runs=7)
    assert report.ops.empty and report.phases.time_us[0] > 0
    assert (~report.runs.warmup).sum() == report.models.steady[0] == 7


def test_a_list_of_feeds_is_split_into_workloads():
    report = qp.profile(mlp(), [mlp_feed(1), mlp_feed(64)], runs=2)
    assert report.ops.groupby("workload").size().to_dict() == {"x 1×16": 3, "x 64×16": 3}


def test_a_real_text_model_runs_on_generated_inputs():
    report = qp.profile(model_path("minilm_int8"), shapes={"batch_size": 1, "sequence_length": 8}, runs=2)
    assert "DynamicQuantizeMatMul" in set(report.ops.op_type)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"z": np.zeros(1)}}, "no input 'z'.*x float32"),
        ({"inputs": {}}, "needs the input 'x'"),
        ({"inputs": {"x": np.zeros((1, 16))}}, r"float64.*astype\(np.float32\)"),
        ({"inputs": mlp_feed(width=3)}, r"shape \[2, 3\]"),
        ({"inputs": 3}, "dict of arrays"),
        ({}, "--shape batch=N"),
        ({"backend": "cuda"}, "not available.*cpu"),
        ({"level": "loud"}, "basic, detailed"),
        ({"runs": 0}, "runs"),
        ({"threads": 1.5}, "threads"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.profile(mlp(), **arguments)


def test_bad_models_name_the_cause(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(mlp().SerializeToString()[:-500])
    onnx.save(mlp(), tmp_path / "light.onnx", save_as_external_data=True, location="gone.data", size_threshold=0)
    (tmp_path / "gone.data").unlink()
    save(build("g (float[1] x) => (float[1] y) { y = com.microsoft.Nope(x) }"), tmp_path / "op.onnx")
    for name, message in {"absent": "Cannot open", "cut": "corrupt", "light": "gone.data", "op": "Nope"}.items():
        with pytest.raises(qp.ProfileError, match=message):
            qp.profile(tmp_path / f"{name}.onnx")
