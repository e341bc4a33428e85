"""Link the ops of a profile to the model, by whatever the runtime told of the graph that it ran."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from qprof_jupyter.graph.by_name import trace_by_name
from qprof_jupyter.graph.executed import bare_nodes, connect, label_as_traced
from qprof_jupyter.graph.flow import Flow
from qprof_jupyter.graph.hints import Hints
from qprof_jupyter.graph.lineage import Lineage, trace_lineage
from qprof_jupyter.graph.lowering import Lowering, trace_lowered
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node

Assignment = Mapping[str, Sequence[str]]  # by a partition's op: the names of the nodes that it took
Account = Graph | Lowering | Assignment | None


@dataclass(frozen=True)
class Linked:
    """A model and the ops that ran it."""

    model: Graph
    flow: Flow
    ops: Sequence[Node]
    lineage: Lineage
    optimized: Graph | None = None
    lowering: Lowering | None = None
    covering: frozenset[Node] = frozenset()  # partitions whose inner ops are listed too
    types: Mapping[str, Type] = field(default_factory=dict)

    @cached_property
    def is_complete(self) -> bool:
        """Whether every op is accounted for, so that a node with no op did not run."""
        traced = self.lineage.sources.keys() | self.lineage.inserted | self.covering
        return bool(self.optimized or self.lowering) and traced.issuperset(self.ops)

    @cached_property
    def constants(self) -> set[str]:
        """Among the tensors that the ops read."""
        if self.lowering:
            return {
                name for graph in (self.lowering.offered, *self.lowering.partitions.values()) for name in graph.weights
            }
        return set(self.optimized.weights) if self.optimized else self.flow.constant


def link(model: Graph, ops: pd.DataFrame, account: Account) -> Linked:
    """`ops` has each op once, in order of first execution."""
    flow = Flow(model)
    if isinstance(account, Graph):
        label_as_traced(account, ops)
        return Linked(model, flow, account.nodes, trace_lineage(model, flow, account.nodes), optimized=account)
    if isinstance(account, Lowering):
        return _link_lowered(model, flow, ops, account)
    nodes = bare_nodes(ops)
    labels, parents = set(ops.loc[ops["op"] == ops["partition"], "op"]), set(ops["parent"])
    partitions = [op for op in nodes if op.label in labels]
    opaque = [op for op in partitions if op.label not in parents]
    lineage, hints = Lineage(), Hints(model)
    for partition in opaque:
        for name in (account or {}).get(partition.label, ()):
            if (node := next(hints.stems(name), None)) and node not in lineage.owner:
                lineage.claim(partition, node)
    foreign = ops[_is_vendors(ops) & ~ops["op"].isin(labels)]
    inserted, given = set(foreign.loc[foreign["inserted"].fillna(False), "op"]), foreign.set_index("op")["sources"]
    lineage.inserted.update(op for op in nodes if op.label in inserted and not hints.exact(op.name))
    if len(foreign):
        trace_by_name(model, flow, [op for op in nodes if op.label in given.index], dict(given), lineage)
    trace_lineage(model, flow, [op for op in nodes if op.label not in labels and op.label not in given.index], lineage)
    _give_rest(opaque, lineage, model, flow)
    connect(nodes, lineage, model)
    return Linked(model, flow, nodes, lineage, covering=frozenset(partitions) - set(opaque))


def _is_vendors(ops: pd.DataFrame) -> "pd.Series[bool]":
    """Ops that a vendor's compiler made and named, rather than ONNX Runtime."""
    return ops["provider"].isna() | ((ops["device"] == "NPU") & (ops["share_basis"] != "time"))


def _give_rest(partitions: Sequence[Node], lineage: Lineage, model: Graph, flow: Flow) -> None:
    """A lone partition ran whatever no other op did. Of several, each gets what only it reads."""
    for node in reversed(model.nodes) if partitions else ():
        if node not in lineage.owner and not flow.constant.issuperset(node.outputs):
            readers = {
                lineage.owner.get(reader) for tensor in node.outputs for reader in model.consumers.get(tensor, ())
            }
            candidates = list(partitions) if len(partitions) == 1 else list(readers)
            if len(candidates) == 1 and candidates[0] and candidates[0] in partitions:
                lineage.claim(candidates[0], node)


def _link_lowered(model: Graph, flow: Flow, ops: pd.DataFrame, lowering: Lowering) -> Linked:
    inner = ops[ops["parent"].notna()]
    labels = dict(zip(zip(inner["parent"], inner["name"], strict=True), inner["op"], strict=True))
    outer = bare_nodes(ops[ops["parent"].isna()])
    covering = [op for op in outer if op.label in lowering.partitions]
    lineage = trace_lowered(model, flow, lowering, [op for op in outer if op.label not in lowering.partitions])
    nodes = []
    for op in outer:
        nodes.append(op)
        if graph := lowering.partitions.get(op.label):
            op.inputs, op.outputs = graph.inputs, graph.outputs
            for node in graph.nodes:
                node.label = labels[op.label, node.name]
            nodes += graph.nodes
    return Linked(model, flow, nodes, lineage, lowering=lowering, covering=frozenset(covering), types=lowering.types)
