"""An operator that is ready to run, and the values that it runs on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.operator.schema import Schema

MAX_BYTES = 2**31 - 2**20  # protobuf holds no larger model
Array = NDArray[Any]


@dataclass(frozen=True)
class Operator:
    model: onnx.ModelProto
    feed: dict[str, Array]
    schema: Schema | None = None  # quoted when the runtime refuses it


def fed_inputs(feed: Mapping[str, Array]) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for name, value in feed.items()
    ]


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name.upper())))


def random_values(dtype: np.dtype[Any], shape: Sequence[int], rng: np.random.Generator) -> Array:
    """Never a float of 0, so that they serve as divisors, scales and variances too."""
    if math.prod(shape) * dtype.itemsize > MAX_BYTES:
        raise ProfileError(f"A tensor of the shape {list(shape)} needs over 2 GB. Choose a smaller one.")
    if dtype.kind == "b":
        return np.asarray(rng.integers(0, 2, shape, bool))
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        return np.asarray(rng.integers(1, np.iinfo(dtype).max, shape, dtype))
    if dtype.kind in "iu":
        return np.ones(shape, dtype)
    if dtype.kind == "O":
        return np.full(shape, "a short text", object)
    return np.asarray(rng.random(shape, np.float32) * 0.9 + 0.1, dtype)
