"""What a model takes as input."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

_KEEPS_VALUES = {"Cast", "Reshape", "Identity", "Squeeze", "Unsqueeze", "Flatten", "Slice", "Transpose"}


@dataclass(frozen=True)
class Port:
    name: str
    dtype: np.dtype[Any] | None  # None for a sequence or a map
    shape: tuple[int | str | None, ...] | None  # None where even the rank is free
    optional: bool = False
    table_rows: int | None = None  # of the smallest embedding table that its values index

    def __str__(self) -> str:
        dims = "..." if self.shape is None else ", ".join("?" if dim is None else str(dim) for dim in self.shape)
        return self.name if self.dtype is None else f"{self.name} {self.dtype}[{dims}]"


def ports_of_graph(graph: onnx.GraphProto) -> list[Port]:
    weights = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    consumers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
    for node in graph.node:
        if node.op_type == "Gather" or node.op_type in _KEEPS_VALUES:
            consumers[node.input[node.op_type == "Gather"]].append(node)
        elif node.op_type == "DequantizeLinear" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    ports = []
    for value in graph.input:
        tensor = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type) if tensor.elem_type else None
        shape = tuple(map(_dimension, tensor.shape.dim)) if tensor.HasField("shape") else None
        optional = value.name in weights or value.type.HasField("optional_type")
        ports.append(Port(value.name, dtype, shape, optional, _table_rows(value.name, consumers, weights)))
    return ports


def ports_of_session(session: Any) -> list[Port]:
    ports = []
    for optional, arguments in ((False, session.get_inputs()), (True, session.get_overridable_initializers())):
        for argument in arguments:
            kind, _, element = argument.type.rstrip(")").partition("(")
            number = onnx.TensorProto.DataType.Value(element.upper()) if kind == "tensor" else None
            dtype = onnx.helper.tensor_dtype_to_np_dtype(number) if number else None
            # The runtime gives a scalar and a tensor of unknown rank the same empty shape.
            ports.append(Port(argument.name, dtype, tuple(argument.shape), optional or kind == "optional"))
    return ports


def _dimension(dim: Any) -> int | str | None:
    return dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or None


def _table_rows(
    name: str, consumers: dict[str, list[onnx.NodeProto]], weights: dict[str, tuple[int, ...]]
) -> int | None:
    rows, pending = math.inf, [name]
    while pending:
        for node in consumers.get(pending.pop(), []):
            if node.op_type != "Gather":
                pending.append(node.output[0])
            elif dims := weights.get(node.input[0]):
                rows = min(rows, dims[next((a.i for a in node.attribute if a.name == "axis"), 0)])
    return None if rows == math.inf else int(rows)
