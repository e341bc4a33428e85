"""The ops that ran as graph nodes: the optimized model's where the runtime saved one, otherwise bare ones."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

import pandas as pd

from qprof_jupyter.graph.lineage import Lineage
from qprof_jupyter.graph.structure import Graph, Node


def bare_nodes(ops: pd.DataFrame) -> list[Node]:
    """`ops` has each op once, in order of first execution."""
    nodes: dict[str, Node] = {}
    for op, name, op_type, inside in ops[["op", "name", "op_type", "inside"]].fillna("").itertuples(index=False):
        nodes[op] = Node(name or op, op_type, label=op, holder=nodes.get(inside))
    return list(nodes.values())


def label_as_traced(optimized: Graph, ops: pd.DataFrame) -> None:
    """Give each node of the optimized graph the label that its op has in the trace."""
    bodies: dict[Node | None, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for node in optimized.nodes:
        bodies[node.holder][node.body].append(node)
    held: dict[str | None, list[Node]] = defaultdict(list)
    for op in bare_nodes(ops):
        held[op.holder.label if op.holder else None].append(op)
    matched: dict[Node, str] = {}
    pending: list[tuple[Node | None, str | None]] = [(None, None)]
    while pending:
        holder, label = pending.pop()
        # Nothing in a trace names the branch that ran, so the branch that explains the most ops gets first pick.
        waiting = held[label]
        for body in sorted(bodies[holder].values(), key=lambda body, ops=waiting: -len(_pair(body, ops))):  # type: ignore[misc]
            pairs = _pair(body, waiting)
            matched.update((node, op.label) for op, node in pairs.items())
            pending += [(node, op.label) for op, node in pairs.items() if node in bodies]
            waiting = [op for op in waiting if op not in pairs]
    taken = set(ops["op"])
    for node in optimized.nodes:
        while node not in matched and node.label in taken:
            node.label += " (not run)"
        node.label = matched.get(node, node.label)


def connect(ops: Sequence[Node], lineage: Lineage, model: Graph) -> None:
    """Give bare ops the edges of the nodes that they compute."""
    origin: dict[str, str] = {}  # looks through nodes that the runtime dropped
    for node in model.nodes:
        if node not in lineage.owner and node.inputs:
            origin.update(dict.fromkeys(node.outputs, origin.get(node.inputs[0], node.inputs[0])))
    for op in ops:
        own = [node for node in lineage.sources.get(op, ()) if lineage.owner[node] is op]
        made = dict.fromkeys(tensor for node in own for tensor in node.outputs if tensor)
        read = dict.fromkeys(origin.get(t, t) for node in own for t in (*node.inputs, *node.captured) if t)
        op.inputs = [tensor for tensor in read if tensor not in made]
        op.outputs = [tensor for tensor in made if _escapes(tensor, op, lineage.owner, model)]


def _escapes(tensor: str, op: Node, owner: Mapping[Node, Node], model: Graph) -> bool:
    readers = model.consumers.get(tensor, ())
    return not readers or tensor in model.outputs or any(owner.get(reader) is not op for reader in readers)


def _pair(body: Sequence[Node], ops: Sequence[Node]) -> dict[Node, Node]:
    """Named nodes pair by name. Unnamed ones pair by order: the graph is saved in the order in which it runs."""
    named = {(node.name, node.op_type): node for node in body if node.name}
    unnamed: dict[str, deque[Node]] = defaultdict(deque)
    for node in body:
        if not node.name:
            unnamed[node.op_type].append(node)
    pairs = {}
    for op in ops:
        if (op.name, op.op_type) in named:
            pairs[op] = named.pop((op.name, op.op_type))
        elif unnamed[op.op_type] and op.name.startswith(f"{op.op_type}_"):
            pairs[op] = unnamed[op.op_type].popleft()
    return pairs
