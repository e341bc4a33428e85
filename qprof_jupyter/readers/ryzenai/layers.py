"""The compiled layers: their list, their graph, and the nodes that each computes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.ryzenai.nodes import CPU, NPU, QDQ, Node, consumers, in_running_order, producers
from qprof_jupyter.readers.ryzenai.timers import LAYER_MASK
from qprof_jupyter.readers.source import Source

_COPIES = ("upload", "download")
# What the compiler folds into the layer before, unless it gives the node a layer of its own.
_FOLLOWERS = {*QDQ, "Relu", "LeakyRelu", "PRelu", "Clip", "HardSigmoid", "HardSwish", "Sigmoid", "Mul", "Add"}


@dataclass(eq=False)
class Layer:
    name: str
    op_type: str | None = None
    id: int | None = None
    subgraph: int | None = None
    sources: list[str] = field(default_factory=list)
    inserted: bool | None = None

    @property
    def tensor(self) -> str:
        """`x` for `subgraph_(x/duplicated_vaip_3)_upload_0`."""
        inner = self.name.partition("(")[2].partition(")")[0]
        return re.sub(r"_vaip_\d+$", "", inner).partition("/duplicated")[0]


class _Entry(msgspec.Struct):
    id: int
    name: str
    type: str
    start: bool
    op_type: str | None = None


class _LayerList(msgspec.Struct):
    events: list[_Entry]


class _Port(msgspec.Struct):
    id: str
    name: str
    direction: str


class _Operator(msgspec.Struct):
    name: str
    operator_type: str | None = None
    ports: list[_Port] = []


class _Block(msgspec.Struct):
    operators: list[_Operator] = []


class _Connection(msgspec.Struct):
    from_port_id: str
    to_port_id: str


class _Graph(_Block):
    blocks: list[_Block] = []
    connections: list[_Connection] = []


class _Fused(msgspec.Struct):
    flexml_graph_metadata: _Graph


def read_layers(source: Source) -> list[Layer]:
    """A list, because the layers that are never timed share one id."""
    entries = [entry for entry in read_json(source, _LayerList).events if entry.type == "layer" and entry.start]
    if not entries:
        raise ProfileError(f"{source.path.name} lists no layers, so nothing ran on the NPU. Open the placement report.")
    return list({entry.name: Layer(entry.name, entry.op_type, entry.id & LAYER_MASK) for entry in entries}.values())


def read_fused(source: Source) -> list[Node]:
    graph = read_json(source, _Fused).flexml_graph_metadata
    placed = [(operator, NPU) for block in graph.blocks for operator in block.operators]
    placed += [(operator, CPU) for operator in graph.operators]
    if not placed:
        raise ProfileError(f"{source.path.name} lists no operators. Compile with ai_analyzer_visualization on.")
    names = {port.id: port.name for operator, _ in placed for port in operator.ports}
    fed = {link.to_port_id: names.get(link.from_port_id) for link in graph.connections}
    steps = []
    for operator, device in placed:
        inputs = [fed.get(port.id) or port.name for port in operator.ports if port.direction == "in"]
        outputs = [port.name for port in operator.ports if port.direction == "out"]
        inputs = [tensor for tensor in inputs if tensor not in outputs]
        steps.append(Node(operator.name, operator.operator_type, device, inputs, outputs, operator.name))
    return in_running_order(steps, source.path.name)


def layers_of(fused: Sequence[Node]) -> list[Layer]:
    return [Layer(step.node, step.op_type) for step in fused if step.device == NPU]


def trace_layers(layers: Sequence[Layer], nodes: Sequence[Node], varying: Collection[str]) -> None:
    """Fill the layers' sources, and the nodes' op and fate. Several layers may compute parts of one node."""
    writer, readers = producers(nodes), consumers(nodes)
    owner: dict[Node, Layer] = {}
    cores: dict[Layer, Node] = {}
    for layer in layers:
        core = _core(layer.tensor, writer, readers, varying)
        relays = layer.op_type == "transpose-fix" and (core is None or core.op_type != "Transpose")
        layer.inserted = layer.op_type in _COPIES or (relays and layer.tensor in writer)
        if core and not layer.inserted:
            cores[layer] = core
            owner.setdefault(core, layer)
    free = [node for node in nodes if node not in owner and node.device != CPU and node.op_type in _FOLLOWERS]
    for node in free:
        before = {owner.get(writer[name]) if name in writer else None for name in node.inputs if name in varying}
        if len(before) == 1 and (only := before.pop()):
            owner[node] = only
    for node in reversed(free):
        if node not in owner and node.op_type in QDQ and node.outputs:
            after = [owner[reader] for reader in readers.get(node.outputs[0], ()) if reader in owner]
            owner.update(dict.fromkeys([node], after[0]) if after else {})
    sizes = Counter(owner.values())
    for node in filter(owner.__contains__, nodes):
        layer = owner[node]
        layer.sources.append(node.node)
        node.op, node.fate = layer.name, "kept" if sizes[layer] == 1 else "fused"
        node.subgraph = node.subgraph if layer.subgraph is None else layer.subgraph
    for layer, core in cores.items():
        layer.sources = [core.node, *(source for source in layer.sources if source != core.node)]


def _core(
    tensor: str, writer: dict[str, Node], readers: dict[str, list[Node]], varying: Collection[str]
) -> Node | None:
    """A layer may be named after its requantized result, or after one of its weights."""
    node = writer.get(tensor)
    while node and node.inputs and node.outputs and node.op_type in QDQ:
        node = writer.get(node.inputs[0]) if tensor in varying else next(iter(readers.get(node.outputs[0], ())), None)
    return node if node and node.device != CPU else None
