"""Trace a vendor's ops to the model by name. Their types are the vendor's own, or absent, and they have no edges."""

import re
from collections.abc import Mapping, Sequence

from qprof_jupyter.graph.cost import has_macs
from qprof_jupyter.graph.flow import Flow
from qprof_jupyter.graph.fusions import ACTIVATIONS, TRANSPARENT, VENDOR_CONVERSIONS
from qprof_jupyter.graph.hints import Hints
from qprof_jupyter.graph.lineage import Lineage
from qprof_jupyter.graph.structure import Graph, Node

_HELPER = re.compile(
    r"^(?:Input|Output|\$Const.*|SystemService.*|Transpose(?:_token_\d+.*|_\d+)?|trans_[A-Z]\w*_\d+)$"
    r"|[_.](?:nfc|ncf|nhwc|nchw|ndhwc|ncdhw|ntf|tnf|nontrivial)$"
)
_NUMBERS = re.compile(r"(?:_\d+)+")
_TAILS = ACTIVATIONS | {"BatchNormalization"}


def trace_by_name(
    model: Graph, flow: Flow, ops: Sequence[Node], given: Mapping[str, Sequence[str]], lineage: Lineage
) -> None:
    """`given` has the node names that the file itself lists for an op's label. `lineage` is added to."""
    hints = Hints(model)
    ops = [op for op in ops if op not in lineage.inserted]
    # Whole names go first, so that a node belongs to its namesake rather than to a piece named after it.
    for op in ops:
        listed = [node for name in given.get(op.label, ()) if (node := next(hints.stems(name), None))]
        for node in listed or hints.whole(op.name):
            if not _only_converts_for(op, node):
                lineage.claim(op, node)
    for op in ops:
        if op not in lineage.sources:
            _trace_decorated(op, hints, lineage)
    _claim_fused(model, flow, set(ops), lineage)


def _only_converts_for(op: Node, node: Node) -> bool:
    return op.op_type in VENDOR_CONVERSIONS and node.op_type not in TRANSPARENT


def _trace_decorated(op: Node, hints: Hints, lineage: Lineage) -> None:
    stem = next(hints.stems(op.name), None)
    if stem and op.name.endswith(("_pre_reshape", "_post_reshape")):  # the converter's pieces of one node
        lineage.claim(op, stem)
    elif _HELPER.search(op.name) or (op.op_type in VENDOR_CONVERSIONS and (not stem or _only_converts_for(op, stem))):
        lineage.inserted.add(op)
    elif chain := hints.run_together(op.name):
        for node in chain:
            lineage.claim(op, node)
    # `Conv_7` is no piece of a `Conv` that has its own op: it is a node that this model lacks.
    elif stem and not (stem in lineage.owner and _NUMBERS.fullmatch(op.name[len(stem.name) :])):
        lineage.claim(op, stem)


def _claim_fused(model: Graph, flow: Flow, ops: set[Node], lineage: Lineage) -> None:
    """A convolution or matrix product and its bias, normalisation and activation run as one op, named after any."""
    for core in model.nodes:
        if not has_macs(core.op_type):
            continue
        chain = [core]
        while tail := _tail_after(chain[-1], model, flow):
            chain.append(tail)
        op = next((lineage.owner[node] for node in chain if node in lineage.owner), None)
        if op is None or op not in ops:
            continue
        for node in chain:
            op = lineage.owner.get(node, op)
            lineage.claim(op, node)
        lineage.sources[lineage.owner[core]].sort(key=lambda node: not has_macs(node.op_type))


def _tail_after(node: Node, model: Graph, flow: Flow) -> Node | None:
    readers = [reader for tensor in node.outputs for reader in model.consumers.get(tensor, ())]
    if len(readers) != 1 or node.op_type in ACTIVATIONS:
        return None
    is_bias = readers[0].op_type == "Add" and not flow.constant.isdisjoint(readers[0].inputs)
    return readers[0] if is_bias or readers[0].op_type in _TAILS else None
