import onnx
import pytest

from tests.kernel import running_kernel

MODEL = """
<ir_version: 8, opset_import: ["": 17]>
tiny (float[batch, 4] x) => (float[batch, 4] y) {
    hidden = Sin(x)
    y = Softmax(hidden)
}
"""

SETUP = """
%load_ext qprof_jupyter
import asyncio, time
from unittest import mock
import numpy as np, onnxruntime as ort, qprof_jupyter as qp
session = ort.InferenceSession(path, providers=["CPUExecutionProvider"])
feed = {"x": np.ones((2, 4), np.float32)}
native = ort.capi.onnxruntime_pybind11_state.InferenceSession
unhooked = dict(vars(native))
"""


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("my models") / "tiny.onnx"
    onnx.save(onnx.parser.parse_model(MODEL), path)
    return path


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory, model):
    with running_kernel(tmp_path_factory.mktemp("kernel")) as kernel:
        kernel.ok(f"path = {str(model)!r}\n{SETUP}")
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    """However a test's cells end, they must leave no hook and no file."""
    shared_kernel.ok("report = None")
    before = set(shared_kernel.tmp.iterdir())
    yield shared_kernel
    assert shared_kernel.value("dict(vars(native)) == unhooked")
    assert not list(shared_kernel.cwd.iterdir())
    assert set(shared_kernel.tmp.iterdir()) == before
