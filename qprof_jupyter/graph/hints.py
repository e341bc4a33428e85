"""Guess from an op's name which node it came from. Lineage checks the guess against the data flow."""

import re
from collections import defaultdict
from collections.abc import Iterator

from qprof_jupyter.graph.structure import Graph, Node

_BLOCKED = re.compile(r"(.+?)(?:_bn|_mul)?_nchwc(?:_token_\d+)?")
_LAST_PART = re.compile(r"(?:_token_\d+|[_/:][^_/:]*)$")
_UNNAMED = re.compile(r"([A-Za-z]+)_(\d+)")
_PUNCTUATION = re.compile(r"\W")
MAX_PEELED = 6
MAX_RUN_TOGETHER = 1024  # characters


class Hints:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        for node in graph.nodes:
            self._by_name[node.name].append(node)
        self._by_name.pop("", None)
        self._numbered = [node for node in graph.nodes if node.op_type != "Constant" and not node.holder]
        self._respelt: dict[str, Node] | None = None

    def exact(self, name: str) -> list[Node]:
        return self._by_name.get(name, [])

    def numbered(self, name: str) -> list[Node]:
        """A trace calls an unnamed node by its type and position: `Cast_2`."""
        match = _UNNAMED.fullmatch(name)
        nodes = self._numbered[int(match[2]) :][:1] if match and len(match[2]) < 9 else []
        return [node for node in nodes if match and not node.name and node.op_type == match[1]]

    def tensor(self, name: str) -> str | None:
        """An op in the blocked layout is named after the tensor that it writes."""
        match = _BLOCKED.fullmatch(name)
        return match[1] if match and match[1] in self._graph.producers else None

    def stems(self, name: str) -> Iterator[Node]:
        """Nodes whose name, or whose output's, is this one less what runtimes add. The closest comes first."""
        name = name.removeprefix("fused ")
        for _ in range(MAX_PEELED):
            if nodes := self.exact(name):
                yield from nodes
            elif node := self._graph.producers.get(name) or self._any_spelling(name):
                yield node
            shorter = _LAST_PART.sub("", name)
            if not shorter or shorter == name:
                return
            name = shorter

    def whole(self, name: str) -> list[Node]:
        """The node with this name or with an output of this name, in any spelling."""
        if nodes := self.exact(name):
            return nodes[:1]
        node = self._graph.producers.get(name) or self._any_spelling(name)
        return [node] if node else []

    def run_together(self, name: str) -> list[Node]:
        """Ascend names a fused op by its nodes' names, with nothing between them: `Conv_0Relu_1`."""
        nodes: list[Node] = []
        while 0 < len(name) <= MAX_RUN_TOGETHER:
            length = next((end for end in range(len(name), 0, -1) if name[:end] in self._by_name), 0)
            if not length:
                break
            nodes.append(self._by_name[name[:length]][0])
            name = name[length:]
        return [] if name else nodes

    def _any_spelling(self, name: str) -> Node | None:
        """Vendors' converters replace punctuation: `/fc/MatMul` becomes `_fc_MatMul`."""
        if "_" not in name or "/" in name:
            return None
        if self._respelt is None:
            named = [*self._graph.producers.items(), *((node.name, node) for node in self._graph.nodes)]
            self._respelt = {_PUNCTUATION.sub("_", text): node for text, node in named}
        numeric = name[1:] if name[0] == "_" and name[1:2].isdigit() else name  # tensor `23` becomes `_23`
        return self._respelt.get(name) or self._respelt.get(numeric)
