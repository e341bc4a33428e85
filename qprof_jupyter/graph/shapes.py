"""The type of every tensor in a model, on the shapes that really ran.

ONNX's inference cannot see through the runtime's own ops or through shapes that depend on data, so it starts from the
shapes that the trace recorded and only fills the gaps between them.
"""

import contextlib
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, shape_inference

from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.graph.cost import element_bits
from qprof_jupyter.graph.structure import Graph
from qprof_jupyter.graph.weightless import with_bodies

MAX_FOLLOWED_VALUES = 32

_DTYPES = {number: name.lower() for name, number in TensorProto.DataType.items() if number}
_NUMBERS = {name: number for number, name in _DTYPES.items()}


class Type(NamedTuple):
    dtype: str | None
    dims: tuple[int | str, ...] | None  # a free dimension has its name, or ?

    @property
    def shape(self) -> Shape | None:
        known = self.dims is not None and str not in map(type, self.dims)
        return self.dims if known else None  # type: ignore[return-value]

    @property
    def bytes(self) -> int | None:
        shape, bits = self.shape, element_bits(self.dtype or "")
        return None if shape is None or bits is None else math.ceil(math.prod(shape) * bits / 8)


_UNKNOWN = Type(None, None)


def weight_types(graph: Graph) -> dict[str, Type]:
    return {name: Type(_DTYPES.get(tensor.data_type), tuple(tensor.dims)) for name, tensor in graph.weights.items()}


def infer_types(graph: Graph, recorded: Mapping[str, Type]) -> dict[str, Type]:
    proto = onnx.ModelProto()
    proto.CopyFrom(graph.proto)
    for body in with_bodies(proto.graph) if recorded else ():
        _declare(body, recorded)
    for data_propagation in (True, False):  # following values fails outright on some valid models
        try:
            proto = shape_inference.infer_shapes(proto, data_prop=data_propagation)
            break
        except (shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError):
            continue
    declared = (value for body in with_bodies(proto.graph) for value in (*body.input, *body.value_info, *body.output))
    types = {value.name: _type_of(value) for value in declared}
    for name, known in recorded.items():  # a provider may have run it in another type than the model's
        types[name] = Type(types.get(name, known).dtype or known.dtype, known.dims)
    return types | weight_types(graph)


def follow_values(graph: Graph, known: Mapping[str, Type]) -> dict[str, Type]:
    """Fill more gaps, slowly, by computing the small tensors that describe shapes. Inference seldom does that."""
    types = dict(known)
    opsets = {opset.domain: opset.version for opset in graph.proto.opset_import}
    values = {
        name: tensor for name, tensor in graph.weights.items() if not tensor.external_data and _is_small(types[name])
    }
    for node in graph.proto.graph.node:
        # Either step fails in its own way on an op or a value that it does not support, and the gap then stays.
        with contextlib.suppress(Exception):
            if any(name and types.get(name, _UNKNOWN).shape is None for name in node.output):
                schema = onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain)
                given = {name: _type_proto(types[name]) for name in node.input if name}
                data = {name: values[name] for name in given if name in values}
                for name, inferred in shape_inference.infer_node_outputs(schema, node, given, data).items():
                    if types.get(name, _UNKNOWN).shape is None:
                        types[name] = _type_of(onnx.ValueInfoProto(type=inferred))
            if all(_is_small(types[name]) for name in node.output):
                values |= _evaluate(node, opsets, types, values)
    return types


def _is_small(known: Type) -> bool:
    return known.shape is not None and math.prod(known.shape) <= MAX_FOLLOWED_VALUES


def _evaluate(
    node: onnx.NodeProto, opsets: dict[str, int], types: Mapping[str, Type], values: Mapping[str, TensorProto]
) -> dict[str, TensorProto]:
    from onnx.reference import ReferenceEvaluator  # slow to import

    if node.op_type == "Constant" and node.attribute[0].HasField("t"):
        return {node.output[0]: node.attribute[0].t}
    if node.op_type in ("Shape", "Size"):
        feed = {node.input[0]: np.broadcast_to(0, types[node.input[0]].shape)}  # type: ignore[arg-type]
    else:
        feed = {name: numpy_helper.to_array(values[name]) for name in node.input if name}
    inputs, outputs = ([helper.make_empty_tensor_value_info(name) for name in names] for names in (feed, node.output))
    results = ReferenceEvaluator(helper.make_graph([node], "node", inputs, outputs), opsets).run(None, feed)
    return {
        name: numpy_helper.from_array(np.asarray(value), name) for name, value in zip(node.output, results, strict=True)
    }


def _type_proto(known: Type) -> onnx.TypeProto:
    dims = None if known.dims is None else [None if dim == "?" else dim for dim in known.dims]
    return helper.make_tensor_type_proto(_NUMBERS[known.dtype or ""], dims)


def _declare(graph: onnx.GraphProto, recorded: Mapping[str, Type]) -> None:
    """Replace what the exporter declared, which may be symbolic or stale, by what was recorded."""
    exported = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}
    del graph.value_info[:]
    ports = {value.name: value for value in (*graph.input, *graph.output)}
    for value in graph.output:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")
    for name in [*ports, *(tensor for node in graph.node for tensor in node.output if tensor not in ports)]:
        if known := recorded.get(name):
            value = ports.get(name) or graph.value_info.add(name=name)
            number = value.type.tensor_type.elem_type or exported.get(name) or _NUMBERS.get(known.dtype or "", 0)
            value.type.CopyFrom(helper.make_tensor_type_proto(number, known.dims))


def _type_of(value: onnx.ValueInfoProto) -> Type:
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return Type(_DTYPES.get(tensor.elem_type), None)
    return Type(_DTYPES.get(tensor.elem_type), tuple([_dimension(dim) for dim in tensor.shape.dim]))


def _dimension(dim: onnx.TensorShapeProto.Dimension) -> int | str:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return "?" if dim.dim_param.startswith("unk__") else dim.dim_param or "?"
