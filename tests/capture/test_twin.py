import tempfile
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime as ort
import psutil
import pytest

import qprof_jupyter as qp
from qprof_jupyter.capture.backends import NOT_A_DEVICE
from tests.models import build, mlp, mlp_feed, save, session


def report_of(*sessions, feed=None):
    with qp.Profiler(runs=3) as profiler:
        for s in sessions:
            s.run(None, feed or mlp_feed())
    return profiler.report()


def fusable():
    return build("g (float[b, 16] x) => (float[b, 16] y) { a = Gemm(x, w) y = Relu(a) }", w=(16, 16))


def test_an_overwritten_file_is_not_reported_as_the_sessions_model(tmp_path):
    old = session(save(mlp("Tanh"), tmp_path / "m.onnx"))
    new = session(save(mlp("Sigmoid"), tmp_path / "m.onnx"))
    report = report_of(old, new)
    stale = [name for name in report.models.model if name not in set(report.ops.model)]
    assert len(stale) == 1 and report.models.latency_us.notna().all()
    assert "Tanh" not in set(report.ops.op_type)
    assert any(note.startswith(f"{stale[0]} has latency only") and "overwritten" in note for note in report.notes)


def test_models_exported_over_each_other_in_one_cell_each_get_their_own_ops(tmp_path):
    with qp.Profiler(runs=3) as profiler:
        for activation in ("Tanh", "Sigmoid"):
            session(save(mlp(activation), tmp_path / "m.onnx")).run(None, mlp_feed())
    acts = profiler.report().ops.query("op == 'act'")
    assert acts[["model", "op_type"]].values.tolist() == [["m", "Tanh"], ["m #2", "Sigmoid"]]


def test_options_changed_since_do_not_reach_the_twin():
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    s = session(fusable(), options)
    for changed in (options, s.get_session_options()):
        changed.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    assert set(report_of(s).ops.op_type) == {"Gemm", "Relu"}


def test_disabled_optimizers_reach_the_twin():
    with qp.Profiler(runs=3) as profiler:
        session(fusable(), disabled_optimizers=["GemmActivationFusion"]).run(None, mlp_feed())
    assert set(profiler.report().ops.op_type) == {"Gemm", "Relu"}


def test_the_twin_writes_none_of_the_users_files_and_leaves_no_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = ort.SessionOptions()
    options.optimized_model_filepath, options.enable_profiling, options.log_severity_level = "mine.onnx", True, 3
    s = session(mlp(), options)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert not report_of(s).ops.empty
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


def test_a_random_model_profiles_and_keeps_its_sequence():
    model = build("g (float[b, 16] x) => (float[b, 16] y) { n = RandomNormalLike<seed=1.0>(x) y = Add(x, n) }")
    s, untouched = session(model), session(model)
    s.run(None, mlp_feed())
    assert set(report_of(s).ops.op_type) == {"RandomNormalLike", "Add"}
    third = [untouched.run(None, mlp_feed())[0] for _ in range(3)][-1]
    np.testing.assert_array_equal(s.run(None, mlp_feed())[0], third)


def test_external_weights_are_found_and_their_absence_is_explained(tmp_path):
    onnx.save(mlp(), tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    s = session(tmp_path / "m.onnx")
    assert len(report_of(s).ops) == 3
    (tmp_path / "m.data").rename(tmp_path / "moved")
    assert any("m.data" in note for note in report_of(s).notes)


def test_a_twin_that_would_not_fit_in_memory_is_not_made(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10))
    report = report_of(session(mlp()))
    assert report.ops.empty and report.models.latency_source[0] == "observed"
    assert "memory" in report.notes[0]


@pytest.mark.skipif(NOT_A_DEVICE not in ort.get_available_providers(), reason="this build lacks the provider")
def test_a_provider_that_is_no_device_causes_no_fallbacks():
    report = report_of(ort.InferenceSession(fusable().SerializeToString(), providers=[NOT_A_DEVICE]))
    assert report.fallbacks.empty
    assert report.models.providers.tolist() == ["CPUExecutionProvider"]
    assert report.ops.op_type.tolist() == ["FusedGemm"]
