"""List the nodes that an accelerator left on the CPU, with the compiler's reasons where it gave any."""

from collections.abc import Sequence

import pandas as pd

from qprof_jupyter.graph.hints import Hints
from qprof_jupyter.graph.structure import Graph

Refusal = tuple[str, str, str]  # the name and type of a node as the compiler saw it, and the reason


def fallback_table(nodes: pd.DataFrame, model: Graph, refusals: Sequence[Refusal] | None) -> pd.DataFrame:
    """Where the compiler lists its refusals, a node that is not among them was accepted and then sent back."""
    left = nodes[nodes["device"] == "CPU"]
    if refusals is None:
        return left[["model", "node", "op_type"]]
    hints, by_node, by_type = Hints(model), {}, {}
    for name, op_type, reason in refusals:
        if node := next(hints.stems(name), None):
            by_node[node.label] = reason
        else:  # unnamed, or made by a fusion
            by_type[op_type] = reason
    reasons = left["node"].map(by_node).astype("str")
    reasons = reasons.fillna(reasons.groupby(left["op"]).transform("first"))  # nodes fused into a refused one
    reasons = reasons.fillna(left["op_type"].map(by_type).astype("str"))
    stage = reasons.notna().map({True: "refused", False: "sent back"})
    return left[["model", "node", "op_type"]].assign(reason=reasons, stage=stage)
