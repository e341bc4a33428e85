"""A model as one flat list of nodes: subgraphs unfolded, functions inlined, every node and tensor named uniquely."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import onnx
from onnx import AttributeProto, inliner

from qprof_jupyter.core.collector import collector_paused
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.labels import NestedLabels
from qprof_jupyter.graph.weightless import ModelData, read_weightless

MAX_ATTRIBUTE_ITEMS = 64
MAX_ATTRIBUTE_TEXT = 80  # longer text is a compiled blob or a path, and neither may be stored


@dataclass(slots=True, eq=False)
class Node:
    name: str  # as in the file; may be empty or repeated
    op_type: str
    inputs: list[str] = field(default_factory=list)  # "" stands for an absent optional one
    outputs: list[str] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    domain: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    label: str = ""  # unique in its graph
    holder: "Node | None" = None  # the If, Loop or Scan whose body this is in
    body: str = ""  # the attribute of `holder` that holds it
    captured: list[str] = field(default_factory=list)  # outer tensors that its bodies read


@dataclass(eq=False)
class Graph:
    nodes: list[Node]  # in running order, a body after its holder
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    weights: dict[str, onnx.TensorProto] = field(default_factory=dict)  # initializers; large ones have no data
    proto: onnx.ModelProto = field(default_factory=onnx.ModelProto)  # with the same tensor names

    @cached_property
    def producers(self) -> dict[str, Node]:
        return {tensor: node for node in self.nodes for tensor in node.outputs if tensor}

    @cached_property
    def consumers(self) -> dict[str, list[Node]]:
        consumers: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for tensor in dict.fromkeys(node.inputs):
                consumers[tensor].append(node)
        return {tensor: nodes for tensor, nodes in consumers.items() if tensor}


@collector_paused()
def read_graph(model: ModelData) -> Graph:
    return graph_of(read_weightless(model))


def graph_of(proto: onnx.ModelProto) -> Graph:
    """`proto` is changed, and belongs to the result."""
    if proto.functions:
        proto = _inline_functions(proto)
    weights: dict[str, onnx.TensorProto] = {}
    nodes = list(_unfold(proto.graph, None, "", {}, weights))
    _label(nodes)
    inputs = [value.name for value in proto.graph.input if value.name not in weights]
    return Graph(nodes, inputs, [value.name for value in proto.graph.output], weights, proto)


def _unfold(
    graph: onnx.GraphProto,
    holder: Node | None,
    body: str,
    renamed: dict[str, str],
    weights: dict[str, onnx.TensorProto],
) -> Iterator[Node]:
    if holder:
        renamed = renamed | _qualify_tensors(graph, f"{next(iter(holder.outputs), holder.name)}/{body}/", renamed)
    weights.update((tensor.name, tensor) for tensor in graph.initializer)
    bodies: dict[Node, list[Node]] = {}
    for proto in graph.node:
        node = Node(
            proto.name, proto.op_type, proto.input[:], proto.output[:], {}, proto.domain, holder=holder, body=body
        )
        node.metadata = {entry.key: entry.value for entry in proto.metadata_props}
        _require_text(node.name, node.op_type, node.domain, *node.inputs, *node.outputs, *node.metadata.values())
        bodies[node] = []
        for attribute in proto.attribute:
            if attribute.type == AttributeProto.GRAPH:
                bodies[node] += _unfold(attribute.g, node, attribute.name, renamed, weights)
            else:
                node.attributes[attribute.name] = _attribute_value(attribute)
        if bodies[node]:
            local = f"{next(iter(node.outputs), node.name)}/"
            read = dict.fromkeys(tensor for inner in bodies[node] for tensor in inner.inputs)
            made = {tensor for inner in bodies[node] for tensor in inner.outputs}
            node.captured = [t for t in read if t and t not in made and not t.startswith(local)]
    for node in in_running_order(list(bodies)):
        yield node
        yield from bodies[node]


def _require_text(*names: str | bytes) -> None:
    """The protobuf library hands over bytes where a string is not UTF-8."""
    if bytes in map(type, names):
        raise ProfileError("The model is corrupt: a name in it is not UTF-8 text. Export or download it again.")


def _qualify_tensors(graph: onnx.GraphProto, prefix: str, outer: dict[str, str]) -> dict[str, str]:
    """Sibling bodies may reuse a name. The prefix does not depend on node order, so it survives optimisation."""
    defined = [value.name for value in graph.input] + [tensor.name for tensor in graph.initializer]
    defined += [name for node in graph.node for name in node.output]
    _require_text(*defined, *(value.name for value in (*graph.output, *graph.value_info)))
    _require_text(*(name for node in graph.node for name in node.input))
    own = {name: prefix + name for name in defined if name}
    names = outer | own
    named: Any
    for named in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
        named.name = names.get(named.name, named.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return own


def in_running_order(nodes: list[Node]) -> list[Node]:
    """The standard asks for sorted nodes, but the runtime accepts any order, and so some tools write one."""
    made_at = {tensor: at for at, node in enumerate(nodes) for tensor in node.outputs if tensor}
    needs = [{made_at[t] for t in (*node.inputs, *node.captured) if t in made_at} for node in nodes]
    if all(max(needed, default=-1) < at for at, needed in enumerate(needs)):
        return nodes
    needed_by = defaultdict(list)
    for at, needed in enumerate(needs):
        for earlier in needed:
            needed_by[earlier].append(at)
    ready, ordered = [at for at, needed in enumerate(needs) if not needed], []
    while ready:
        at = heapq.heappop(ready)
        ordered.append(nodes[at])
        for later in needed_by[at]:
            needs[later].remove(at)
            if not needs[later]:
                heapq.heappush(ready, later)
    if len(ordered) < len(nodes):
        raise ProfileError("The model's graph has a cycle, so it cannot run. Export it again.")
    return ordered


def _label(nodes: list[Node]) -> None:
    labels = NestedLabels([(node.name, node.holder) for node in nodes if node.name])
    for position, node in enumerate(nodes):
        if node.name:
            node.label = labels.claim(node.name, node.holder.label if node.holder else None)
        else:
            node.label = labels.stand_in(f"{node.op_type}_{position}")


def _attribute_value(attribute: AttributeProto) -> Any:
    """A JSON value, and never a weight, nor the words and categories that a model took from its training data."""
    match attribute.type:
        case AttributeProto.INT:
            return attribute.i
        case AttributeProto.FLOAT:
            return float(f"{attribute.f:.7g}")
        case AttributeProto.STRING:
            return _short_text(attribute.s)
        case AttributeProto.INTS if len(attribute.ints) <= MAX_ATTRIBUTE_ITEMS:
            return attribute.ints[:]
        case AttributeProto.STRINGS if (
            attribute.name == "activations" and len(attribute.strings) <= MAX_ATTRIBUTE_ITEMS
        ):
            return list(map(_short_text, attribute.strings))
    return "…"


def _short_text(text: bytes) -> str:
    return "…" if len(text) > MAX_ATTRIBUTE_TEXT or b"/" in text or b"\\" in text else text.decode(errors="replace")


def _inline_functions(proto: onnx.ModelProto) -> onnx.ModelProto:
    """The runtime runs a function's body, not the call. Each inlined node is named under its caller."""
    functions = {(function.domain, function.name) for function in proto.functions}
    calls = [node for node in proto.graph.node if (node.domain, node.op_type) in functions]
    outer = {tensor for node in proto.graph.node for tensor in node.output}
    try:
        inlined = inliner.inline_local_functions(proto, convert_version=False)
    except (RuntimeError, onnx.checker.ValidationError):  # the calls stay, as ops of an unknown type
        return proto
    producers = {tensor: node for node in inlined.graph.node for tensor in node.output if tensor}
    for call in calls:
        pending = list(call.output)
        while pending:
            if node := producers.get(pending.pop()):
                for tensor in node.output:
                    producers.pop(tensor, None)
                node.name = f"{call.name or call.op_type}/{node.name or node.op_type}"
                if not node.metadata_props:
                    node.metadata_props.extend(call.metadata_props)
                pending += [tensor for tensor in node.input if tensor not in outer]
    return inlined
