"""Latency and op times against a plain stopwatch, in alternating blocks, beside the runtime's own profiler."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import onnxruntime as ort

import qprof_jupyter as qp
from benchmarks.harness import print_table
from benchmarks.models import model_inputs, model_path

MODELS = ["minilm", "minilm_int8", "inception_v3", "mobilenet_v2", "piper"]
ROUNDS = 9
BLOCK_S = 0.3


def stopwatch(session, feed):
    """The median microseconds of a block of calls."""
    time.sleep(0.1)  # until other sessions' threads stop spinning
    latencies, end = [], time.perf_counter() + BLOCK_S
    while time.perf_counter() < end or len(latencies) < 25:
        start = time.perf_counter()
        session.run(None, feed)
        latencies.append(time.perf_counter() - start)
    return statistics.median(latencies) * 1e6


def runtime_profiler(path, feed):
    """Latency and the sum of op times, as `enable_profiling` gives them."""
    with tempfile.TemporaryDirectory() as folder:
        options = ort.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/trace"
        session = ort.InferenceSession(path, options)
        stopwatch(session, feed)
        events = json.loads(Path(session.end_profiling()).read_text())
    latencies, sums, total = [], [], 0
    for event in events:
        if event["cat"] == "Node":
            total += event["dur"]
        elif event["name"] == "model_run":
            latencies.append(event["dur"])
            sums.append(total)
            total = 0
    return statistics.median(latencies), statistics.median(sums)


def one_round(path, feed):
    """Each figure as a ratio to the stopwatch block next to it."""
    session = ort.InferenceSession(path)
    control, plain = stopwatch(session, feed), stopwatch(session, feed)
    with qp.Profiler() as profiler:
        stopwatch(session, feed)
    cell = profiler.report().models.iloc[0]
    between = stopwatch(session, feed)
    direct = qp.profile(path, feed).models.iloc[0]
    last = stopwatch(session, feed)
    peer_latency, peer_sum = runtime_profiler(path, feed)
    return {
        "stopwatch again": control / plain,
        "cell latency": cell.latency_us / plain,
        "cell ops": cell.ops_us / cell.latency_us,
        "qp.profile latency": direct.latency_us / between,
        "qp.profile ops": direct.ops_us / direct.latency_us,
        "runtime latency": peer_latency / last,
        "runtime ops": peer_sum / last,
    }


def main():
    rows = []
    for name in MODELS:
        rounds = [one_round(model_path(name), model_inputs(name)) for _ in range(ROUNDS)]
        errors = {key: f"{100 * (statistics.median(r[key] for r in rounds) - 1):+.1f} %" for key in rounds[0]}
        rows.append({"model": name} | errors)
    print_table(rows)


if __name__ == "__main__":
    main()
