"""Everything that relies on ONNX Runtime's private names."""

import contextlib
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import onnxruntime as ort
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as native

# Every call ends in these classes, however the user's code reached it.
NativeSession: Any = native.InferenceSession
NativeBinding: Any = native.SessionIOBinding

RUNTIME_ERRORS: tuple[type[Exception], ...] = (
    RuntimeError,
    ValueError,
    TypeError,
    *(value for value in vars(native).values() if isinstance(value, type) and issubclass(value, Exception)),
)


def calling_session(session: Any) -> Any | None:
    """The public InferenceSession that is calling the native `session`. It knows where the model came from."""
    for variables in _calling_frames():
        owner = variables.get("self")
        if isinstance(owner, ort.InferenceSession) and owner._sess is session:
            return owner
    return None


def model_of(session: Any) -> str | bytes | None:
    model: str | bytes | None = session._model_path or session._model_bytes
    return model


def options_of(session: Any) -> tuple[Any, Any]:
    """A copy of the settings that a public session was made with, and the object that owns what they point to."""
    return session._sess.session_options, session._sess_options_initial


def copy_options(options: Any) -> Any:
    """Options have no copy method and cannot be listed, but a session copies them whole, even if never initialised."""
    profiling, threads = options.enable_profiling, options.intra_op_num_threads
    options.enable_profiling, options.intra_op_num_threads = False, 1  # or it would open a trace and start threads
    try:
        copy = NativeSession(options, _smallest_model(), False, False).session_options
    finally:
        options.enable_profiling, options.intra_op_num_threads = profiling, threads
    copy.intra_op_num_threads = threads
    return copy


def config_entry(options: Any, key: str) -> str | None:
    with contextlib.suppress(RuntimeError):
        return str(options.get_session_config_entry(key))
    return None


def bound_inputs(binding: Any) -> dict[str, Any]:
    """What the public IOBinding around the native `binding` holds. A raw pointer is None."""
    for variables in _calling_frames():
        owner = variables.get("iobinding")
        if getattr(owner, "_iobinding", None) is binding:
            arrays = owner._numpy_obj_references  # type: ignore[union-attr]
            values = getattr(owner, "_bound_inputs", dict.fromkeys(arrays))  # absent from older runtimes
            return {name: arrays.get(name) if value is None else value for name, value in values.items()}
    return {}


def is_host_memory(device: Any) -> bool:
    return bool(device.device_type() == native.OrtDevice.cpu())


def is_runtime_value(value: Any) -> bool:
    return isinstance(value, ort.OrtValue | native.OrtValue)


def _calling_frames() -> Iterator[dict[str, Any]]:
    """The variables of the runtime's own Python frames, nearest first."""
    frame: Any = sys._getframe(1)
    for _ in range(10):
        if frame is None:
            return
        if frame.f_globals.get("__name__") == ort.InferenceSession.__module__:
            yield frame.f_locals
        frame = frame.f_back


@cache
def _smallest_model() -> bytes:
    ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "copy", ports[:1], ports[1:])
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )
