"""What an optimiser can know about a model's tensors before it runs."""

from collections.abc import Hashable

from qprof_jupyter.graph.structure import Graph, Node

_RANDOM = {"RandomNormal", "RandomUniform", "RandomNormalLike", "RandomUniformLike", "Bernoulli", "Multinomial"}
_SMALL_CONSTANT_BYTES = 64


class Flow:
    def __init__(self, graph: Graph) -> None:
        self.constant = set(graph.weights) | {""}  # the same on every run
        self.from_shapes: set[str] = set()  # depends on shapes only, so it may be folded or bypassed
        self._canonical: dict[str, str] = {}
        first_with: dict[Hashable, str] = {}
        for name, tensor in graph.weights.items():
            if 0 < len(tensor.raw_data) <= _SMALL_CONSTANT_BYTES:
                self._canonical[name] = first_with.setdefault((tensor.raw_data, *tensor.dims), name)
        values = _constant_values(graph)
        for node in graph.nodes:
            reads = [*node.inputs, *node.captured]
            if node.op_type in _RANDOM:
                continue
            if self.constant.issuperset(reads):
                self.constant.update(node.outputs)
            elif node.op_type in ("Shape", "Size") or all(t in self.constant or t in self.from_shapes for t in reads):
                self.from_shapes.update(node.outputs)
            if not node.captured:
                work = self._work(node, values)
                for position, output in enumerate(node.outputs):
                    self._canonical[output] = first_with.setdefault((work, position), output)

    def canonical(self, tensor: str) -> str:
        """The first tensor that is computed the same way. The runtime keeps only one of them."""
        return self._canonical.get(tensor, tensor)

    def _work(self, node: Node, values: dict[str, bytes]) -> Hashable:
        if node.op_type == "Constant":
            return values.get(node.outputs[0], node)
        attributes = repr(node.attributes) if node.attributes else ""
        if "…" in attributes:  # left out when the model was read, so it cannot be compared
            return node
        return (node.op_type, node.holder, node.body, attributes, *map(self.canonical, node.inputs))


def _constant_values(graph: Graph) -> dict[str, bytes]:
    values = {}
    for node in graph.proto.graph.node:
        if node.op_type == "Constant" and node.attribute:
            tensor = node.attribute[0].t
            if 0 < len(tensor.raw_data) <= _SMALL_CONSTANT_BYTES:
                values[node.output[0]] = tensor.raw_data + bytes(f"{tensor.data_type}{tensor.dims}", "ascii")
    return values
