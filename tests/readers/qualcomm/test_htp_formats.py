import codecs
import gzip
import json
import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qprof_jupyter as qp
from tests.models import build
from tests.readers import qhas_files as made
from tests.readers.qhas_files import FILES, PIECES, encoded

SUMMARY = "tiny_qnn_htp_analysis_summary.json"
NAF = "qhas/naf_block_sdk2.31_qnn_htp_analysis_summary.json.gz"
V8C8 = "qhas/v8c8_sdk2.45_qnn_htp_analysis_summary.json"
STEM = "/resnet/embedder/embedder/convolution/Conv_token_1_2"


@pytest.fixture
def load(tmp_path):
    def load(content, name="file", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else encoded(content))
        return qp.load(tmp_path / name, **options)

    return load


def model():
    return build(
        """net (float[1, 8, 4, 4] x) => (float[1, 8, 4, 4] y) {
            ["/a/Conv"] a = Conv(x, w)
            ["/a/Relu"] r = Relu(a)
            ["/b/Tanh"] y = Tanh(r)
        }""",
        w=(8, 8, 1, 1),
    )


@pytest.mark.parametrize(
    ("file", "ops", "events", "cycles", "latency_us", "top"),
    [
        (NAF, 17, 3167, 9423131, 1177, "Conv_21"),
        (V8C8, 13, 53, 317483, 99, "bbb_indep0"),
        ("qhas/resnet50_ort_trimmed.json", 10, 0, None, 1132, STEM),
        ("qhas/attention_sdk2.50_trimmed.json", 1, 1, 2583, 260, "/attention/MatMul"),
        ("optrace/v8c8_sdk2.45_chrometrace.json", 13, 53, 317483, None, "bbb_indep0"),
        ("optrace/attention_sdk2.50_trimmed.json", 1, 1, 2583, None, "/attention/MatMul"),
        ("linting_trace/sdk2.50_trimmed.json", 3, 5, 262428, None, "node_sub"),
    ],
)
def test_real_files_give_the_manifests_figures(samples, file, ops, events, cycles, latency_us, top):
    report = qp.load(samples / "qualcomm" / file)
    assert (len(report.ops), len(report.events), report.ops.op[0]) == (ops, events, top)
    assert cycles in (None, report.ops.cycles.sum())
    assert report.models.latency_us.dropna().tolist() == ([latency_us] if latency_us else [])


@pytest.mark.parametrize("file", [NAF, V8C8, "qhas/resnet50_ort_trimmed.json"])
def test_every_op_has_the_vendors_own_figures(samples, file):
    path = samples / "qualcomm" / file
    tables = json.loads(gzip.decompress(path.read_bytes()) if file == NAF else path.read_bytes())["data"]
    theirs = pd.DataFrame(tables["qnn_op_instances_nodes"]["data"]).set_index("qnn_op")
    report = qp.load(path)
    ours = report.ops.set_index("op").loc[theirs.index]
    assert ours.cycles.tolist() == theirs.cycles.tolist()
    assert ours.dram_bytes.tolist() == (theirs.dram_read + theirs.dram_write).tolist()
    assert (100 * ours.share).tolist() == pytest.approx(theirs.percent_dominant_path_cycles_htp_0.tolist())
    threads = tables["htp_overall_summary"]["data"][0]["htp_resources"]["data"]
    assert (100 * report.resources.utilization).tolist() == pytest.approx([row["utilization"] for row in threads])


def test_a_real_capture_is_joined_from_any_of_its_files(samples, tmp_path):
    for path in (samples / "qualcomm").glob("*/v8c8*.json"):
        shutil.copy(path, tmp_path / path.parent.name)
    for path in (tmp_path, *tmp_path.iterdir()):
        report = qp.load(path)
        assert report.runs.latency_us.round(1).tolist() == [99.4, 49.3, 51.2] and report.ops.cycles.sum() == 317483
        assert report.counters.query("counter == 'VTCM alloc'").value.max() == 919552


def test_real_graphs_are_static_and_real_ops_trace_to_their_model(samples):
    folder = samples / "qualcomm"
    assert len(qp.load(folder / "qhas/naf_block_sdk2.31_net.json").nodes) == 21
    assert len(qp.load(folder / "htp_graph/v8c8_sdk2.45_chrometrace_htp.json").nodes) == 26
    ops = qp.load(folder / NAF, model=folder / "qhas/naf_block_sdk2.31.onnx").ops
    assert set(ops.op[ops.inserted]) == {"Output", "SystemService"}
    assert all(op.sources == [op.op] and pd.notna(op.op_type) for op in ops[~ops.inserted].itertuples())


@pytest.mark.parametrize("content", [made.qhas(), made.op_trace(), made.op_trace()["traceEvents"]])
def test_ops_rank_by_path_and_count_their_waits_once(load, content):
    report = load(content)
    figures = report.ops[["op", "path_cycles", "cycles", "wait_cycles"]].values.tolist()
    assert figures == [["_a_Conv", 500, 500, 50], ["_b_Tanh", 300, 700, 0], ["Input", 100, 100, 0]]
    assert report.resources.set_index("resource").utilization.to_dict() == {"HMX 256": 0.6, "HVX 512": 0.7}
    assert report.events.activity.tolist() == ["DMA", "wait", "HMX", "HVX"]
    assert report.with_clock(mhz=1000).ops.time_us.isna().all()


def test_a_trimmed_summary_keeps_shares_of_the_whole(load):
    content = made.qhas()
    del content["data"]["qnn_op_instances_nodes"]["data"][2], content["data"]["htp_op_instances"]["data"][2:]
    report = load(content)
    assert report.ops.cycles.tolist() == [500, 100] and report.ops.share.tolist() == [5 / 9, 1 / 9]
    assert "2 of 3 QNN ops" in str(report) and "2 of 4 HTP ops" in str(report)


def test_a_trimmed_op_trace_has_no_shares(load):
    report = load(made.op_trace()["traceEvents"][:-1])
    assert report.ops.cycles.sum() == 1300 and report.ops.share.isna().all() and report.resources.empty


def test_an_old_runtrace_is_read_in_ticks_despite_its_last_comma(load):
    content = encoded(made.runtrace(("Overall", "Inference"), "")["traceEvents"]).removesuffix(b"]") + b",]"
    report = load(content)
    assert report.runs.latency_us.tolist() == [10, 5, 5]
    assert report.phases.query("run == 0").time_us.tolist() == [60, 10]


def test_linting_leaves_out_background_work(load):
    report = load(made.linting_trace())
    assert report.ops[["op", "cycles", "wait_cycles"]].values.tolist() == [["a: b", 300, 10], ["OpId_19", 100, 0]]


def test_a_folder_of_companions_is_one_capture(tmp_path):
    for number, name in enumerate(FILES.keys() - {"linting.json"}):
        (tmp_path / str(number)).write_bytes(FILES[name])
    report = qp.load(tmp_path)
    assert report.runs.latency_us.tolist() == [10, 5, 5] and report.ops.op_type[0] == "Conv2d"
    assert report.counters[["cycles", "value"]].values.tolist() == [[100, 2048]]


def test_a_namesake_from_another_capture_is_left_out_and_named(load, tmp_path):
    (tmp_path / "tiny.json").write_bytes(encoded(made.op_trace(made.START + 1)))
    report = load(FILES[SUMMARY], SUMMARY)
    assert report.counters.empty and any(note.startswith("tiny.json is damaged or from") for note in report.notes)
    with pytest.raises(qp.ProfileError, match="2 captures"):
        qp.load(tmp_path)


@pytest.mark.parametrize("name", ["_a_Conv", "/a/Conv_token_1_2", "/a/Conv/a/Relu", "r", "/a/Relu"])
def test_respelt_names_trace_to_the_model(load, name):
    names = ["x_nfc", "Transpose_token_3_2", name, "_b_Tanh"]
    pieces = [piece._replace(op=op) for piece, op in zip(PIECES, names, strict=True)]
    ops = load(made.qhas(pieces), model=model()).ops.set_index("op").loc[names]
    assert ops.sources.tolist() == [[], [], ["/a/Conv", "/a/Relu"], ["/b/Tanh"]]
    assert ops.inserted.tolist() == [True, True, False, False] and ops.macs.sum() == 1024


def test_a_model_whose_names_only_begin_alike_is_refused(load):
    pieces = [piece._replace(op="_a_Conv" + "_1" * number) for number, piece in enumerate(PIECES)]
    with pytest.raises(qp.ProfileError, match="do not belong together"):
        load(made.qhas(pieces), model=model())


@pytest.mark.parametrize("name", FILES)
def test_a_windows_copy_reads_the_same_and_a_cut_off_one_says_so(load, name):
    assert str(load(codecs.BOM_UTF8 + FILES[name].replace(b"\n", b"\r\n"))) == str(load(FILES[name]))
    with pytest.raises(qp.ProfileError, match="cut off"):
        load(FILES[name][:-40])


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=25)
@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_mutated_file_is_a_report_or_a_profile_error(tmp_path_factory, name, data):
    content, path = json.loads(FILES[name]), tmp_path_factory.mktemp("mutated") / name
    holder, key = data.draw(st.sampled_from(list(places(content))))
    holder[key] = data.draw(st.sampled_from([None, 0, -1, 1e300, 2**70, "", "x", [], {}]))
    if data.draw(st.booleans()):
        del holder[key]
    path.write_bytes(encoded(content))
    try:
        text = str(qp.load(path))
    except qp.ProfileError as error:
        text = str(error)
    assert text
