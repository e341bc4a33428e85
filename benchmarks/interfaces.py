"""Each feature through each interface, on a small, a usual and a ten-times input, with peak memory.

Each figure is the quickest of a few fresh processes, imports included. Peers take their turn among them.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import qprof_jupyter as qp
from benchmarks.harness import print_table
from benchmarks.models import model_inputs, model_path
from benchmarks.trace_reading import record, tile
from benchmarks.vendor_files import write_op_summary

MODELS = {"mobilenet_v2": "100 nodes", "minilm": "637 nodes", "piper": "6,423 nodes"}

START = """
import json, sys, numpy, qprof_jupyter as qp
path, feed = sys.argv[1], dict(numpy.load("feed.npz"))
"""
IN_A_CELL = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns=globals())
shell.run_line_magic("load_ext", "qprof_jupyter")
name, _, line = {!r}.format(path=path).partition(" ")
shell.run_line_magic(name, line + " -q -o result")
json.dumps(result._repr_mimebundle_())
"""
SUMMARISE_TRACE = """
from onnxruntime.transformers.profile_result_processor import parse_arguments, process_results
process_results(path, parse_arguments(["--provider", "cpu"]))
"""
# As we do, it times a plain session and then traces another, each for 0.35 s. It maps no op to the model.
RUNTIMES_PROFILER = """
import time, onnxruntime as ort
for traced in (False, True):
    options = ort.SessionOptions()
    options.enable_profiling = traced
    session, runs = ort.InferenceSession(path, options), 0
    end = time.perf_counter() + 0.35
    while runs < 6 or time.perf_counter() < end:
        session.run(None, feed)
        runs += 1
path = session.end_profiling()
"""


class Feature(NamedTuple):
    call: str
    magic: str
    command: str | None = None
    has_widget: bool = False
    peer: str | None = None

    def interfaces(self, path):
        """The interpreter's arguments for each."""
        scripts = {
            "Function": f"{self.call}.to_dataframe()",
            "Magic": IN_A_CELL.format(self.magic),
            "Widget": self.has_widget and f"{self.call}.widget()",
            "HTML": f"{self.call}.to_html('report.html')",
        }
        ways = {way: script and ["-c", START + script, path] for way, script in scripts.items()}
        words = self.command and [word.format(path=path) for word in self.command.split()]
        return ways | {
            "Command line": words and ["-m", "qprof_jupyter.cli", *words],
            "Peer": self.peer and ["-c", START + self.peer, path],
        }


PROFILE = Feature(
    "qp.profile(path, feed)",
    "profile path --inputs feed",
    "run {path} --inputs feed.npz",
    has_widget=True,
    peer=RUNTIMES_PROFILER + SUMMARISE_TRACE,
)
COMPARE = Feature(
    "qp.compare(path, path, inputs=feed, threads=(1, 2))",
    "profile path --inputs feed --threads 1 --vs-threads 2",
    "compare {path} {path} --inputs feed.npz --threads 1 --vs-threads 2",
)
LOAD_TRACE = Feature("qp.load(path)", "profile path", "show {path}", has_widget=True, peer=SUMMARISE_TRACE)
LOAD_CSV = LOAD_TRACE._replace(peer="import pandas; pandas.read_csv(path)")


def models(folder, feature):
    for name, size in MODELS.items():
        np.savez(folder / "feed.npz", **model_inputs(name))
        yield f"{name}, {size}", feature, model_path(name)


def traces(folder):
    lines = record(folder)
    for events in (3_000, 30_000, 300_000):
        tile(lines, events, folder / "trace.json")
        yield f"{events:,} events", LOAD_TRACE, folder / "trace.json"


def task_tables(folder):
    for rows in (10_000, 100_000, 1_000_000):
        write_op_summary(folder / "op_summary.csv", rows)
        yield f"{rows:,} rows", LOAD_CSV, folder / "op_summary.csv"


def operators(folder):
    for side in (64, 640, 1400):  # the last has ten times the MACs of the one before
        call, magic = f"qp.profile_op('MatMul', [({side}, {side})] * 2)", f"profile_op MatMul{f' {side}x{side}' * 2}"
        yield f"MatMul {side}×{side}", Feature(call, magic, has_widget=True), ""


def sweeps(folder):
    for count in (2, 4, 40):
        lengths = list(range(1, count + 1))
        call = f"qp.sweep(path, shapes={{'batch_size': 1, 'sequence_length': {lengths}}}, level='basic')"
        flags = f"--shape batch_size=1 --shape sequence_length={','.join(map(str, lengths))} --level basic"
        yield f"{count} configurations", Feature(call, f"profile_sweep path {flags}"), model_path("minilm_int8")


CASES = {
    "profile": lambda folder: models(folder, PROFILE),
    "trace": traces,
    "ascend": task_tables,
    "operator": operators,
    "compare": lambda folder: models(folder, COMPARE),
    "sweep": sweeps,
}
SLOW = ("compare", "sweep")  # run once


def time_and_memory(arguments, folder):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return time.perf_counter() - start, peak


def measure(ways, folder, repeats):
    rounds = [{way: time_and_memory(words, folder) for way, words in ways.items() if words} for _ in range(repeats)]
    best = {way: min(costs[way] for costs in rounds) for way in rounds[0]}
    return {way: f"{best[way][0]:.1f} s, {best[way][1] / 1e6:.0f} MB" if way in best else "–" for way in ways}


def main(names):
    for threads in (None, 1, 2):  # the machine's peaks are measured once, and then cached
        qp.profile(qp.examples.mobilenet_v2(), threads=threads)
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            np.savez(folder / "feed.npz")
            rows = [
                {name: size} | measure(feature.interfaces(str(path)), folder, 1 if name in SLOW else 2)
                for size, feature, path in CASES[name](folder)
            ]
        print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"of {', '.join(CASES)}; by default all")
    main(parser.parse_args().features)
