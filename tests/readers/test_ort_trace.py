import codecs
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime as ort
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.onnxruntime import json_array
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.source import Source
from tests.readers.traces import assert_same_tables, assert_valid, event, node, plain_trace, run, trace


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("traces") / "trace.json"

    def read(data, **options):
        path.write_bytes(data)
        profile = read_trace(Source(path), "m", **options)
        assert_valid(profile)
        return profile

    return read


@pytest.fixture
def record(tmp_path):
    """Profile `use(session)` on a model in ONNX's text form, and return the trace."""

    def record(text, use, parallel=False):
        model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18]>' + text)
        options = ort.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(tmp_path / "trace")
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = options.inter_op_num_threads = 2
        options.log_severity_level = 4
        if parallel:
            options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
        session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        use(session)
        return Path(session.end_profiling()).read_bytes()

    return record


def ones(*shape):
    return np.ones(shape, np.float32)


def noted(profile, words):
    return any(words in note for note in profile.notes)


def test_tables_hold_what_was_recorded(read):
    profile = read(plain_trace())
    assert profile.models[["calls", "scope"]].values.tolist() == [[3, "inference"]]
    assert profile.runs.latency_us.tolist() == [60, 60, 60]
    assert profile.runs.warmup.isna().all()
    assert profile.ops.op.tolist() == ["a", "loop", "body"]
    assert profile.ops.input_shapes[0] == "float[1,4] int64[]"
    assert profile.ops.output_bytes.isna().all()
    assert profile.events.duration_us[:3].tolist() == [10, 25, 5]
    assert profile.events.span_us[:3].tolist() == [10, 30, 5]
    assert profile.phases.set_index("phase").time_us.to_dict() == {"create session": 80, "load": 30, "initialize": 50}
    assert profile.notes == ()


NESTED = """
g (float[3, 4] x, int64 n, bool go) => (float[3, 4] y) {
    [same] a = Sin(x)
    [loop] y = Loop(n, go, a) <body = b (int64 i, bool c, float[3, 4] v) => (bool d, float[3, 4] w) {
        [keep] d = Identity(c)
        [same] s = Sin(v)
        [if] w = If(c) <
            then_branch = t () => (float[3, 4] r) {
                [scan] r = Scan(s) <num_scan_inputs = 1, body = u (float[4] e) => (float[4] f) { [same] f = Sin(e) }>
            },
            else_branch = o () => (float[3, 4] q) { [other] q = Cos(s) }>
    }>
}"""


@pytest.mark.parametrize("parallel", [False, True])
def test_subgraphs_are_counted_once_and_repeated_names_kept_apart(read, record, parallel):
    feed = {"x": ones(3, 4), "n": np.array(5), "go": np.array(True)}
    profile = read(record(NESTED, lambda session: [session.run(None, feed) for _ in range(2)], parallel))
    ops, events = profile.ops.set_index("op"), profile.events
    sines = ["same", "loop/same", "scan/same"]
    assert ops.index[ops.name == "same"].tolist() == sines
    assert events.op.value_counts()[sines].tolist() == [2, 10, 30]
    assert ops.inside[["if", "scan", "scan/same"]].tolist() == ["loop", "if", "scan"]
    assert ops.parent.isna().all()
    assert events.duration_us.sum() == pytest.approx(events.span_us[events.op.isin(["same", "loop"])].sum(), abs=3)


BRANCHES = """
g (float[N, N] x) => (float[N, N] y) {
    [left] a = MatMul(x, x)
    [right] b = Sin(x)
    [again] c = Cos(b)
    [join] y = Add(a, c)
}"""


@pytest.mark.parametrize(("parallel", "callers"), [(True, 1), (False, 3), (True, 3)])
def test_each_run_gets_each_op_once_whatever_the_threads(read, record, parallel, callers):
    def use(session):
        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(lambda _: session.run(None, {"x": ones(200, 200)}), range(12)))

    profile = read(record(BRANCHES, use, parallel))
    assert profile.models.calls.tolist() == [12]
    assert profile.events.groupby(["run", "op"]).size().tolist() == [1] * 48
    assert profile.ops.inside.isna().all()


def test_prefill_and_decode_come_apart(read, record):
    def use(session):
        session.run(None, {"x": ones(6, 4), "past": ones(0, 4)})
        for length in range(6, 16):
            session.run(None, {"x": ones(1, 4), "past": ones(length, 4)})

    text = "g (float[N, 4] x, float[P, 4] past) => (float[M, 4] y) { k = Sin(x) y = Concat<axis = 0>(past, k) }"
    profile = read(record(text, use))
    assert profile.models[["workload", "calls"]].values.tolist() == [["prefill", 1], ["decode", 10]]
    assert profile.runs.run.tolist() == [0, *range(10)]


def test_data_dependent_shapes_split_nothing(read, record):
    def use(session):
        for count in (0, 1, 50, 0, 1, 50):
            session.run(None, {"x": (np.arange(50) < count).astype(np.float32)})

    profile = read(record("g (float[50] x) => (int64[1, N] y) { a = NonZero(x) y = Neg(a) }", use))
    assert profile.models.workload.tolist() == ["all"]


def test_a_failed_run_is_kept_apart(read, record):
    def use(session):
        session.run(None, {"x": ones(4), "i": np.array([1])})
        with pytest.raises(Exception, match="out of data bounds"):
            session.run(None, {"x": ones(4), "i": np.array([9])})

    text = "g (float[4] x, int64[1] i) => (float[1] y) { a = Gather(x, i) y = Sin(a) }"
    profile = read(record(text, use))
    assert profile.runs.workload.tolist() == ["all", "incomplete"]
    assert noted(profile, "stopped early")


def test_a_last_op_without_its_outputs_marks_a_failed_run(read):
    profile = read(trace(node("a", 1, 3), run(0, 9), node("a", 11, 3, output_type_shape=[]), run(10, 9)))
    assert profile.runs.workload.tolist() == ["all", "incomplete"]


def test_detail_adds_the_arena_and_the_pool(read, record):
    data = record(BRANCHES, lambda session: session.run(None, {"x": ones(300, 300)}))
    assert "pool_run_us" not in read(data).events
    assert read(data, detail=True).events.set_index("op").pool_run_us["left"] > 0

    def stats(*tasks):
        main = {"Distribution": 2, "DistributionEnqueue": 1, "Run": 7, "Wait": 3, "WaitRevoke": 1}
        return {"main_thread": main, "sub_threads": {str(i): {"num_run": n} for i, n in enumerate(tasks)}}

    first = node("a", 1, 9, thread_scheduling_stats=stats(1, 1), mem_bytes_in_use=64, mem_requested_in_use_delta=-8)
    second = node("b", 11, 9, thread_scheduling_stats=stats(1, 4))
    events = read(trace(first, second, node("c", 21, 1, thread_scheduling_stats=""), run(0, 30)), detail=True).events
    columns = ["arena_bytes", "arena_delta_bytes", "pool_run_us", "pool_wait_us", "pool_distribution_us"]
    assert events.loc[0, columns].tolist() == [64, -8, 7, 4, 2]
    assert events.pool_workers[:2].tolist() == [2, 1]
    assert events.loc[2, [*columns, "pool_workers"]].isna().all()


def test_given_workloads_are_used_and_shapes_come_from_the_median_run(read):
    events = []
    for index, latency in enumerate([90, 10, 20, 30]):
        events += [node("a", 100 * index + 1, 5, input_type_shape=[{"float": [latency]}]), run(100 * index, latency)]
    profile = read(trace(*events), workloads=["x", "y", "x", "x", "dropped"])
    assert profile.ops[["workload", "input_shapes"]].values.tolist() == [["x", "float[30]"], ["y", "float[10]"]]
    assert profile.models.calls.tolist() == [3, 1]


def test_neighbours_in_one_microsecond_are_not_nested(read):
    profile = read(trace(node("a", 1, 4), node("b", 5, 0), node("c", 5, 0), node("d", 5, 3), run(0, 10)))
    assert profile.ops.op.tolist() == ["a", "b", "c", "d"]
    assert profile.ops.inside.isna().all()


def test_a_made_up_name_may_equal_a_real_one(read):
    profile = read(trace(node("Sin_0", 1, 2), node("Sin_0", 4, 2, node_index=1), node("Sin_0 (2)", 7, 1), run(0, 9)))
    assert profile.ops.op.tolist() == ["Sin_0", "Sin_0 (3)", "Sin_0 (2)"]


def test_fences_and_executor_spans_are_not_ops(read):
    fence = event("Node", "a_fence_before", 1, 1, op_name="Add")
    profile = read(trace(fence, node("a", 2, 3), event("Session", "SequentialExecutor::Execute", 1, 6), run(0, 9)))
    assert (len(profile.events), len(profile.runs)) == (1, 1)


def test_a_compiled_node_is_its_own_partition(read):
    compiled = node("vitisai_part_7_0", 1, 3, "part_7", provider="vitisai")
    profile = read(trace(compiled, node("CPUExecutionProvider_Add_3", 5, 1), run(0, 9)))
    assert profile.ops.partition.fillna("").tolist() == ["vitisai_part_7_0", ""]
    assert profile.ops.device.tolist() == ["NPU", "CPU"]


def test_device_kernels_hang_under_their_launcher(read):
    cuda = {"provider": "CUDAExecutionProvider"}
    profile = read(
        trace(
            node("a", 1, 3, **cuda),
            node("b", 5, 30, **cuda),
            run(0, 90),
            event("Kernel", "gemm", 10, 20, -1, stream=7, parent_name="a_kernel_time", op_name="Add"),
            event("Kernel", "gemm", 40, 20, -1, stream=7, parent_name="b_kernel_time", op_name="Add"),
            event("Kernel", "MemcpyDeviceToHost", 70, 5, -1, stream=7, parent_name="model_run"),
            event("Kernel", "lane", 80, 5, 99, parent_ort_event_name="b_kernel_time"),
            event("Kernel", "qnn op", 6, 0, qnn_event_type="NODE", value=1000),
            event("Api", "webgpu", 6, 9),
        )
    )
    assert profile.ops.set_index("op").parent.dropna().to_dict() == {
        "a/gemm": "a",
        "b/gemm": "b",
        "MemcpyDeviceToHost": "(unknown launcher)",
        "lane": "b",
    }
    assert profile.events.duration_us.tolist() == [3, 30, 20, 20, 5, 5]
    assert profile.events.run.tolist() == [0] * 6
    assert profile.events.thread[2] == "stream 7"
    assert noted(profile, "launch times")
    assert noted(profile, "Api events")


def test_runs_that_skip_the_executor_do_not_dilute_the_ops(read):
    profile = read(trace(node("a", 1, 3), run(0, 9), run(10, 2), run(20, 2)))
    assert profile.models[["workload", "calls"]].values.tolist() == [["all", 1], ["no ops recorded", 2]]


@pytest.mark.parametrize("marker", [[], [event("Session", "profile_truncated", 999, 0, dropped_event_count=5)]])
def test_the_run_cut_by_the_event_cap_is_left_out(read, marker):
    whole = [node("body", 3, 2), node("loop", 1, 8, "Loop"), run(0, 10)]
    profile = read(trace(*whole, node("body", 23, 2), *marker))
    assert len(profile.runs) == 1
    assert profile.events.run.isna().tolist() == [False, False, True]
    assert profile.events.op.tolist() == ["loop", "body", "body"]
    assert noted(profile, "event cap")


def test_without_a_whole_run_figures_are_totals(read):
    profile = read(trace(node("a", 1, 3)))
    assert (profile.models.scope[0], profile.ops.op.tolist()) == ("capture", ["a"])


def test_a_trace_with_no_runs_keeps_its_phases(read):
    profile = read(plain_trace(runs=0))
    assert len(profile.phases) == 3
    assert noted(profile, "no runs")


@pytest.mark.parametrize("name", ['say "hi"', "dir\\conv", "two\nlines", "<b>層</b>", "ends\\", "x},{"])
def test_unescaped_names_load(read, name):
    kernel = event("Kernel", "k", 2, 1, parent_name=f"{name}_kernel_time", stream=1)
    profile = read(trace(node(name, 1, 3), run(0, 9), kernel))
    assert profile.ops.name[0] == profile.ops.parent[1] == name


def test_stray_commas_in_shape_lists_load(read):
    data = plain_trace().replace(b'{"int64":[]}]', b',{"int64":[]},]').replace(b': [{"float"', b': [,{"float"')
    assert_same_tables(read(data), read(plain_trace()))


RESAVED = {
    "as written": lambda data: data,
    "pretty": lambda data: json.dumps(json.loads(data), indent=4).encode(),
    "minified": lambda data: json.dumps(json.loads(data), separators=(",", ":")).encode(),
    "sorted keys": lambda data: json.dumps(json.loads(data), sort_keys=True).encode(),
    "reversed": lambda data: json.dumps(json.loads(data)[::-1]).encode(),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "gzip with bom": lambda data: gzip.compress(codecs.BOM_UTF8 + data),
    "leftovers": lambda data: data + data[333:],
}


@pytest.mark.parametrize("chunk", [50, 700, 2**20])
@pytest.mark.parametrize("form", RESAVED)
def test_layout_and_chunking_change_nothing(read, monkeypatch, form, chunk):
    expected = read(plain_trace())
    monkeypatch.setattr(json_array, "CHUNK_BYTES", chunk)
    profile = read(RESAVED[form](plain_trace()))
    assert_same_tables(profile, expected)
    assert noted(profile, "after the end") == (form == "leftovers")


def test_a_file_cut_anywhere_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_array, "CHUNK_BYTES", 400)
    data = plain_trace(runs=1).rstrip()
    for length in range(1, len(data)):
        with pytest.raises(ProfileError, match="cut off"):
            read(data[:length])


def test_endless_nesting_is_refused(read):
    with pytest.raises(ProfileError, match="deeper than the limit"):
        read(trace(*(node("a", index, 1000 - 2 * index) for index in range(200))))


PIECES = [b"", b'"', b"\\", b"-", b"9" * 25, b"0", b"7", b"]", b"{", b",", b"\xff", b"null", b"1e999", b"\\ud800"]


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 3), st.sampled_from(PIECES)), max_size=3), st.booleans())
def test_a_mutated_trace_is_valid_or_refused(read, edits, detail):
    data = plain_trace()
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    try:
        read(data, detail=detail)
    except ProfileError as error:
        assert "trace.json" in str(error)


TIMES = st.integers(0, 30)
THREADS = st.integers(1, 2)
KERNELS = st.builds(event, st.just("Kernel"), st.just("a"), TIMES, TIMES, parent_name=st.just("a_kernel_time"))
NODES = st.builds(
    node, st.sampled_from(["a", "b", ""]), TIMES, TIMES, tid=THREADS, output_type_shape=st.sampled_from([[], [{}]])
)


@settings(max_examples=100)
@given(st.lists(NODES | KERNELS | st.builds(run, TIMES, TIMES, THREADS), max_size=12))
def test_any_timeline_keeps_every_event(read, events):
    profile = read(trace(*events))
    assert len(profile.events) + len(profile.runs) == len(events)


def test_dimensions_rewritten_as_floats_or_text_still_read(read):
    profile = read(trace(node("a", 1, 3, input_type_shape=[{"float": [2.0, "4"]}]), run(0, 9)))
    assert profile.ops.input_shapes[0] == "float[2,4]"
