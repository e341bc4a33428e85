"""What profiling a cell costs: per call, after the cell, and when the extension loads."""

import json
import statistics
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import onnxruntime as ort

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_inputs, model_path
from tests.models import build, session

# The first report of a fresh process, imports included, up to the output that the cell would send.
FIRST_CELL = """
import json, sys, time
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
start = time.perf_counter()
shell.run_line_magic("load_ext", "qprof_jupyter")
loaded = time.perf_counter() - start
shell.user_ns["path"], shell.user_ns["name"] = sys.argv[1:]
shell.ex("import time, onnxruntime; from benchmarks.models import model_inputs")
shell.ex("session, feed = onnxruntime.InferenceSession(path), model_inputs(name)")
shell.run_cell_magic("profile", "-q -o report", "session.run(None, feed); ended = time.perf_counter()")
json.dumps(shell.user_ns["report"]._repr_mimebundle_())
print(json.dumps([loaded, time.perf_counter() - shell.user_ns["ended"]]))
"""


def trivial_model(inputs):
    """So fast that the observer's cost stands out; on a real model it is lost in the noise."""
    names = [f"x{n}" for n in range(inputs)]
    model = build(f"g ({', '.join(f'float[1, 16] {n}' for n in names)}) => (float[1, 16] y) {{ y = Neg(x0) }}")
    return session(model), {name: np.zeros((1, 16), np.float32) for name in names}


def per_call():
    rows = []
    for inputs in (1, 3, 60):
        model, feed = trivial_model(inputs)
        added = []
        for _ in range(9):
            plain = seconds(lambda model=model, feed=feed: model.run(None, feed), 3000)
            with qp.Profiler():
                added.append(seconds(lambda model=model, feed=feed: model.run(None, feed), 3000) - plain)
        rows.append({"inputs": inputs, "added to the median call": f"{statistics.median(added) * 1e6:.1f} µs"})
    print_table(rows)


def many_calls():
    model, feed = trivial_model(3)
    rows = []
    for calls in (100, 100_000, 1_000_000):
        tracemalloc.start()
        with qp.Profiler() as profiler:
            for _ in range(calls):
                model.run(None, feed)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        profiler.start()  # a running profiler makes each report afresh
        taken = seconds(lambda profiler=profiler: str(profiler.report()), 5)
        profiler.stop()
        rows.append({"calls": f"{calls:,}", "report": f"{taken:.2f} s", "memory held": f"{held / 1e6:.2f} MB"})
    print_table(rows)


def first_cell():
    rows = []
    for name in ("minilm", "inception_v3", "piper"):
        ort.InferenceSession(model_path(name)).run(None, model_inputs(name))  # into the file cache
        time.sleep(0.1)
        command = [sys.executable, "-c", FIRST_CELL, model_path(name), name]
        load, wait = np.median([json.loads(subprocess.check_output(command)) for _ in range(3)], axis=0)
        rows.append({"model": name, "%load_ext": f"{load * 1e3:.0f} ms", "cell's end to report": f"{wait:.2f} s"})
    print_table(rows)


def main():
    per_call()
    many_calls()
    first_cell()


if __name__ == "__main__":
    main()
