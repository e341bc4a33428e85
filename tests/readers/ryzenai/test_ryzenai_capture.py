import codecs
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

import qprof_jupyter as qp
from tests.readers import ryzenai_files as files
from tests.readers.ryzenai_files import BF16, FILES, FIRST, INT8, SECOND, write

TIMERS, LAYERS, REPORT = "record_timer_ts.json", "dpu_timestamp_info.json", "vitisai_ep_report.json"
FIGURES = {
    "devices": lambda r: r.nodes.device.value_counts().to_dict(),
    "runs": lambda r: len(r.runs),
    "calls": lambda r: r.metadata["npu_calls"],
    "ops": lambda r: len(r.ops),
    "cycles": lambda r: r.events.cycles.sum(),
    "conv": lambda r: r.events.cycles[r.events.op_type == "conv2d-fix"].sum(),
    "top": lambda r: r.events.groupby("op").cycles.median().nlargest(1).to_dict(),
    "latency": lambda r: round(r.models.latency_us[0], 3),
    "program": lambda r: r.metadata["application_run_time_ms"],
    "operations": lambda r: (len(r.nodes), r.nodes.operations.sum()),
}
MANIFEST = {
    "embedded_bringup": {
        "devices": {"NPU": 1293, "CPU": 4}, "runs": 20, "ops": 150, "cycles": 4081176342, "conv": 3889310402,
        "top": {"subgraph_(blob.8_vaip_6)": 8857623.5}, "latency": 204356.924, "program": 3539.98,
    },
    "itri_run_a": {
        "devices": {"NPU": 1111, "CPU": 5}, "runs": 66, "calls": 133, "ops": 136, "cycles": 1167173231,
        "conv": 677907345, "top": {"subgraph_(images)_upload_0": 2194745.5}, "program": 2344.99,
    },
    "mlperf_resnet50": {"devices": {"NPU": 393, "CPU": 2}},
    "mlperf_resnet50/summary.csv": {"program": 1962.98},
    "mlperf_resnet50/vitis_ai_cache/modelcachekey": {"devices": {"CPU": 395}},
    "mlperf_resnet50/resnet50_bf16_working/gops.csv": {"operations": (270, 8234655696)},
    "eye_state_2024/modelcachekey": {"devices": {"NPU": 347, "CPU": 2}},
    "amd_retinaface_cache/cache/context.json": {"devices": {"NPU": 353, "CPU": 7}},
}  # fmt: skip


def model(prefix=""):
    nodes = [
        helper.make_node(op, [prefix + i if i[0] == "/" else i for i in ins], [prefix + out if out[0] == "/" else out])
        for op, ins, out, _ in files.NODES
    ]
    for node in nodes:
        node.name = node.output[0].removesuffix("_output_0")
    weights = [numpy_helper.from_array(np.ones(shape, "f"), name) for name, shape in (("s", ()), ("w", (2, 2, 1, 1)))]
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 2, 4, 4]) for n in ("x", nodes[-1].output[0]))
    return helper.make_model(helper.make_graph(nodes, "tiny", [x], [y], weights))


@pytest.mark.parametrize("path", MANIFEST)
def test_real_files_give_the_manifests_figures(samples, path):
    report = qp.load(samples / "ryzenai" / path)
    assert {name: FIGURES[name](report) for name in MANIFEST[path]} == MANIFEST[path]


@pytest.mark.parametrize("name", ["", *INT8])
def test_any_file_opens_the_whole_capture(tmp_path, name):
    report = qp.load(write(tmp_path, INT8) / name)
    ops = report.ops.set_index("op")
    assert report.metadata["files"] == sorted(INT8)
    assert report.models.loc[0, ["model", "latency_us", "latency_source"]].tolist() == ["tiny", 1.28, "derived"]
    assert ops.cycles.dropna().to_dict() == {FIRST: 1000, SECOND: 200}
    assert len(ops) == 4
    assert ops.sources[FIRST] == ["/a/Conv_output_0", "d", "/a/Relu_output_0"]
    assert ops.loc[SECOND, ["module", "partition"]].tolist() == ["b", "NPU partition 1"]
    assert report.fallbacks.set_index("op_type").at_edge.to_dict() == {"Softmax": False, "QuantizeLinear": True}
    assert "ada" not in str(report.metadata) + str(report)


@pytest.mark.parametrize("name", FILES)
def test_each_file_stands_alone_under_any_name(tmp_path, name):
    report = qp.load(write(tmp_path, {"x.bin": FILES[name]}) / "x.bin")
    assert report.models.scope[0] == ("inference" if name == TIMERS else "static")
    assert "Notes" in str(report)


def test_the_clock_rescales_op_times_and_latency(tmp_path):
    report = qp.load(write(tmp_path, INT8)).with_clock(mhz=2000)
    assert (report.models.latency_us[0], report.ops.time_us[0], report.ops.cycles[0]) == (0.64, 0.5, 1000)
    assert "NPU time" in str(report).splitlines()[0]


def test_a_wrapped_ring_keeps_only_whole_inferences(tmp_path):
    report = qp.load(write(tmp_path, INT8 | {TIMERS: files.wrapped_timers()}))
    assert report.runs.cycles.tolist() == [1280] * 3
    assert report.events.run.isna().sum() == 1
    assert report.ops.partition[0] == "NPU partition 0"
    assert "are lost" in str(report)


def test_segments_are_not_taken_for_a_wrap(tmp_path):
    report = qp.load(write(tmp_path, {TIMERS: files.timers(files.records(2) * 2)}))
    assert len(report.runs) == 4
    assert "are lost" not in str(report)


def test_calls_in_no_fixed_order_give_totals(tmp_path):
    stamps = files.records()
    report = qp.load(write(tmp_path, {TIMERS: files.timers(stamps[:18] + stamps[24:])}))
    assert (report.models.scope[0], report.ops.cycles.tolist()) == ("capture", [4000, 600])


@pytest.mark.parametrize(("timers", "runs"), [(files.timers(), 4), (files.wrapped_timers(), 12)])
def test_layers_nest_under_the_runtimes_partitions(tmp_path, timers, runs):
    report = qp.load(write(tmp_path, INT8 | {TIMERS: timers, "t.json": files.runtime_trace(runs)}), model=model())
    report = report.with_clock(mhz=500)
    ops = report.ops.set_index("op")
    assert report.models.loc[0, ["latency_us", "ops_us"]].tolist() == [60, 40]
    assert ops.loc[FIRST, ["parent", "time_us"]].tolist() == ["NPU partition 0", 2]
    assert ops.sources["/Softmax"] == ["/Softmax"]
    assert "NPU partition" in str(report)


def test_a_trace_of_another_program_is_left_out(tmp_path):
    report = qp.load(write(tmp_path, INT8 | {"t.json": files.runtime_trace(9)}))
    assert report.models.latency_us[0] == 1.28
    assert "t.json" in str(report)


def test_two_placement_reports_are_never_merged(tmp_path):
    on_cpu = files.report([(*node[:3], "CPU") for node in files.NODES])
    write(tmp_path / "cache" / "key", {REPORT: on_cpu})
    report = qp.load(write(tmp_path, {REPORT: files.report()}))
    assert report.nodes.device.value_counts().to_dict() == {"NPU": 4, "CPU": 2}
    assert report.nodes.partition.nunique() == 2
    assert f"cache/key/{REPORT}" in str(report)
    with pytest.raises(qp.ProfileError, match="captures"):
        qp.load(write(tmp_path, {"other.json": on_cpu}))


def test_an_unknown_device_is_not_taken_for_the_npu(tmp_path):
    report = qp.load(write(tmp_path, {REPORT: files.report([("Relu", ["x"], "y", "NOVEL")])}))
    assert report.nodes.device.isna().all()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({LAYERS: files.layer_list(files.LAYERS[:2])}, "different runs"),
        ({TIMERS: files.timers()[:500]}, "cut off"),
        ({LAYERS: files.layer_list()[:500]}, "cut off"),
        ({TIMERS: files.timers([])}, "no records"),
        ({TIMERS: files.timers(files.records()[:4])}, "no complete"),
    ],
)
def test_bad_timers_name_the_cause(tmp_path, changed, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.load(write(tmp_path, INT8 | changed))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"),
        lambda text: b"Title\n\n" + text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b",", b";").replace(b"Node", b"NODE"),
    ],
)
def test_bf16_files_tell_refused_from_sent_back(tmp_path, resave):
    report = qp.load(write(tmp_path, {n: resave(text) if n.endswith("csv") else text for n, text in BF16.items()}))
    assert report.fallbacks.set_index("node").stage.to_dict() == {"/Softmax": "refused", "/b/Conv": "sent back"}
    assert report.fallbacks.reason.dropna().tolist() == ["unsupported axis"]
    assert "40.0 % of them on the CPU" in str(report)
    assert "ada" not in str(report.metadata)


def test_bf16_timers_are_refused_without_hiding_the_placement(tmp_path):
    write(tmp_path, BF16 | {TIMERS: files.timers([{"id": 0, "cycle": 1}, {"id": 7, "cycle": 9}])})
    assert "not documented" in str(qp.load(tmp_path))
    with pytest.raises(qp.ProfileError, match="BF16"):
        qp.load(tmp_path / TIMERS)


def test_a_spreadsheets_total_and_number_formats_change_nothing(tmp_path):
    report = qp.load(write(tmp_path, {"g.csv": b"Node;OPs\na;6.000\nb;30,0\nTotal;6 030\n"}))
    assert report.nodes.operations.tolist() == [6000, 30]


def test_a_rounded_operation_count_is_refused(tmp_path):
    with pytest.raises(qp.ProfileError, match="whole number"):
        qp.load(write(tmp_path, {"gops.csv": b"Node,OPs\n/a/Conv,2.38E+08\n"}))


@pytest.mark.parametrize("names", [INT8, [TIMERS, LAYERS]])
def test_the_models_nodes_replace_the_listed_ones(tmp_path, names):
    report = qp.load(write(tmp_path, {name: INT8[name] for name in names}), model=model())
    assert report.ops.loc[0, ["macs", "module"]].tolist() == [64, "a"]
    assert report.ops.sources[0][0] == "/a/Conv"
    assert report.nodes.set_index("node").partition["/b/Conv"] == "NPU partition 1"
    assert report.fallbacks.node.tolist() == (["/Softmax", "q"] if REPORT in names else [])
    assert "/a/Conv" in str(report)
    with pytest.raises(qp.ProfileError, match="do not belong"):
        qp.load(tmp_path, model=model("/other"))
    report.save(tmp_path / "saved.qprof")
    with pytest.raises(qp.ProfileError, match="already holds"):
        qp.load(tmp_path / "saved.qprof", model=model())


@pytest.mark.parametrize("name", [REPORT, "fused_viz.json", "context.json", "graph_partition_trace.csv"])
def test_a_model_joins_a_file_with_no_times(tmp_path, name):
    report = qp.load(write(tmp_path, {name: FILES[name]}), model=model())
    assert report.nodes.set_index("node").device["/a/Conv"] == "NPU"
    assert "128 MACs" in str(report)


@given(st.sampled_from(list(FILES)), st.floats(0, 1), st.integers(0, 12), st.text('0129-,"x\n', max_size=3))
def test_a_mutated_file_gives_a_report_or_a_profile_error(name, where, cut, added):
    at = int(where * len(FILES[name]))
    mutated = FILES[name][:at] + added.encode() + FILES[name][at + cut :]
    with tempfile.TemporaryDirectory() as folder:
        try:
            report = qp.load(write(Path(folder), (INT8 if name in INT8 else BF16) | {name: mutated}) / name)
        except qp.ProfileError:
            return
    assert (report.events.cycles >= 0).all()
    assert str(report)
