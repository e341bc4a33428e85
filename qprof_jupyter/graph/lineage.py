"""Trace each executed op back to the nodes of the user's model that it computes.

Ops are taken in running order. Each tensor that an op writes gets a *meaning*: the tensor of the model that holds the
same values, whatever its layout or quantization. An op's *core* is the node that it stands for, found from the tensors
that it writes or, where the runtime renamed those, among the readers of its input's meaning. The op then takes the
unclaimed nodes around its core that its type can absorb. Names only choose between nodes that the data flow allows,
unless the ops come from a bare trace, which has no data flow.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from qprof_jupyter.graph import fusions
from qprof_jupyter.graph.cost import has_macs
from qprof_jupyter.graph.flow import Flow
from qprof_jupyter.graph.fusions import ACTIVATIONS, CONTROL, CONVERSIONS, NO_WORK, TRANSPARENT
from qprof_jupyter.graph.hints import Hints
from qprof_jupyter.graph.structure import Graph, Node

MAX_REGION = 128  # nodes looked at for one op, which keeps the whole linear


@dataclass
class Lineage:
    sources: dict[Node, list[Node]] = field(default_factory=dict)  # by op; its core comes first
    owner: dict[Node, Node] = field(default_factory=dict)  # by node: the first op that computes it
    inserted: set[Node] = field(default_factory=set)

    def claim(self, op: Node, node: Node) -> None:
        sources = self.sources.setdefault(op, [])
        if node not in sources:
            sources.append(node)
        self.owner.setdefault(node, op)


def trace_lineage(model: Graph, flow: Flow, ops: Sequence[Node], lineage: Lineage | None = None) -> Lineage:
    """`ops` are the optimized graph's nodes or, with no inputs and outputs, a trace's. An empty type is unknown.

    `lineage` holds what is known already, and is added to.
    """
    tracer = _Tracer(model, flow, lineage or Lineage())
    for op in ops:
        tracer.reserve(op)
    for op in ops:
        tracer.trace(op)
    tracer.settle(ops)
    return tracer.lineage


class _Tracer:
    def __init__(self, model: Graph, flow: Flow, lineage: Lineage) -> None:
        self.lineage = lineage
        self._model, self._flow, self._hints = model, flow, Hints(model)
        self._owner = self.lineage.owner
        self._reserved: dict[Node, Node] = {}  # the core of each op that kept a node's name or output
        self._meaning: dict[str, str] = {}
        self._computed: set[str] = set(model.inputs)  # canonical tensors that some op has written so far
        self._computed.update(flow.canonical(tensor) for node in lineage.owner for tensor in node.outputs)
        self._open_ended: dict[Any, int] = {}  # ops whose last node is a guess, numbered in running order
        self._position = {node: position for position, node in enumerate(model.nodes)}
        self._latest: list[str] = list(model.inputs)
        self._alike: dict[str, list[str]] = {}
        for tensor in model.producers:
            self._alike.setdefault(flow.canonical(tensor), []).append(tensor)

    def reserve(self, op: Node) -> None:
        """Nodes that plainly survived are claimed first, so that no neighbour takes them."""
        written = [self._model.producers[tensor] for tensor in op.outputs if tensor in self._model.producers]
        named = self._hints.exact(op.name) or ([] if op.outputs else self._hints.numbered(op.name))
        if len(named) > 1 or op.holder:
            named = [node for node in named if self._in_same_body(op, node)]
        same_type = [node for node in written if node.op_type == op.op_type]
        if op.op_type in CONVERSIONS and op.attributes:  # a new one may have been given a dropped one's name
            named = [node for node in named if node.op_type != "Transpose" or node.attributes == op.attributes]
        for node in (*named, *same_type):
            if node not in self._owner and self._fits(op, node):
                self._reserved[op] = node
                self.lineage.claim(op, node)
                return

    def trace(self, op: Node) -> None:
        reads = [self._meaning.get(tensor, tensor) for tensor in op.inputs]
        ends = [tensor for tensor in op.outputs if self._is_result(op, tensor)]
        named_end = self._hints.tensor(op.name)
        starts = ends or ([named_end] if named_end else [])
        core = self._reserved.get(op) or self._core_before(op, starts, reads) or self._core_after(op, reads, starts)
        if core is None and starts and op.op_type not in CONVERSIONS:
            last = self._model.producers[starts[0]]
            core = None if last in self._owner else last
        if core is None:
            self._pass_through(op, reads, ends)
            return
        self.lineage.claim(op, core)
        if not ends:
            if op.outputs or op not in self._reserved or core.op_type != op.op_type or has_macs(op.op_type):
                self._open_ended[op] = len(self._open_ended)
            starts = self._extend(op, self._model.producers[named_end] if named_end else core, core)
        self._claim_upstream(op, core, [*starts, *core.outputs], reads)
        self._meaning.update(zip(op.outputs, op.outputs if ends == op.outputs else ends or starts, strict=False))
        self._latest = [*starts, *core.outputs]
        self._computed.update(map(self._flow.canonical, self._latest))

    def settle(self, ops: Sequence[Node]) -> None:
        """Give the model's last nodes to the op that ends there, and a decomposed node to all of its pieces."""
        self._credit_upstream(self._unclaimed_before(self._model.outputs, set()))
        reader = {tensor: op for op in ops for tensor in op.inputs}
        for op in reversed(ops):
            whole = next((reader[tensor] for tensor in op.outputs if tensor in reader), None)
            if op not in self.lineage.sources and op not in self.lineage.inserted and whole in self.lineage.sources:
                core = self.lineage.sources[whole][0]
                if not self._fits(whole, core) or "_inlfunc_" in op.name + op.outputs[0]:
                    self.lineage.claim(op, core)

    def _fits(self, op: Node, node: Node) -> bool:
        return not op.op_type or node.op_type in fusions.cores(op.op_type)

    def _in_same_body(self, op: Node, node: Node) -> bool:
        if op.holder is None or node.holder is None:
            return op.holder is node.holder
        return self._reserved.get(op.holder) is node.holder and op.body in ("", node.body)

    def _is_result(self, op: Node, tensor: str) -> bool:
        """An If with a constant condition is replaced by a branch, whose last op then writes the If's output."""
        producer = self._model.producers.get(tensor)
        return producer is not None and (producer.op_type not in CONTROL or producer.op_type == op.op_type)

    def _core_before(self, op: Node, ends: list[str], reads: list[str]) -> Node | None:
        region = self._unclaimed_before(ends, set(reads))
        if op.op_type in CONVERSIONS:
            region = [node for node in region[:3] if all(other.op_type in TRANSPARENT for other in region[:3])]
        return next((node for node in region if self._fits(op, node)), None)

    def _core_after(self, op: Node, reads: list[str], ends: list[str]) -> Node | None:
        hinted = [node for node in self._hints.stems(op.name) if node not in self._owner] if op.name else []
        if not op.outputs:  # a bare trace: names, or else whatever follows the op that ran last
            fitting = [node for node in hinted if self._fits(op, node)]
            if op.op_type in CONVERSIONS or not op.op_type:
                return next(iter(fitting), None) if not op.op_type or "Linear" in op.op_type else None
            if fitting:
                return fitting[0]
            starts = [tensor for node in hinted[:1] for tensor in node.inputs] or self._latest
            found = (node for node in self._unclaimed_after(op, starts) if self._fits(op, node))
            return next(found, next(iter(hinted), None) if fusions.spans_arithmetic(op.op_type) else None)
        if ends and op.op_type in CONVERSIONS:
            return None
        data = [tensor for tensor in reads if tensor not in self._flow.constant] or reads
        allowed = [node for node in self._unclaimed_after(op, data[:2]) if self._fits(op, node)]
        if op.op_type in CONVERSIONS and "Linear" not in op.op_type:
            allowed = [node for node in allowed if op.attributes in ({}, node.attributes) and node.inputs[0] in data]
        if not allowed and op.op_type not in CONVERSIONS and not ends:
            allowed = [node for node in hinted if self._fits(op, node)]
        return max(allowed, key=lambda node: self._likeness(op, node, reads, hinted), default=None)

    def _likeness(self, op: Node, node: Node, reads: list[str], hinted: list[Node]) -> tuple[bool, int, int]:
        near = {tensor for read in node.inputs for tensor in (read, *self._inputs_of(read))}
        same_attributes = sum(op.attributes.get(key) == value for key, value in node.attributes.items())
        named = node in hinted or bool(node.name and op.name.endswith(node.name))
        return named, len(near.intersection(reads)), same_attributes

    def _inputs_of(self, tensor: str) -> list[str]:
        producer = self._model.producers.get(tensor)
        return producer.inputs if producer and producer.op_type in TRANSPARENT else []

    def _unclaimed_after(self, op: Node, tensors: Iterable[str]) -> Iterator[Node]:
        """Readers of `tensors`, nearest first, and the readers behind those that may have vanished."""
        crosses_anything = fusions.spans_arithmetic(op.op_type)
        absorbed = TRANSPARENT | fusions.absorbs_before(op.op_type) | {"Relu", "Clip"}
        pending = deque(alike for t in tensors for alike in self._alike.get(self._flow.canonical(t), [t]))
        seen: set[Node] = set()
        while pending and len(seen) < MAX_REGION:
            for node in self._model.consumers.get(pending.popleft(), ()):
                if node in seen or (node in self._owner and node.op_type not in CONVERSIONS):
                    continue
                seen.add(node)
                if node not in self._owner:
                    yield node
                if node.op_type in absorbed or (crosses_anything and node.op_type != "Shape"):
                    pending.extend(node.outputs)

    def _unclaimed_before(self, tensors: Iterable[str], given: set[str]) -> list[Node]:
        """The nodes that `tensors` still need, nearest first, short of those that the runtime folds or shares."""
        flow, region = self._flow, dict[Node, None]()
        pending = deque((tensor, True) for tensor in tensors)
        while pending and len(region) < MAX_REGION:
            tensor, is_end = pending.popleft()
            node = self._model.producers.get(tensor)
            if node is None or node in region or node in self._owner or tensor in given:
                continue
            foldable = tensor in flow.from_shapes or (tensor in flow.constant and node.op_type != "DequantizeLinear")
            if is_end or not (foldable or flow.canonical(tensor) in self._computed):
                region[node] = None
                pending.extend((read, False) for read in node.inputs)
        return list(region)

    def _extend(self, op: Node, last: Node, core: Node) -> list[str]:
        """Follow the model past the core, through what the op is known to have swallowed, to the op's real output."""
        steps = fusions.followers(op.op_type)
        if not steps and "DequantizeLinear" in {n.op_type for n in map(self._model.producers.get, core.inputs) if n}:
            is_quantized = self._model.producers.get(core.inputs[0]) not in self._owner  # nothing dequantized for it
            steps = fusions.followers("QLinear") if is_quantized and op.op_type != "QuantizeLinear" else ()
        for types in steps if last.op_type not in ACTIVATIONS else ():
            readers = [n for n in self._model.consumers.get(last.outputs[0], ()) if n.op_type not in ("Shape", "Size")]
            if len(readers) == 1 and readers[0].op_type in types and self._swallowed(op, readers[0], last):
                last = readers[0]
        return list(last.outputs)

    def _swallowed(self, op: Node, node: Node, last: Node) -> bool:
        if node in self._owner:
            return False
        others = [tensor for tensor in node.inputs if tensor not in last.outputs and tensor not in self._flow.constant]
        if op.op_type in ("Conv", "FusedConv") and op.outputs:
            return "activation" in op.attributes if node.op_type in ACTIVATIONS else not others or len(op.inputs) == 4
        if node.op_type == "Add":  # a residual joins whichever of its two producers runs later
            return all(self._flow.canonical(tensor) in self._computed for tensor in others)
        return True

    def _claim_upstream(self, op: Node, core: Node, ends: list[str], reads: list[str]) -> None:
        """Take what the op can absorb ahead of its core, then what lies between the core and its outputs."""
        given = set(reads)
        whole = fusions.spans_arithmetic(op.op_type) and (core.op_type != op.op_type or bool(op.outputs))
        absorbed = fusions.absorbs_before(op.op_type) | NO_WORK
        needed, left = set(core.inputs), []
        for node in self._unclaimed_before(filter(self._is_needed, core.inputs), given):
            if not needed.isdisjoint(node.outputs) and (whole or node.op_type in absorbed):
                needed.update(node.inputs)
                self._take(op, node)
            else:
                left.append(node)
        self._credit_upstream(left)
        for node in self._unclaimed_before(ends, given):
            self._take(op, node)
        if op.op_type == "Split" != core.op_type:  # several slices of one tensor, cut in one go
            for node in self._model.consumers[core.inputs[0]]:
                if node.op_type == core.op_type and node not in self._owner:
                    self._take(op, node)
        for tensor in sorted(needed - given):  # a dequantization that several ops each repeat
            shared = self._model.producers.get(tensor)
            if shared and shared.op_type == "DequantizeLinear" and shared.inputs[0] in given:
                self.lineage.claim(op, shared)

    def _is_needed(self, tensor: str) -> bool:
        producer = self._model.producers.get(tensor)
        if producer and producer.op_type == "DequantizeLinear":
            return True
        flow = self._flow
        return not (tensor in flow.constant or tensor in flow.from_shapes or flow.canonical(tensor) in self._computed)

    def _take(self, op: Node, node: Node) -> None:
        cancelled = node.op_type == "Transpose" and not has_macs(op.op_type)
        if node.op_type not in NO_WORK and node.op_type not in CONTROL and not cancelled:
            self.lineage.claim(op, node)

    def _credit_upstream(self, nodes: list[Node]) -> None:
        """Arithmetic that lies between two ops was the tail of the earlier one, if that one's end was a guess."""
        credited: dict[Node, Node] = {}
        for node in sorted(nodes, key=self._position.__getitem__):
            producers = [self._model.producers[tensor] for tensor in node.inputs if tensor in self._model.producers]
            earlier = [credited.get(producer) or self._owner.get(producer) for producer in producers]
            op = max((op for op in earlier if op in self._open_ended), key=self._open_ended.__getitem__, default=None)
            if op and (not has_macs(node.op_type) or op.op_type.endswith("Attention")):
                credited[node] = op
                if node.op_type == "QuantizeLinear" or node.op_type not in TRANSPARENT:
                    self._take(op, node)

    def _pass_through(self, op: Node, reads: list[str], ends: list[str]) -> None:
        """An op with no core computes no node. If it only converts, it was inserted; otherwise we failed."""
        restores = bool(ends) and ends == reads[:1]  # it undoes what a moved Transpose did to a node's result
        if op.op_type in CONVERSIONS or restores:
            output, name = (text.partition("/duplicated")[0] for text in (next(iter(op.outputs), ""), op.name))
            shared = self._model.producers.get(output) or next(iter(self._hints.exact(name)), None)
            if shared and shared.op_type == op.op_type == "DequantizeLinear":
                self.lineage.claim(op, shared)
                ends = shared.outputs
            else:
                self.lineage.inserted.add(op)
            self._credit_upstream(self._unclaimed_before(ends, set(reads)))
        known = [tensor for tensor in op.outputs if tensor in self._model.producers]
        self._meaning.update(zip(op.outputs, ends or known or reads[:1], strict=False))
        self._computed.update(map(self._flow.canonical, ends))
