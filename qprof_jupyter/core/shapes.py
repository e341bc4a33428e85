"""Tensor types, and their text form in tables: `float[1,16,384] int64[]`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

Shape = tuple[int, ...]


class TensorType(NamedTuple):
    dtype: str  # ONNX's name in lower case: float, float16, int64, ...
    shape: Shape


def format_tensors(tensors: Iterable[TensorType]) -> str:
    return " ".join(f"{dtype}[{','.join(map(str, shape))}]" for dtype, shape in tensors)


def parse_tensors(text: str) -> list[TensorType]:
    found = re.findall(r"(\w+)\[([-\d,]*)\]", text)
    return [TensorType(dtype, tuple(map(int, dims.split(","))) if dims else ()) for dtype, dims in found]
