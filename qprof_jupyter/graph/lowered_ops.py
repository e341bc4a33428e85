"""Complete a profile's op table from an accelerator's own graphs."""

from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.shapes import TensorType, format_tensors
from qprof_jupyter.core.tables import conform
from qprof_jupyter.graph.lowering import Lowering, left_on_cpu
from qprof_jupyter.graph.structure import Graph, Node, in_running_order


def with_lowered_ops(profile: Profile, lowering: Lowering) -> Profile:
    """Give the accelerator's ops their types and shapes, and add those that left no events."""
    ops = profile.ops if len(profile.ops) else _unrun_ops(lowering, profile.models)
    keys = ["parent", "name"]
    rows = [
        {"parent": label, "name": node.name, **_describe(node, graph, lowering)}
        for label, graph in lowering.partitions.items()
        for node in graph.nodes
    ]
    if not rows:
        return replace(profile, ops=ops)
    described = pd.DataFrame(rows)
    parents = ops.loc[ops["op"].isin(lowering.partitions), ["model", "workload", "op", "device", "provider"]]
    described = parents.rename(columns={"op": "parent"}).merge(described, on="parent").set_index(["workload", *keys])
    inner = ops[ops["parent"].notna()].set_index(["workload", *keys])
    silent = described[~described.index.isin(inner.index)].reset_index()
    clashes = silent["name"].isin(ops["op"]) | silent.duplicated(["workload", "name"], keep=False)
    silent = silent.assign(
        op=silent["name"].mask(clashes, silent["parent"] + "/" + silent["name"]), partition=silent["parent"]
    )
    found = described.reindex(inner.index)
    inner = inner.assign(**{str(c): found[c].where(found[c].notna(), inner.get(c)) for c in found}).reset_index()
    ops = conform("ops", pd.concat([ops[ops["parent"].isna()], inner, silent], ignore_index=True))
    types = ops.drop_duplicates("op").set_index("op")["op_type"]
    return replace(
        profile, ops=ops, events=profile.events.assign(op_type=profile.events["op"].astype("str").map(types))
    )


def _describe(node: Node, graph: Graph, lowering: Lowering) -> dict[str, Any]:
    def types(names: list[str]) -> list[Any]:
        return [lowering.types[name] for name in names if name in lowering.types]

    def shapes(names: list[str]) -> str:
        return format_tensors(TensorType(known.dtype or "unknown", known.shape or ()) for known in types(names))

    activations = [name for name in node.inputs if name not in graph.weights]
    return {
        "op_type": node.op_type,
        "input_shapes": shapes(node.inputs),
        "output_shapes": shapes(node.outputs),
        "activation_bytes": sum(known.bytes or 0 for known in types(activations)),
        "output_bytes": sum(known.bytes or 0 for known in types(node.outputs)),
    }


def _unrun_ops(lowering: Lowering, models: pd.DataFrame) -> pd.DataFrame:
    """The top-level ops of a model that was only compiled."""
    offered = {node.label: node for node in lowering.offered.nodes}
    nodes = [offered[op.label] for op in left_on_cpu(lowering)]
    nodes += [
        Node(label, "Partition", graph.inputs, graph.outputs, label=label)
        for label, graph in lowering.partitions.items()
    ]
    ops = pd.DataFrame(
        [(node.label, node.name, node.op_type) for node in in_running_order(nodes)], columns=["op", "name", "op_type"]
    )
    offloaded = ops["op"].isin(lowering.partitions)
    ops = ops.assign(device=offloaded.map({True: "NPU", False: "CPU"}), partition=ops["op"].where(offloaded))
    return conform("ops", models[["model", "workload"]].merge(ops, how="cross"))
