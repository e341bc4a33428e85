import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter_ns

import numpy as np
import onnxruntime as ort
import pytest

import qprof_jupyter as qp
from qprof_jupyter.capture.call_log import MAX_TIMINGS, CallLog
from qprof_jupyter.capture.runtime import NativeBinding, NativeSession
from tests.models import decoder, generate, mlp, mlp_feed, save, session

OPS = {"first", "act", "second"}


def observe(work, **settings):
    with qp.Profiler(**{"runs": 3} | settings) as profiler:
        work()
    return profiler.report()


def by_binding(bind):
    def call(s, feed):
        binding = s.io_binding()
        bind(binding, feed["x"])
        binding.bind_output("y")
        s.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()[0]

    return call


def asynchronously(s, feed):
    answers, done = [], threading.Event()
    s.run_async(None, feed, lambda outputs, data, error: (answers.append(outputs[0].copy()), done.set()), None)
    assert done.wait(10)
    return answers[0]


as_value = ort.OrtValue.ortvalue_from_numpy
WAYS = {
    "run": lambda s, feed: s.run(None, feed)[0],
    "lists": lambda s, feed: s.run(["y"], {"x": feed["x"].tolist()})[0],
    "values": lambda s, feed: s.run_with_ort_values(None, {"x": as_value(feed["x"])})[0].numpy(),
    "bound array": by_binding(lambda binding, x: binding.bind_cpu_input("x", x)),
    "bound value": by_binding(lambda binding, x: binding.bind_ortvalue_input("x", as_value(x))),
    "bound address": by_binding(lambda binding, x: binding.bind_input("x", "cpu", 0, x.dtype, x.shape, x.ctypes.data)),
    "async": asynchronously,
}


def two_threads():
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    return options


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_call_is_seen_and_gives_the_same_result(way):
    s, feed, results = session(mlp(), two_threads()), mlp_feed(), []
    report = observe(lambda: results.extend(WAYS[way](s, feed) for _ in range(4)))
    assert report.models[["calls", "shapes"]].values.tolist() == [[4, "x 2×16"]]
    assert set(report.ops.op) == OPS
    np.testing.assert_array_equal(results[-1], s.run(None, feed)[0])


def test_queued_asynchronous_calls_do_not_set_the_latency():
    s, feed = session(mlp(), two_threads()), mlp_feed()
    report = observe(lambda: [s.run_async(None, feed, lambda *_: None, None) for _ in range(100)])
    assert report.models[["calls", "latency_source"]].values.tolist() == [[100, "replay"]]


def test_a_binding_made_earlier_is_read_and_its_outputs_are_left_alone():
    s, x, y = session(mlp()), mlp_feed()["x"], np.zeros((2, 16), np.float32)
    binding = s.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    report = observe(lambda: (s.run_with_iobinding(binding), y.fill(7)))
    assert set(report.ops.op) == OPS
    assert (y == 7).all()


def test_a_saved_method_and_threads_are_counted_exactly():
    run, feed = session(mlp()).run, mlp_feed()
    with ThreadPoolExecutor(4) as pool:
        report = observe(lambda: list(pool.map(lambda _: run(None, feed), range(500))))
    assert report.models.calls.tolist() == [500]
    assert 0 < report.models.share[0] <= 1


def test_a_session_and_its_file_may_be_gone_by_the_end(tmp_path):
    def library_call():
        path = save(mlp(), tmp_path / "inner.onnx")
        s = session(path)
        s.run(None, mlp_feed())
        alive = weakref.ref(s._sess)
        del s
        path.unlink()
        gc.collect()
        assert alive() is None

    report = observe(library_call)
    assert set(report.ops.op) == OPS
    assert report.phases.phase.tolist() == ["create session", "load", "initialize"]


def test_sessions_of_one_model_join_unless_their_settings_differ(tmp_path):
    path = save(mlp(), tmp_path / "m.onnx")
    earlier = [session(path), session(path)]
    report = observe(lambda: [s.run(None, mlp_feed()) for s in [*earlier, session(path), session(path, two_threads())]])
    assert report.models[["model", "calls"]].values.tolist() == [["m", 3], ["m #2", 1]]


def test_prefill_and_decode_are_reported_apart():
    s = session(decoder())
    report = observe(lambda: generate(s, prompt=12, steps=40))
    assert report.models[["workload", "calls"]].values.tolist() == [["prefill", 1], ["decode", 40]]
    embed = report.ops[report.ops.op == "embed"].set_index("workload").output_shapes
    assert embed.to_dict() == {"prefill": "float[1,12,8]", "decode": "float[1,1,8]"}


def test_inputs_are_copied_before_the_user_reuses_their_buffer():
    s, feed = session(mlp()), mlp_feed()
    assert set(observe(lambda: (s.run(None, feed), feed["x"].fill(np.nan))).ops.op) == OPS


def test_many_calls_are_counted_exactly_and_sampled():
    s, feed = session(mlp()), mlp_feed()
    report = observe(lambda: [s.run(None, feed) for _ in range(20_000)], level="basic", runs=None)
    assert report.models[["calls", "latency_source"]].values.tolist() == [[20_000, "observed"]]
    assert len(report.calls) == MAX_TIMINGS
    assert report.calls.call.is_unique and report.calls.call.max() > 19_000
    assert report.ops.empty


def test_memory_stays_bounded_when_every_call_has_a_new_shape():
    log = CallLog()
    for n in range(1, 6000):
        log.begin({"x": np.zeros(n, np.uint8)}, ["y"], None).finish(2 * n, 2 * n + 1, list)
    calls = log.calls()
    assert calls.counts.total() == calls.busy_ns == 5999
    assert len(calls.counts) < 1100 and len(calls.samples) <= 64
    assert max(sample.bytes for sample in calls.samples) > 3000


def sampled(sizes):
    """The positions of the calls whose inputs, of a megabyte a row, were copied."""
    log, copied = CallLog(), []
    for position, rows in enumerate(sizes):
        call = log.begin({"cache": np.broadcast_to(np.uint8(0), (rows, 2**20))}, ["y"], None)
        call.finish(position, position, list)
        copied += [position] * hasattr(call, "sample")
    return copied


def test_large_inputs_are_copied_on_too_few_calls_to_move_the_median():
    assert sampled(range(10, 40)) == [0, 8, 16, 24]
    same = sampled([4] * 40)
    assert same[:3] == [0, 1, 2] and min(np.diff(same[2:])) >= 8


def test_large_inputs_of_another_workload_are_copied_at_once():
    assert sampled([8, 10, 4, 2, 3]) == [0, 1, 2, 3, 4]


def test_results_accumulate_until_cleared():
    s, feed, profiler = session(mlp()), mlp_feed(), qp.Profiler("basic", runs=1)
    for _ in range(2):
        profiler.start()
        s.run(None, feed)
        profiler.stop()
        s.run(None, feed)
    assert profiler.report().models.calls.tolist() == [2]
    profiler.clear()
    assert profiler.report().models.empty
    assert "no inference" in profiler.report().notes[0]


def test_nested_profilers_see_their_own_calls_and_no_replay():
    s, feed, inner = session(mlp()), mlp_feed(), []
    outer = observe(
        lambda: (s.run(None, feed), inner.append(observe(lambda: s.run(None, feed))), qp.profile(mlp(), feed))
    )
    assert (outer.models.calls.tolist(), inner[0].models.calls.tolist()) == ([2], [1])


def test_hooks_are_removed_after_an_error():
    before = dict(vars(NativeSession)), dict(vars(NativeBinding))
    with pytest.raises(Exception, match="INVALID_ARGUMENT"):
        observe(lambda: session(mlp()).run(None, mlp_feed(width=3)))
    assert (dict(vars(NativeSession)), dict(vars(NativeBinding))) == before


def test_our_own_failure_never_reaches_the_users_code(monkeypatch):
    monkeypatch.setattr(CallLog, "record", lambda *_: 1 / 0)
    results = []
    report = observe(lambda: results.extend(session(mlp()).run(None, mlp_feed())))
    assert results[0].shape == (2, 16)
    assert any("ZeroDivisionError" in note for note in report.notes)


def test_copying_inputs_is_not_counted_as_the_users_time(monkeypatch):
    s, skipped = session(mlp()), []
    hour_ns = 3600 * 10**9

    def slow_copy(value):
        skipped.append(hour_ns)
        return value.copy()

    monkeypatch.setattr("qprof_jupyter.capture.samples.snapshot", slow_copy)
    for module in ("observer", "call_log"):
        monkeypatch.setattr(f"qprof_jupyter.capture.{module}.perf_counter_ns", lambda: perf_counter_ns() + sum(skipped))
    report = observe(lambda: s.run(None, mlp_feed()))
    assert skipped and 0 < report.metadata["elapsed_us"] < hour_ns / 1e3
