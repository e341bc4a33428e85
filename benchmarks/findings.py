"""Profile a model that has a fault, follow the finding's advice, and profile it again."""

import importlib.util
import os
import tempfile
import threading
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper, parser
from onnxruntime import quantization

import qprof_jupyter as qp
from benchmarks.harness import print_table

RNG = np.random.default_rng(0)
RUNS = 30


def model(shape, body, opset=20, **weights):
    """From `x` to `y`, in ONNX's text syntax. A weight is a value, or a shape to fill."""
    unknown = ",".join("?" for _ in shape.split(","))
    header = f'<ir_version: 10, opset_import: ["": {opset}]>'
    built = parser.parse_model(f"{header} net (float[{shape}] x) => (float[{unknown}] y) {{ {body} }}")
    for name, value in weights.items():
        array = RNG.normal(0, 0.05, value).astype(np.float32) if isinstance(value, tuple) else np.asarray(value)
        built.graph.initializer.append(numpy_helper.from_array(array, name))
    return built


def profile(built, **arguments):
    return qp.profile(built, **{"threads": 1, "runs": RUNS} | arguments)


def session(built, threads=1):
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    return ort.InferenceSession(built.SerializeToString(), options)


def copies(fixed):
    if fixed:
        return profile(model("1,32,96,96", "y = Conv(x, w)", w=(32, 32, 1, 1)))
    body = "a = Transpose<perm=[0,2,3,1]>(x) b = MatMul(a, w) y = Transpose<perm=[0,3,1,2]>(b)"
    return profile(model("1,32,96,96", body, w=(32, 32)))


def shape_arithmetic(fixed):
    body = "s = Shape(x) z = ConstantOfShape(s) c = Cos(z) y = Add(x, c)"
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if fixed:
        options.add_free_dimension_override_by_name("tokens", 128)
    made = ort.InferenceSession(model("tokens,256", body).SerializeToString(), options)
    return qp.profile(made, {"x": np.ones((128, 256), np.float32)}, runs=RUNS)


def tiny_ops(fixed):
    rows = range(128)
    parts = ", ".join(f"a{n}" for n in rows)
    each = " ".join(f"t{n} = Tanh(a{n}) s{n} = Sigmoid(t{n}) b{n} = Tanh(s{n})" for n in rows)
    loop = f"{parts} = Split<num_outputs=128>(x) {each} y = Concat<axis=0>({parts.replace('a', 'b')})"
    return profile(model("128,2048", "t = Tanh(x) s = Sigmoid(t) y = Tanh(s)" if fixed else loop))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": RNG.normal(size=(1, 32, 56, 56)).astype(np.float32)}])

    def get_next(self):
        return next(self.feeds, None)


def unfused_qdq(fixed):
    conv = "Conv<pads=[1,1,1,1]>"
    body = f"a = {conv}(x, u) b = {conv}(a, v) c = Add(a, b) d = {conv}(c, w) y = Add(c, d)"
    activations = quantization.QuantType.QUInt8 if fixed else quantization.QuantType.QInt8
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model("1,32,56,56", body, **dict.fromkeys("uvw", (32, 32, 3, 3))), source)
        quantization.quantize_static(source, target, Calibration(), activation_type=activations)
        return profile(target)


def unfused_attention(fixed):
    body = "k = Transpose<perm=[0,1,3,2]>(x) s = MatMul(x, k) t = Mul(s, c) p = Softmax(t) y = MatMul(p, x)"
    if fixed:
        return profile(model("1,8,256,64", "y = Attention(x, x, x)", 23))
    return profile(model("1,8,256,64", body, c=np.float32(0.125)))


def unfused_gelu(fixed):
    body = "a = Mul(x, c) e = Erf(a) b = Add(e, one) h = Mul(b, half) y = Mul(x, h)"
    constants = {"c": np.float32(0.5**0.5), "one": np.float32(1), "half": np.float32(0.5)}
    return profile(model("128,1536", "y = Gelu(x)") if fixed else model("128,1536", body, **constants))


def unfused_layer_norm(fixed):
    body = """m = ReduceMean(x, last) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, last)
              e = Add(v, tiny) s = Sqrt(e) n = Div(d, s) y = Mul(n, w)"""
    if fixed:
        return profile(model("512,768", "y = LayerNormalization(x, w)", w=(768,)))
    return profile(model("512,768", body, last=[-1], tiny=np.float32(1e-5), w=(768,)))


def below_roofline(fixed):
    height = (1,) if fixed else ()
    shape = ",".join(map(str, (1, 256, *height, 512)))
    return profile(model(shape, "y = Conv<group=256>(x, w)", w=(256, 1, *height, 63)))


def placement(fixed):
    body = f"a = Conv(x, w) b = {'Tanh' if fixed else 'Erf'}(a) y = Conv(b, w)"
    return qp.profile(model("1,8,16,16", body, w=(8, 8, 3, 3)), backend="htp", compile_only=True)


def products(number=2):
    tensors = ["x", *(f"t{n}" for n in range(number - 1)), "y"]
    body = " ".join(f"{result} = MatMul({source}, w)" for source, result in pairwise(tensors))
    return model("256,256", body, w=(256, 256))


def observe(*sessions, before_call=lambda: None, calls=50):
    feed = {"x": np.ones(sessions[0].get_inputs()[0].shape, np.float32)}
    with qp.Profiler(runs=RUNS) as profiler:
        for own in sessions:
            for _ in range(calls):
                before_call()
                own.run(None, feed)
    return profiler.report()


def unhelpful_threads(fixed):
    built, cores = products(40), os.cpu_count()
    return observe(*(session(built, threads) for threads in ([1] if fixed else [1, 8 * cores])))


def outside_the_model(fixed):
    prepare = partial(time.sleep, 0.003)
    return observe(session(products())) if fixed else observe(session(products()), before_call=prepare)


def costly_first_run(fixed):
    """A large table is mapped from its file, so the first lookups have to read it."""
    size = 2**27
    built = model("1", "g = Cast<to=7>(x) i = Add(g, rows) t = Gather(table, i) y = ReduceSum(t)")
    built.graph.initializer.append(numpy_helper.from_array(np.arange(0, size, 2**14), "rows"))
    table = built.graph.initializer.add(name="table", data_type=onnx.TensorProto.FLOAT, dims=[size])
    table.data_location = onnx.TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with Path(folder, "table").open("wb") as file:
            file.truncate(4 * size)
        Path(folder, "net.onnx").write_bytes(built.SerializeToString())
        made = ort.InferenceSession(Path(folder, "net.onnx"))
        if fixed:
            made.run(None, {"x": np.ones(1, np.float32)})
        return observe(made)


def unstable_latency(fixed):
    done = threading.Event()

    def compete():
        rival, feed = session(products()), {"x": np.ones((256, 256), np.float32)}
        while not done.is_set():
            rival.run(None, feed)

    rivals = [threading.Thread(target=compete) for _ in range(0 if fixed else 2 * os.cpu_count())]
    for rival in rivals:
        rival.start()
    try:
        return profile(products(8), level="basic", runs=400)
    finally:
        done.set()
        for rival in rivals:
            rival.join()


CASES = {
    "copies": copies,
    "shape-arithmetic": shape_arithmetic,
    "tiny-ops": tiny_ops,
    "unfused-qdq": unfused_qdq,
    "unfused-attention": unfused_attention,
    "unfused-gelu": unfused_gelu,
    "unfused-layer-norm": unfused_layer_norm,
    "below-roofline": below_roofline,
    "unhelpful-threads": unhelpful_threads,
    "outside-the-model": outside_the_model,
    "costly-first-run": costly_first_run,
    "unstable-latency": unstable_latency,
}
ON_HEXAGON = {"cpu-fallback": placement, "split-partitions": placement}


def latency(report):
    last = report.models.iloc[-1]
    if np.isnan(last["latency_us"]):
        return "not run"
    return f"{last['latency_us']:,.0f} µs (p95 {last['latency_p95_us']:,.0f})"


def main():
    rows = []
    for rule, case in (CASES | (ON_HEXAGON if importlib.util.find_spec("onnxruntime_qnn") else {})).items():
        before, after = case(fixed=False), case(fixed=True)
        fired, remains = (rule in set(report.findings["rule"]) for report in (before, after))
        rows.append(
            {"Rule": rule, "Fired": fired, "Gone": not remains, "Before": latency(before), "After": latency(after)}
        )
    print_table(rows)


if __name__ == "__main__":
    main()
