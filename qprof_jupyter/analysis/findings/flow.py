"""Follow tensors through the graph that ran."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd


class Vertex(NamedTuple):
    op: str
    op_type: str
    inputs: list[str]
    outputs: list[str]


class Flow:
    """A pattern is a series of steps such as `Mul|Div? Add`: either type, which may be absent, and then an Add."""

    def __init__(self, graph: pd.DataFrame) -> None:
        columns = (graph["op"], graph["op_type"].fillna(""), graph["inputs"], graph["outputs"])
        self.vertices = [Vertex(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        self.types = {vertex.op: vertex.op_type for vertex in self.vertices}
        self.before: dict[str, list[str]] = defaultdict(list)
        self.after: dict[str, list[str]] = defaultdict(list)
        writers = {tensor: vertex.op for vertex in self.vertices for tensor in vertex.outputs if tensor}
        for vertex in self.vertices:
            for writer in filter(None, map(writers.get, vertex.inputs)):
                self.before[vertex.op].append(writer)
                self.after[writer].append(vertex.op)

    def around(self, op_type: str, upstream: str, downstream: str) -> list[set[str]]:
        """The ops of each match. Both patterns lead away from an op of `op_type`."""
        matches = []
        for op in (op for op, own in self.types.items() if own == op_type):
            head = self._follow(op, upstream.split(), self.before)
            tail = self._follow(op, downstream.split(), self.after)
            if head and tail:
                matches.append({*head, *tail})
        return matches

    def neighbours(self, op: str, op_type: str) -> set[str]:
        return {other for other in (*self.before[op], *self.after[op]) if self.types[other] == op_type}

    def _follow(self, op: str, steps: Sequence[str], edges: Mapping[str, list[str]]) -> list[str]:
        """The path from `op`, itself included; empty where there is none."""
        if not steps:
            return [op]
        wanted = steps[0].rstrip("?").split("|")
        for other in edges[op]:
            if self.types[other] in wanted and (rest := self._follow(other, steps[1:], edges)):
                return [op, *rest]
        return self._follow(op, steps[1:], edges) if steps[0].endswith("?") else []
