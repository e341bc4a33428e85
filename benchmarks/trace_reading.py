"""Time a trace's way to `report.ops`, beside ONNX Runtime's own script. Run: python -m benchmarks.trace_reading"""

import argparse
import itertools
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

RECORDED_RUNS = 10


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    added_mb: float  # over what the process held once its imports were done


def record(folder):
    """The events of a few real runs of MiniLM, as the runtime wrote them."""
    import onnxruntime as ort

    from benchmarks.models import model_inputs, model_path

    options = ort.SessionOptions()
    options.enable_profiling = True
    options.profile_file_prefix = str(folder / "recorded")
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(model_path("minilm"), options, providers=["CPUExecutionProvider"])
    for _ in range(RECORDED_RUNS):
        session.run(None, model_inputs("minilm"))
    lines = Path(session.end_profiling()).read_text(encoding="utf-8").splitlines()
    return [line.rstrip(",") for line in lines[1:-1]]


def tile(lines, event_count, path):
    """Write the set-up once, then the runs again and again, each time later. Returns the number of events."""
    events = [json.loads(line) for line in lines]
    first = 1 + [event["name"] for event in events].index("session_initialization")
    period = max(event["ts"] + event["dur"] for event in events) + 1
    parts = [(event["ts"], *line.split(f'"ts" :{event["ts"]}')) for event, line in zip(events, lines, strict=True)]
    written = first
    with path.open("w", encoding="utf-8") as file:
        file.write("[\n" + ",\n".join(lines[:first]))
        for index, (start, before, after) in enumerate(itertools.cycle(parts[first:])):
            shift = period * (index // (len(parts) - first))
            file.write(f',\n{before}"ts" :{start + shift}{after}')
            written += 1
            if written >= event_count and '"model_run"' in after:
                break
        file.write("\n]\n")
    return written


def ours():
    from qprof_jupyter import load

    return lambda path: load(path).ops


def peer():
    from onnxruntime.transformers.profile_result_processor import parse_arguments, process_results

    return lambda path: process_results(path, parse_arguments(["--provider", "cpu"]))


def measure(reader, path):
    sys.stdout = sys.stderr  # the peer prints its progress
    read = reader()
    before = psutil.Process().memory_info().rss
    started = time.perf_counter()
    read(path)
    seconds = time.perf_counter() - started
    peak = peak_bytes()
    return Cost(seconds, peak / 1e6, (peak - before) / 1e6)


def peak_bytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def in_child(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(events=300_000, repeats=3):
    print("| Reader | Events | File, MB | Time, s | Peak RSS, MB | Of which after imports, MB |")
    print("|---|---:|---:|---:|---:|---:|")
    ours_alone = {"qp.load(path).ops": ours}
    with tempfile.TemporaryDirectory() as folder:
        # On Linux a child's peak starts from its parent's, so the parent never holds the model.
        lines = in_child(record, Path(folder))
        path = Path(folder) / "tiled.json"
        for size, readers in ((events, ours_alone | {"profile_result_processor": peer}), (10 * events, ours_alone)):
            written = tile(lines, size, path)
            costs = {name: [] for name in readers}
            for _, (name, reader) in itertools.product(range(repeats), readers.items()):
                costs[name].append(in_child(measure, reader, path))
            for name, taken in costs.items():
                cost = Cost(*map(statistics.median, zip(*taken, strict=True)))
                print(
                    f"| `{name}` | {written:,} | {path.stat().st_size / 1e6:,.0f} "
                    f"| {cost.seconds:.2f} | {cost.peak_mb:,.0f} | {cost.added_mb:,.0f} |"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    main(**vars(parser.parse_args()))
