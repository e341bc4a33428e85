import codecs
import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import qprof_jupyter as qp
from tests.readers import qnn_log_files as files
from tests.readers.qnn_log_files import FILES, FINALIZE, WRITERS, execute, runs

OTHER_OPS = {"Input OpId_2": 5, "/b/Gemm:OpId_17": 70}
CYCLES = {"/a/Conv": 6000, "Output": 3000, "OpId_21": 900, "Input": 100, "odd: name, too": 0}


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "log").write_bytes(content)
        return qp.load(tmp_path / "log")

    return load


def cycles_of(report):
    return dict(zip(report.ops["op"], report.ops["cycles"], strict=True))


def has_note(report, text):
    return any(text in note for note in report.notes)


@pytest.mark.parametrize(
    ("path", "count", "first", "rest", "npu_first", "ops", "work", "top", "top_mean"),
    [
        ("viewer_text/conv_sdk2.8_linting_htpreader.txt", 1, 3051, None, 554, 4, 153082, "conv", 143905),
        ("viewer_text/v8c8_sdk2.45_detailed_htpreader.txt", 3, 4591, 2689, 1037, 28, 317465, "Input", 91074.3),
        ("viewer_csv/conv_sdk2.8_linting.csv", 1, 3056, None, 554, 4, 153082, "conv", 143905),
        ("viewer_csv/llm_part2_sdk2.32_basic.csv", 50, 88317, 84881, 83603, 0, 0, None, None),
        ("viewer_csv/tiny_block_prefill_sdk2.47_detailed.csv", 10, 8540, 3691, 2742, 70, 599195, "_MatMul_3", 74838.6),
        ("viewer_csv/matmul_w8a8_detailed.csv", 5, 4815, 1146, 2110, 4, 32566, "MatMul", 9879.6),
        ("viewer_csv/sdk2.50_detailed_trimmed.csv", 1, 10016, None, None, 3, 415497, "node_sub", 405061),
        (
            "qnn_profile_json/llm_part2_sdk2.45_detailed.json.gz",
            20,
            924246,
            504757,
            68870,
            8091,
            78616355,
            "node_Conv_29584",
            766175.8,
        ),
        (
            "ort_qnn_csv/resnet50_optrace.csv",
            5,
            9308,
            5646.5,
            1359,
            79,
            3755250,
            "/resnet/embedder/embedder/convolution/Conv_token_1_2",
            659174.8,
        ),
        (
            "ort_qnn_csv/matmul_quant.csv",
            1,
            99091,
            None,
            26024,
            6,
            51117377,
            "matmul_output_tensor_DequantizeLinear",
            32129948,
        ),
        (
            "qtld_text/made_up_detailed.txt",
            5,
            3688,
            1679.5,
            689,
            9,
            392440,
            "node_id_1_op_type_Conv2d_op_count_0",
            114303.6,
        ),
    ],
)
def test_real_logs_give_their_known_figures(samples, path, count, first, rest, npu_first, ops, work, top, top_mean):
    report = qp.load(samples / "qualcomm" / path, warmup=0)
    latencies, events = report.runs["latency_us"], report.events.query("kind == 'compute'")
    assert (len(latencies), latencies[0], len(report.ops)) == (count, first, ops)
    assert rest is None or latencies[1:].median() == pytest.approx(rest, rel=1e-3 if "qtld" in path else 0)
    assert npu_first is None or report.runs["accelerator_us"][0] == npu_first
    assert events.query("run == 0")["cycles"].sum() == work
    if top:
        costliest = report.ops.nlargest(1, "mean_cycles").iloc[0]
        assert (costliest["name"], costliest["mean_cycles"]) == (top, pytest.approx(top_mean, abs=0.06))


@pytest.mark.parametrize(("name", "figures"), [("htp", [4855, 4024, 13615]), ("cpu", [16129, 15866, 51504])])
def test_real_averages_give_their_known_figures(samples, name, figures):
    report = qp.load(samples / f"qualcomm/viewer_text/lstm_sdk2.47_basic_{name}.txt")
    assert report.models[["latency_us", "latency_min_us", "latency_max_us"]].iloc[0].tolist() == figures


@pytest.mark.parametrize(
    ("name", "median", "layers", "time", "cycles", "top"),
    [
        ("mobilenet_v2_tflite", 481, 70, 706, 1302458, "model/dynamic_conv2d/DynamicConv2D"),
        ("densenet121_float", 1204.5, 372, 0, 7350307, "/Sub"),
        ("densenet121_w8a8", 1598, 497, 0, 11345377, "/Div"),
    ],
)
def test_real_ai_hub_jobs_give_their_known_figures(samples, name, median, layers, time, cycles, top):
    report = qp.load(samples / f"qualcomm/aihub/{name}.json", warmup=0)
    ops = report.ops
    assert (len(report.runs), report.models["latency_us"][0], len(ops)) == (100, median, layers)
    assert (ops["time_us"].sum(), ops["cycles"].sum(), ops["name"][0]) == (time, cycles, top)
    assert not ops["op_type"].str.contains("/").any()


def test_a_real_provider_csv_is_traced_to_its_model(samples):
    folder = samples / "qualcomm/ort_qnn_csv"
    ops = qp.load(folder / "matmul_quant.csv", model=folder / "matmul_quant.onnx").ops.set_index("op")
    assert "matmul_node" in ops.loc["matmul_node", "sources"]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_report(load, name):
    report = load(FILES[name])
    assert cycles_of(report) == CYCLES
    assert report.ops["time_us"].isna().all()
    assert report.models["latency_us"].tolist() == [1000]
    assert report.runs["warmup"].tolist() == [True, False, False, False]
    assert report.runs["power_on_us"].tolist() == [1000] * 4
    assert not report.phases["phase"].str.contains("acquire").any()
    assert report.phases.query("phase == 'QNN (finalize) time'")["time_us"].tolist() == [700]
    assert set(report.phases.query("phase == 'RPC (execute) time'")["parent"]) == {"QNN (execute) time"}
    assert "/home" not in str(report.metadata)


@pytest.mark.parametrize("name", WRITERS)
def test_linting_rows_describe_their_op(load, name):
    report = load(WRITERS[name](runs(linting=True)))
    columns = ["path_cycles", "wait_cycles", "overlap_cycles", "resources", "overlaps_with", "share"]
    assert cycles_of(report) == CYCLES
    assert report.ops[columns].iloc[0].tolist() == [6000, 7, 50, "HVX, HMX", "Output OpId_3", 0.6]
    assert report.communication["cycles"].tolist() == [35]


@pytest.mark.parametrize("name", WRITERS)
def test_emulator_output_is_marked(load, name):
    assert load(WRITERS[name](runs(threads=0))).models["latency_source"].tolist() == ["emulated"]


TWO_GRAPHS = [execute(1000), execute(5000, OTHER_OPS)] * 2


@pytest.mark.parametrize(
    "content",
    [
        files.viewer_csv(TWO_GRAPHS, ("same", "same")),
        files.htp_text(TWO_GRAPHS),
        files.viewer_json(TWO_GRAPHS),
        files.delegate_text([TWO_GRAPHS[::2], TWO_GRAPHS[1::2]]),
        files.provider_csv([FINALIZE, *TWO_GRAPHS[::2], FINALIZE, *TWO_GRAPHS[1::2]]),
        files.provider_csv([FINALIZE, *TWO_GRAPHS[::2], *TWO_GRAPHS[1::2]]),
    ],
    ids=["csv", "text", "json", "delegate", "appended sessions", "one after the other"],
)
def test_several_graphs_are_several_models(load, content):
    assert load(content).models["latency_us"].tolist() == [1000, 5000]


def test_partitions_add_up_to_one_inference(load):
    report = load(files.provider_csv([FINALIZE, FINALIZE, *TWO_GRAPHS, execute(1000)]))
    assert report.runs["latency_us"].tolist() == [6000, 6000]
    assert cycles_of(report)["QNN partition 2/Input"] == 5
    assert report.phases.query("phase == 'QNN (finalize) time'")["time_us"].tolist() == [700]


def test_basic_partitions_are_counted_by_their_finalize_rows(load):
    second = [(0, "QNN (finalize) time", 300, "us")]
    report = load(files.provider_csv([FINALIZE, second, *[execute(1000, {}), execute(5000, {})] * 2]))
    assert report.runs["latency_us"].tolist() == [6000, 6000]


def test_the_providers_source_column_is_no_part_of_a_name(load):
    content = FILES["provider.csv"].replace(b"Identifier", b"Identifier,ONNX Source Ops")
    report = load(content.replace(b"OpId_17 (cycles)", b"OpId_17 (cycles),a;b"))
    assert cycles_of(report) == CYCLES
    assert report.ops["onnx_source_ops"][0] == "a;b"


def test_repeated_set_up_rows_are_siblings(load):
    rows = [(0, "Accelerator (finalize) time", 5, "us")] * 2 + FINALIZE
    phases = load(files.provider_csv([rows, execute(1000)])).phases
    assert phases.query("phase == 'Accelerator (finalize) time'")["parent"].tolist() == ["RPC (finalize) time"] * 2


def test_average_min_and_max_are_not_three_runs(load, tmp_path):
    report = load(FILES["averages.txt"])
    assert report.runs.empty
    assert cycles_of(report) == CYCLES
    assert "mean 1.20 ms · min 1.00 ms · max 9.00 ms" in str(report)
    report.to_html(tmp_path / "page.html")


def test_the_delegate_gives_warm_up_and_op_types(load):
    report = load(files.delegate_text([runs(ops={"node_id_1_op_type_Conv2d_op_count_0:OpId_23": 9})], warmup=2))
    assert report.runs["warmup"].tolist() == [True, True, False, False]
    assert report.ops["op_type"].tolist() == ["Conv2d"]


def test_the_delegates_summary_stands_in_for_missing_inferences(load):
    report = load(files.delegate_text([[]]))
    assert (report.models["latency_us"][0], cycles_of(report)) == (1000, {"/a/Conv": 6000.5})


@pytest.mark.parametrize(("names", "types"), [(["/a/Conv", "odd: name, too"], 2), (["/a/Conv"], 0)])
def test_a_net_json_gives_types_only_if_it_has_every_op(load, tmp_path, names, types):
    net = {"model.cpp": "", "graph": {"nodes": {name: {"type": "Conv2d"} for name in names}}}
    (tmp_path / "x_net.json").write_text(json.dumps(net))
    (tmp_path / "damaged_net.json").write_text("{")
    assert (load(FILES["viewer.csv"]).ops["op_type"] == "Conv2d").sum() == types


def with_semicolons(content):
    text = io.StringIO()
    rows = [[*row, *[""] * (8 - len(row))] for row in csv.reader(content.decode().splitlines())]
    csv.writer(text, delimiter=";").writerows([*rows, [""] * 8])
    return text.getvalue().replace("9.25", "9,25").replace(";6000;", ";6.000;").encode()


@pytest.mark.parametrize("name", ["viewer.csv", "provider.csv", "linting.csv"])
@pytest.mark.parametrize(
    "resave",
    [
        with_semicolons,
        lambda content: b"My run\n\n" + content.replace(b"\n", b"\n\n"),
        lambda content: content.replace(b"Event Identifier", b"EVENT IDENTIFIER").replace(b",US,", b",us,"),
    ],
)
def test_a_resaved_csv_gives_the_same_report(load, name, resave):
    assert str(load(resave(FILES[name]))) == str(load(FILES[name]))


@pytest.mark.parametrize("name", FILES)
def test_a_file_saved_on_windows_gives_the_same_report(load, name):
    assert str(load(codecs.BOM_UTF8 + FILES[name].replace(b"\n", b"\r\n"))) == str(load(FILES[name]))


def test_a_rounded_number_is_refused(load):
    with pytest.raises(qp.ProfileError, match=r"Line \d+ .*6E\+03"):
        load(FILES["viewer.csv"].replace(b",6000,", b",6E+03,"))


@pytest.mark.parametrize("name", ["viewer.csv", "provider.csv", "htp.txt", "delegate.txt"])
def test_a_cut_off_inference_is_left_out(load, name):
    report = load(FILES[name][: FILES[name].rindex(b"OpId_21") - 12])
    assert (len(report.runs), cycles_of(report)) == (3, CYCLES)
    assert has_note(report, "cut off")


@pytest.mark.parametrize("content", [FILES["viewer.json"][:-30], FILES["ai_hub.json"][:-30], files.HEADER.encode()])
def test_a_file_with_nothing_whole_says_it_is_cut_off(load, content):
    with pytest.raises(qp.ProfileError, match="cut off"):
        load(content)


def test_a_raw_log_names_the_command_that_converts_it(load):
    with pytest.raises(qp.ProfileError, match="qnn-profile-viewer --input_log"):
        load(b"\x10\0\0\0\0\0\x0a\0RPC (execute) time\0")


def test_ai_hub_times_of_zero_are_unknown(load):
    ops = load(files.ai_hub([("a", "a", "NPU", 0, 10), ("a", "", "NPU", 0, 30)])).ops
    assert ops["share"].tolist() == [0.75, 0.25]
    assert ops["op"].is_unique
    assert ops[["time_us", "op_type"]].isna().all(axis=None)


def test_ai_hub_cpu_layers_are_not_hidden(load):
    report = load(files.ai_hub([("a", "ADD", "NPU", 10, 900), ("b", "ERF", "CPU", 30, None)]))
    assert report.ops[["op", "share"]].iloc[0].tolist() == ["b", 0.75]
    assert report.fallbacks["node"].tolist() == ["b"]


def test_an_older_ai_hub_job_says_its_latency_is_the_fastest(load):
    report = load(files.ai_hub(times=None))
    assert report.models["latency_min_us"].tolist() == [990]
    assert has_note(report, "fastest")


@pytest.mark.parametrize("name", FILES)
@given(start=st.floats(0, 1), length=st.integers(0, 400), filler=st.text('0,:"\n -9e', max_size=3))
def test_a_damaged_file_gives_a_report_or_a_profile_error(tmp_path_factory, name, start, length, filler):
    content, path = FILES[name], tmp_path_factory.mktemp("damaged") / name
    position = int(start * len(content))
    path.write_bytes(content[:position] + filler.encode() + content[position + length :])
    with suppress(qp.ProfileError):
        assert str(qp.load(path))


def test_a_row_without_its_phase_is_refused(load):
    with pytest.raises(qp.ProfileError, match="Message column"):
        load(FILES["viewer.csv"].replace(b",EXECUTE,", b",,"))
