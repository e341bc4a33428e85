"""Trace the ops of an accelerator's own graphs, and the CPU's between them, back to the model.

There are two steps, with the graph that the runtime offered to the accelerator in the middle. It is still ONNX, so the
usual lineage leads from it to the model; and the accelerator keeps its tensors' names, so data flow leads to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qprof_jupyter.core.families import family_of
from qprof_jupyter.graph.executed import connect
from qprof_jupyter.graph.flow import Flow
from qprof_jupyter.graph.fusions import TRANSPARENT
from qprof_jupyter.graph.lineage import Lineage, trace_lineage
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node


@dataclass(frozen=True)
class Lowering:
    offered: Graph
    partitions: Mapping[str, Graph]  # by the partition's op
    types: Mapping[str, Type]


def trace_lowered(model: Graph, flow: Flow, lowering: Lowering, cpu_ops: Sequence[Node]) -> Lineage:
    """The partitions' nodes are ops too. `cpu_ops` are bare, and get their edges here."""
    offered = lowering.offered
    to_offered = Lineage()
    for partition in lowering.partitions.values():
        _trace_partition(partition, offered, to_offered)
    trace_lineage(offered, Flow(offered), [op for op in cpu_ops if not op.holder], to_offered)
    lineage = _compose(to_offered, trace_lineage(model, flow, offered.nodes))
    if in_bodies := [op for op in cpu_ops if op.holder]:  # the offered graph leaves bodies out
        direct = trace_lineage(model, flow, cpu_ops)
        for op in in_bodies:
            for node in direct.sources.get(op, ()):
                lineage.claim(op, node)
    connect(cpu_ops, to_offered, offered)
    return lineage


def left_on_cpu(lowering: Lowering) -> list[Node]:
    """What the CPU would run, as bare ops, for a model that was compiled and not run."""
    taken = Lineage()
    for partition in lowering.partitions.values():
        _trace_partition(partition, lowering.offered, taken)
    return [
        Node(node.name, node.op_type, label=node.label) for node in lowering.offered.nodes if node not in taken.owner
    ]


def _trace_partition(partition: Graph, offered: Graph, lineage: Lineage) -> None:
    written = {tensor for op in partition.nodes for tensor in op.outputs} | set(partition.inputs)
    sources: dict[Node, list[Node]] = {}
    for op in reversed(partition.nodes):
        ends = [offered.producers[tensor] for tensor in op.outputs if tensor in offered.producers]
        readers = [reader for tensor in op.outputs for reader in partition.consumers.get(tensor, ())]
        # One node may become several ops, of which only the last writes a tensor that the runtime knows.
        sources[op] = _back_to(written, ends, offered) if ends else sources[readers[0]] if readers else []
    for op in sorted(
        partition.nodes, key=lambda op: family_of(op.op_type) not in ("Convolution", "Matrix", "Recurrent")
    ):
        for node in sorted(sources[op], key=lambda node: node.op_type in TRANSPARENT):
            lineage.claim(op, node)


def _back_to(written: set[str], ends: list[Node], offered: Graph) -> list[Node]:
    found = dict.fromkeys(ends)
    pending = list(found)
    while pending:
        for tensor in pending.pop().inputs:
            if tensor not in written and (node := offered.producers.get(tensor)) and node not in found:
                found[node] = None
                pending.append(node)
    return list(found)


def _compose(to_offered: Lineage, to_model: Lineage) -> Lineage:
    lineage = Lineage(inserted=set(to_offered.inserted))
    for op, steps in to_offered.sources.items():
        for step in steps:
            for node in to_model.sources.get(step, ()):
                lineage.claim(op, node)
        if to_model.inserted.issuperset(steps):
            lineage.inserted.add(op)
    return lineage
