"""Read and copy the values that a call passes, whatever holds them."""

import copy
import ctypes
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype

from qprof_jupyter.capture.runtime import is_runtime_value
from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.graph.shapes import Type

ALIGNMENT = 64


class UnreadableInput(Exception):
    pass


@dataclass(frozen=True)
class Pointer:
    """An input bound by address. It is valid only during a run that uses it."""

    element_type: Any  # a numpy type, or ONNX's number for one
    shape: Shape
    address: int
    on_host: bool


def shape_of(value: Any) -> Shape:
    if isinstance(value, np.ndarray | Pointer):
        return value.shape
    if is_runtime_value(value) and value.is_tensor():
        return tuple(value.shape())
    if isinstance(value, list) and value:
        return (len(value), *shape_of(value[0]))
    return ()


def types_of(feed: Mapping[str, Any]) -> dict[str, Type]:
    return {name: Type(None, value.shape) for name, value in feed.items() if isinstance(value, np.ndarray)}


def as_array(value: Any) -> Any:
    return value.numpy() if is_runtime_value(value) and value.is_tensor() else value


def snapshot(value: Any) -> Any:
    """A copy that no later write by the user or the runtime can reach."""
    if value is None:
        raise UnreadableInput("an input was bound by address before profiling started")
    value = _dereference(value) if isinstance(value, Pointer) else as_array(value)
    if not isinstance(value, np.ndarray):
        return copy.deepcopy(value)
    if value.dtype.kind not in "fiub" or not value.flags.c_contiguous:
        return value.copy()
    # Vectorised sums round differently at another alignment, and the twin must reproduce outputs bit for bit.
    buffer = np.empty(value.nbytes + ALIGNMENT, np.uint8)
    offset = (value.ctypes.data - buffer.ctypes.data) % ALIGNMENT
    copied = buffer[offset : offset + value.nbytes].view(value.dtype).reshape(value.shape)
    copied[...] = value
    return copied


def _dereference(pointer: Pointer) -> Any:
    if not pointer.on_host:
        raise UnreadableInput("an input was bound to device memory by address")
    kind = pointer.element_type
    dtype = np.dtype(tensor_dtype_to_np_dtype(kind) if isinstance(kind, int) else kind)
    if dtype.kind not in "fiub":
        raise UnreadableInput(f"an input of type {dtype} was bound by address")
    size = math.prod(pointer.shape) * dtype.itemsize
    if size == 0:
        return np.empty(pointer.shape, dtype)
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(pointer.address)), dtype).reshape(pointer.shape)
