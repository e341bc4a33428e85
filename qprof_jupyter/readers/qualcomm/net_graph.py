"""A graph in the JSON form that Qualcomm's converter and the QNN provider write."""

from typing import Any

import msgspec
import onnx

from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node, in_running_order

_INPUT, _OUTPUT, _STATIC = 0, 1, 4  # Qnn_TensorType_t
# Qnn_DataType_t is a kind in the high byte, and the bits written in hexadecimal digits: 0x0216 is a 16-bit float.
_KINDS = {0: "int", 1: "uint", 2: "float", 3: "int", 4: "uint"}
_SPECIAL = {0x0232: "float", 0x0264: "double", 0x0508: "bool"}
MAX_ATTRIBUTE_ITEMS = 16


class _Tensor(msgspec.Struct):
    dims: list[int] = []
    data_type: int = -1
    type: int = -1
    data: Any = None


class _Node(msgspec.Struct):
    type: str
    input_names: list[str] = []
    output_names: list[str] = []
    scalar_params: dict[str, dict[str, Any]] = {}
    tensor_params: dict[str, dict[str, _Tensor]] = {}


class _Graph(msgspec.Struct):
    nodes: dict[str, _Node]
    tensors: dict[str, _Tensor] = {}


class _File(msgspec.Struct):
    graph: _Graph


def read_net_graph(content: bytes) -> tuple[Graph, dict[str, Type]]:
    """The graph and its tensors' types. Raises `msgspec.DecodeError` for anything else."""
    net = msgspec.json.decode(content, type=_File).graph
    nodes = [
        Node(name, node.type, node.input_names, node.output_names, _attributes(node), label=name)
        for name, node in net.nodes.items()
    ]
    types = {
        name: Type(_dtype(tensor.data_type), tuple(dim if dim >= 0 else "?" for dim in tensor.dims))
        for name, tensor in net.tensors.items()
    }
    inputs, outputs, static = (
        [n for n, t in net.tensors.items() if t.type == kind] for kind in (_INPUT, _OUTPUT, _STATIC)
    )
    return Graph(in_running_order(nodes), inputs, outputs, dict.fromkeys(static, onnx.TensorProto())), types


def _dtype(code: int) -> str | None:
    kind = _KINDS.get(code >> 8)
    return _SPECIAL.get(code) or (kind and f"{kind}{code & 0xFF:x}")


def _attributes(node: _Node) -> dict[str, Any]:
    """Each parameter is wrapped in a dict with one entry."""
    scalars = {name: value for name, wrapped in node.scalar_params.items() for value in wrapped.values()}
    tensors = {name: tensor for name, wrapped in node.tensor_params.items() for tensor in wrapped.values()}
    small = {
        name: t.data for name, t in tensors.items() if isinstance(t.data, list) and len(t.data) <= MAX_ATTRIBUTE_ITEMS
    }
    return scalars | small
