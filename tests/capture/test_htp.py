"""Qualcomm's real compiler, and its emulator."""

import os
import signal
import stat
import sys

import numpy as np
import onnxruntime as ort
import psutil
import pytest

import qprof_jupyter as qp
from benchmarks.models import model_path, quantized
from qprof_jupyter.api.progress import redirected
from qprof_jupyter.capture import backends, htp
from tests.models import build, mlp, mlp_feed, save
from tests.readers.qhas_files import PIECES, encoded, qhas

onnxruntime_qnn = pytest.importorskip("onnxruntime_qnn")
pytestmark = pytest.mark.skipif(not htp.is_emulated(), reason="these describe the emulator")
FEED = {"x": np.random.default_rng(0).random((1, 8, 16, 16), np.float32)}
ONCE = {"backend": "htp", "runs": 1, "warmup": 0}


def convolutions(between="Erf"):
    return build(
        f"""net (float[1, 8, 16, 16] x) => (float[1, 8, 16, 16] y) {{
            ["/a/Conv"] a = Conv<pads=[1, 1, 1, 1]>(x, w)
            ["/b/{between}"] b = {between}(a)
            ["/c/Conv"] y = Conv<pads=[1, 1, 1, 1]>(b, v)
        }}""",
        w=(8, 8, 3, 3),
        v=(8, 8, 3, 3),
    )


def inner(report):
    return report.ops[report.ops.parent.notna()]


@pytest.fixture(scope="module")
def split():
    return qp.profile(convolutions(), FEED, backend="htp")


def test_inception_runs_whole_on_the_npu_with_its_cycles_traced(samples):
    report = qp.profile(model_path("inception_v3"), soc="SM8750", **ONCE)
    assert report.partitions[["device", "macs"]].values.tolist() == [["NPU", 2_837_921_120]]
    ops = inner(report)
    assert ops.cycles.sum() == report.runs.accelerator_cycles[0] > 0
    assert ops.share[ops.module.notna() | ops.inserted].sum() >= 0.99
    assert ops.macs.sum() == 2_837_921_120 and ops.time_us.isna().all()
    assert "Graph Optimizations" in set(report.phases.phase)


def test_free_dimensions_fall_back_until_shapes_fix_them():
    free = qp.profile(model_path("minilm"), backend="htp", compile_only=True)
    unshaped = free.fallbacks[free.fallbacks.reason.str.contains("Cannot get shape")]
    assert len(unshaped) > 100 and unshaped.advice.str.contains("batch_size, sequence_length").all()
    shapes = {"batch_size": 1, "sequence_length": 16}
    fixed = qp.profile(model_path("minilm"), shapes=shapes, backend="htp", compile_only=True)
    assert fixed.partitions[["device", "macs"]].values.tolist() == [["NPU", 171_048_960]]
    assert fixed.fallbacks.empty and fixed.runs.empty and "NPU" in str(fixed)


def test_an_unsupported_op_splits_the_graph_and_says_why(split):
    assert sorted(split.partitions.device) == ["CPU", "NPU", "NPU"]
    (fallback,) = split.fallbacks.itertuples()
    assert (fallback.node, fallback.stage, fallback.splits) == ("/b/Erf", "refused", 1)
    assert "not supported" in fallback.reason and "Replace this Erf" in fallback.advice
    assert any(note.startswith("/b/Erf (Erf) splits") for note in split.notes)
    assert split.boundaries.query("target == 'CPU'").bytes.tolist() == [8 * 16 * 16 * 4]


def test_shares_never_mix_levels_and_nothing_counts_twice(split):
    shares = split.ops.groupby(["nested", "share_basis"]).share.sum().to_dict()
    assert shares == {(False, "time"): pytest.approx(1), (True, "work_cycles"): pytest.approx(1)}
    assert sorted(split.ops.sources.explode().dropna()) == ["/a/Conv", "/b/Erf", "/c/Conv"]
    assert split.ops.macs.sum() == split.models.macs[0]


def test_emulated_figures_are_marked_everywhere(split, tmp_path):
    assert set(split.ops.time_basis.dropna()) == set(split.ops.cycles_basis.dropna()) == {"emulated"}
    assert split.models.latency_source[0] == "emulated" and split.models.throughput_per_s.isna().all()
    assert all((table.basis == "emulated").all() for table in (split.runs, split.events))
    exports = [split.to_csv(tmp_path / "a"), split.to_chrome_trace(tmp_path / "b")]
    texts = [str(split), split._repr_mimebundle_()["text/html"], *(path.read_text() for path in exports)]
    assert all("emulated" in text for text in texts)
    assert all("emulated" in split.chart(name).to_json() for name in ("cycles", "runs", "histogram", "phases"))


def test_a_quantized_group_becomes_one_op(tmp_path):
    path = quantized(save(convolutions("Sigmoid"), tmp_path / "f.onnx"), FEED, tmp_path / "q.onnx")
    report = qp.profile(path, FEED, **ONCE)
    types = dict(zip(report.nodes.node, report.nodes.op_type, strict=True))
    groups = [sorted(map(types.get, sources)) for sources in inner(report).query("op_type == 'Conv2d'").sources]
    assert [sorted(set(group)) for group in groups] == [["Conv", "DequantizeLinear", "QuantizeLinear"]] * 2
    assert report.nodes.set_index("node").device["x_QuantizeLinear"] == "CPU"
    assert report.partitions.query("device == 'NPU'").macs_share.sum() == 1


def test_a_provider_that_got_nothing_heads_the_report():
    report = qp.profile(mlp(), mlp_feed(), **ONCE)
    assert "runs no node" in report.notes[0] and "runs no node" in str(report).splitlines()[0]
    assert len(report.fallbacks) == 3


def test_level_basic_has_phases_and_partitions_but_no_ops():
    report = qp.profile(convolutions(), FEED, level="basic", **ONCE)
    assert report.ops.empty and len(report.partitions) == 3
    assert {"QNN (finalize) time", "Accelerator (execute) time"} <= set(report.phases.phase)


def test_a_users_own_session_is_profiled_quietly(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    ort.register_execution_provider_library(htp.PROVIDER, onnxruntime_qnn.get_library_path())
    options = ort.SessionOptions()
    device = [device for device in ort.get_ep_devices() if device.ep_name == htp.PROVIDER]
    options.add_provider_for_devices(
        device, {"backend_type": "htp", "soc_model": "69", "profiling_file_path": "mine.csv"}
    )
    session = ort.InferenceSession(convolutions().SerializeToString(), options)
    with qp.Profiler("optrace") as profiler:
        session.run(None, FEED)
    capfd.readouterr()
    report = profiler.report()
    assert inner(report).cycles.sum() > 0 and report.fallbacks.node.tolist() == ["/b/Erf"]
    assert report.models.latency_source[0] == "emulated"
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script")
def test_optrace_keeps_artifacts_and_hands_them_to_the_sdks_viewer(tmp_path, monkeypatch, capfd):
    viewer = tmp_path / "bin" / "qnn-profile-viewer"
    viewer.parent.mkdir()
    summary = encoded(qhas([piece._replace(op="/b/Relu") for piece in PIECES]))
    viewer.write_text(
        f"#!{sys.executable}\nimport sys, pathlib\n"
        "flags = dict(zip(sys.argv[1::2], map(pathlib.Path, sys.argv[2::2])))\n"
        "assert all(flags[flag].stat().st_size for flag in ('--input_log', '--schematic', '--config'))\n"
        "flags['--output'].write_text('[]')\n"
        f"flags['--output'].with_name('summary.json').write_bytes({summary!r})"
    )
    viewer.chmod(stat.S_IRWXU)
    monkeypatch.chdir(viewer.parent)
    without = qp.profile(convolutions("Relu"), FEED, level="optrace", **ONCE)
    assert any("not on PATH" in note for note in without.notes)
    monkeypatch.setenv("PATH", str(viewer.parent), prepend=os.pathsep)
    report = qp.profile(convolutions("Relu"), FEED, level="optrace", artifacts=tmp_path / "kept", **ONCE)
    assert report.resources.resource.tolist() == ["HMX 256", "HVX 512"]
    assert inner(report).iloc[0][["name", "path_cycles", "dram_bytes"]].tolist() == ["/b/Relu", 900, 400]
    assert (tmp_path / "kept/optrace/optrace.json").exists() and not (tmp_path / "kept/request.npz").exists()
    assert list(viewer.parent.iterdir()) == [viewer] and capfd.readouterr() == ("", "")


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize(("fault", "message"), [("SIGSEGV", "crashed.*signal 11"), ("SIGSTOP", "no further for 2 s")])
def test_a_crash_or_a_hang_is_an_error_and_leaves_no_process(fault, message):
    before = set(psutil.Process().children())

    def sabotage(stage, fraction):
        for worker in set(psutil.Process().children()) - before:
            worker.send_signal(getattr(signal, fault))

    with redirected(sabotage), pytest.raises(qp.ProfileError, match=message):
        qp.profile(convolutions(), FEED, timeout=2, **ONCE)
    assert set(psutil.Process().children()) == before


@pytest.mark.parametrize("chipset", list(qp.chipsets().itertuples()), ids=lambda chipset: chipset.soc)
def test_the_compiler_knows_every_listed_chipset(chipset):
    report = qp.profile(convolutions("Relu"), soc=chipset.soc, compile_only=True)
    assert report.partitions.device.tolist() == ["NPU"]
    assert report.metadata["chipset"]["soc_model"] == chipset.soc_model


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"soc": "SM0"}, "SM8650.*SM8750"),
        ({"performance": "ludicrous"}, "burst"),
        ({"soc": "SM8350", "vtcm_mb": 8}, "4 MB"),
        ({"soc": "SM8350", "fp16": True}, "no FP16"),
        ({"hvx_threads": 2}, "no option"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.profile(convolutions(), FEED, options=options, **ONCE)


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    assert qp.backends().set_index("backend").emulated["htp"]
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(qp.ProfileError, match="pip install onnxruntime-qnn"):
        qp.profile(convolutions(), FEED, backend="htp")
