"""Small ONNX models for tests."""

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper, parser


def build(text, opset=17, **weights):
    """A model from ONNX's text syntax. A weight is an array, or a shape to fill with seeded values."""
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>\n{text}')
    rng = np.random.default_rng(0)
    for name, value in weights.items():
        if isinstance(value, tuple):
            value = (rng.standard_normal(value) / np.sqrt(max(np.prod(value[1:]), 1))).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return model


def save(model, path):
    onnx.save(model, path)
    return path


def session(model, options=None, **arguments):
    data = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return ort.InferenceSession(data, options, providers=["CPUExecutionProvider"], **arguments)


def mlp(activation="Tanh", width=16):
    return build(
        f"""mlp (float[batch, {width}] x) => (float[batch, {width}] y) {{
            [first] a = MatMul(x, w1)
            [act] b = {activation}(a)
            [second] y = MatMul(b, w2)
        }}""",
        w1=(width, width),
        w2=(width, width),
    )


def mlp_feed(batch=2, width=16):
    return {"x": np.random.default_rng(batch).random((batch, width), np.float32)}


def decoder():
    return build(
        """decoder (int64[1, tokens] input_ids, float[1, cached, 8] past) => (float[1, tokens, 8] y, float[1, total, 8] present) {
            [embed] e = Gather(table, input_ids)
            [append] present = Concat<axis=1>(past, e)
            [keys] k = Transpose<perm=[0, 2, 1]>(present)
            [scores] s = MatMul(e, k)
            [softmax] p = Softmax(s)
            [mix] y = MatMul(p, present)
        }""",  # noqa: E501
        table=(50, 8),
    )


def generate(decoder_session, prompt, steps):
    ids, past = np.ones((1, prompt), np.int64), np.zeros((1, 0, 8), np.float32)
    for _ in range(1 + steps):
        _, past = decoder_session.run(None, {"input_ids": ids, "past": past})
        ids = np.ones((1, 1), np.int64)
