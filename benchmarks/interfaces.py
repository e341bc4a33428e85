"""From a model to its report through each interface, on a small, a usual and a ten-times model, with peak memory.

Each figure is a fresh process, imports included.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import qprof_jupyter as qp
from benchmarks.harness import print_table
from benchmarks.models import model_inputs, model_path

MODELS = ("mobilenet_v2", "minilm", "piper")
START = "import json, numpy, sys, qprof_jupyter as qp; path, feed = sys.argv[1], dict(numpy.load('feed.npz'))\n"
MAGIC = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns={"path": path, "feed": feed})
shell.run_line_magic("load_ext", "qprof_jupyter")
shell.run_line_magic("profile", "path --inputs feed -q -o report")
json.dumps(shell.user_ns["report"]._repr_mimebundle_())
"""
INTERFACES = {
    "function": ["-c", START + "qp.profile(path, feed).ops"],
    "magic": ["-c", START + MAGIC],
    "widget": ["-c", START + "qp.profile(path, feed).widget()"],
    "HTML": ["-c", START + "qp.profile(path, feed).to_html('report.html')"],
    "command line": ["-m", "qprof_jupyter.cli", "run", "--inputs", "feed.npz"],
}


def time_and_memory(arguments, folder):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB"


def main():
    rows = []
    for name in MODELS:
        path, feed = model_path(name), model_inputs(name)
        row = {"model": name, "nodes": len(qp.profile(path, feed).nodes)}  # also caches the machine's peaks
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder) / "feed.npz", **feed)
            rows.append(row | {way: time_and_memory([*words, path], folder) for way, words in INTERFACES.items()})
    print_table(rows)


if __name__ == "__main__":
    main()
