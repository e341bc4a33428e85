"""Put one workload's shapes on the graphs, and count what each op computes and moves."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from qprof_jupyter.core.shapes import parse_tensors
from qprof_jupyter.graph.cost import bytes_moved, has_macs, node_macs, precision
from qprof_jupyter.graph.linking import Linked
from qprof_jupyter.graph.lowering import Lowering
from qprof_jupyter.graph.shapes import Type, follow_values, infer_types, weight_types
from qprof_jupyter.graph.structure import Graph, Node

_SHAPED_BY_VALUES = {"Reshape", "Expand", "Range", "ConstantOfShape", "NonZero"}


class Execution(NamedTuple):
    """What the trace says of one op in one workload."""

    inputs: list[Type]
    outputs: list[Type]
    times: float  # per inference
    activation_bytes: int | None
    output_bytes: int | None


class OpCost(NamedTuple):
    macs: int | None
    bytes: int | None
    weight_bytes: int | None
    precision: str | None


def executions(ops: pd.DataFrame, counts: Mapping[str, float]) -> dict[str, Execution]:
    columns = ["op", "input_shapes", "output_shapes", "activation_bytes", "output_bytes"]
    table = ops.reindex(columns=columns).astype(object)
    return {
        op: Execution(_types(inputs), _types(outputs), counts.get(op, 1), activation_bytes, output_bytes)
        for op, inputs, outputs, activation_bytes, output_bytes in table.where(table.notna(), None).itertuples(
            index=False
        )
    }


class Costing:
    def __init__(self, linked: Linked, ran: Mapping[str, Execution], inputs: Mapping[str, Type]) -> None:
        self._linked, self._ran = linked, ran
        model, optimized = linked.model, linked.optimized
        if optimized:
            self.optimized_types = weight_types(optimized) | self._recorded(optimized)
            recorded = {t: known for t, known in self.optimized_types.items() if self._is_activation(t)}
        else:
            recorded = self._recorded_at_cores(linked.lowering)
        self.types = infer_types(model, {**inputs, **recorded})
        self._once = self._count_once()
        if any(macs is None and has_macs(node.op_type) and not node.holder for node, macs in self._once.items()):
            self.types = follow_values(model, self.types)
            self._once = self._count_once()
        if not optimized:
            self.optimized_types = {**self.types, **linked.types}

    def node_macs(self, node: Node) -> int | None:
        """Per inference. With no trace, nothing says how often a body runs."""
        once, op = self._once[node], self._linked.lineage.owner.get(node)
        if once == 0:
            return 0
        if self._linked.flow.constant.issuperset(node.outputs) and op is None:
            return 0
        if op is None or op.label not in self._ran:
            return 0 if self._ran and self._linked.is_complete else None if node.holder else once
        return None if once is None else round(once * self._ran[op.label].times)

    def op_cost(self, op: Node) -> OpCost:
        lineage, execution = self._linked.lineage, self._ran[op.label]
        sources = lineage.sources.get(op, [])
        parts = [self.node_macs(node) for node in sources if lineage.owner[node] is op]
        macs = None if None in parts or not (sources or op in lineage.inserted) else sum(filter(None, parts))
        kind = precision(op.op_type, [known.dtype or "" for known in execution.inputs], op.attributes) if macs else None
        if op in self._linked.covering or execution.activation_bytes is None or execution.output_bytes is None:
            return OpCost(macs, None, None, kind)
        moved = bytes_moved(op.op_type, execution.activation_bytes, self._weight_bytes(op), execution.output_bytes)
        return OpCost(macs, round(moved[0] * execution.times), round(moved[1] * execution.times), kind)

    def _count_once(self) -> dict[Node, int | None]:
        shapes = {name: shape for name, known in self.types.items() if (shape := known.shape) is not None}
        return {node: node_macs(node, shapes) for node in self._linked.model.nodes}

    def _is_activation(self, tensor: str) -> bool:
        model = self._linked.model
        return tensor not in model.weights and (tensor in model.producers or tensor in model.consumers)

    def _weight_bytes(self, op: Node) -> int:
        """The trace leaves out weights that a kernel has packed for itself, so the graph has to say."""
        constant = self._linked.constants
        return sum(
            self.optimized_types[t].bytes or 0 for t in set(op.inputs) if t in constant and t in self.optimized_types
        )

    def _recorded(self, optimized: Graph) -> dict[str, Type]:
        types: dict[str, Type] = {}
        for op in self._linked.ops:
            if execution := self._ran.get(op.label):
                types |= _zip_whole(filter(None, op.outputs), execution.outputs)
                if any(tensor and tensor not in types and tensor not in optimized.weights for tensor in op.inputs):
                    for tensor, known in _align_inputs(op.inputs, execution.inputs, optimized.weights).items():
                        types.setdefault(tensor, known)
        return types

    def _recorded_at_cores(self, lowering: Lowering | None) -> dict[str, Type]:
        """A bare op may have run in another layout than its node. Only these tensors are sure to be spared."""
        types: dict[str, Type] = {}
        flow, inputs = self._linked.flow, set(self._linked.model.inputs)
        lowered = {op for graph in lowering.partitions.values() for op in graph.nodes} if lowering else set()
        for op, (core, *_) in self._linked.lineage.sources.items():
            if op in lowered or not (execution := self._ran.get(op.label)):
                continue
            read = _align_inputs(core.inputs, execution.inputs, flow.constant)
            written = _zip_whole(filter(None, core.outputs), execution.outputs)
            is_plain = (op.name, op.op_type) == (core.name, core.op_type)
            if (is_plain and has_macs(op.op_type)) or op.op_type == "FusedConv":
                types |= read | written
            elif is_plain:
                types |= {tensor: known for tensor, known in read.items() if tensor in inputs}
                types |= written if op.op_type in _SHAPED_BY_VALUES else {}
            elif op.op_type == "Conv" and core.inputs[0] in inputs and execution.inputs:
                image = execution.inputs[0]
                if image.dims and image.dims[1] in (1, 2, 3):  # too few channels to have been padded to a block
                    types.setdefault(core.inputs[0], image)
        return {tensor: known for tensor, known in types.items() if tensor not in flow.constant}


def _types(text: str | None) -> list[Type]:
    return [Type(*tensor) for tensor in parse_tensors(text or "")]


def _zip_whole(names: Iterable[str], types: Sequence[Type]) -> dict[str, Type]:
    """A trace skips values that are not tensors, and then positions mean nothing."""
    names = list(names)
    return dict(zip(names, types, strict=True)) if len(names) == len(types) else {}


def _align_inputs(names: Sequence[str], types: Sequence[Type], constant: Container[str]) -> dict[str, Type]:
    """Packed weights are missing from a trace. Whatever comes before the first weight is in place regardless."""
    present = [name for name in names if name]
    variable = [name for name in present if name not in constant]
    leading = variable if present[: len(variable)] == variable and len(types) >= len(variable) else []
    return _zip_whole(present, types) or dict(zip(leading, types, strict=False))
