"""Structure, lineage and cost: their time, growth and memory, beside onnx-tool's MAC counter."""

import contextlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import onnx_tool
import onnxruntime as ort

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_inputs, model_path, quantized
from qprof_jupyter.capture import assemble
from qprof_jupyter.graph.join import join_model
from qprof_jupyter.graph.structure import read_graph
from tests.models import build

PEAK_MEMORY = """
import sys
from pathlib import Path
from qprof_jupyter.graph.structure import read_graph
peak = lambda: int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
before = peak()
read_graph(Path(sys.argv[1]))
print((peak() - before) / 1024)
"""


def timed_profile(path, feed):
    """A report, and the seconds that reading both graphs and joining them took within it."""
    spent = []

    def timing(function):
        def timed(*arguments):
            results = []
            spent.append(seconds(lambda: results.append(function(*arguments))))
            return results[0]

        return timed

    assemble.read_graph, assemble.join_model = timing(read_graph), timing(join_model)
    try:
        return qp.profile(path, feed, runs=2, warmup=1) if feed else qp.profile(unoptimized(path), runs=2), sum(spent)
    finally:
        assemble.read_graph, assemble.join_model = read_graph, join_model


def unoptimized(path):
    """The runtime's own optimiser takes minutes on the longest chain."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options)


def peer(path, feed):
    def count():
        with contextlib.redirect_stdout(io.StringIO()):
            onnx_tool.model_profile(str(path), feed)

    try:
        return f"{seconds(count):.2f} s"
    except Exception:
        return "fails"


def chain(nodes, path):
    block = '["/b{0}/fc/MatMul"] a{0} = MatMul(t{0}, w{0}) ["/b{0}/fc/Add"] b{0} = Add(a{0}, t{0}) '
    block += '["/b{0}/act/Relu"] r{0} = Relu(b{0}) ["/b{0}/Sub"] t{1} = Sub(r{0}, t{0}) '
    body = "".join(block.format(n, n + 1) for n in range(nodes // 4))
    weights = {f"w{n}": (4, 4) for n in range(nodes // 4)}
    onnx.save(build(f"g (float[1, 4] t0) => (float[1, 4] t{nodes // 4}) {{ {body} }}", **weights), path)
    return path


def main():
    with tempfile.TemporaryDirectory() as folder:
        names = ["inception_v3", "mobilenet_v2", "minilm", "minilm_int8", "kokoro", "piper"]
        cases = {name: (model_path(name), model_inputs(name)) for name in names}
        image = model_inputs("image")
        cases["mobilenet_v2 QDQ"] = quantized(qp.examples.mobilenet_v2(), image, Path(folder, "qdq.onnx")), image
        cases |= {f"chain of {n:,}": (chain(n, Path(folder, f"{n}.onnx")), None) for n in (6_500, 65_000)}
        rows = []
        for name, (path, feed) in cases.items():
            report, spent = timed_profile(path, feed)
            rows.append(
                {
                    "model": name,
                    "nodes": f"{len(report.nodes):,}",
                    "time traced": f"{report.models.traced_share[0]:.1%}",
                    "MACs": f"{report.models.macs[0]:,}",
                    "structure, lineage and cost": f"{spent:.2f} s",
                    "onnx-tool": peer(path, feed) if feed else "not run",
                }
            )
    print_table(rows)
    megabytes = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, model_path("kokoro")]))
    print(f"Reading Kokoro's structure adds {megabytes:.0f} MB.\n")


if __name__ == "__main__":
    main()
