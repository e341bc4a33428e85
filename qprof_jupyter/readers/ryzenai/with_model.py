"""Put the model's own nodes in place of those that the compiler listed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.ryzenai.layers import Layer, trace_layers
from qprof_jupyter.readers.ryzenai.nodes import CPU, NPU, QDQ, Node, varying_tensors

LEAST_MATCH = 0.75
_PLACED = ["device", "partition", "fate", "op", "operations"]


def with_model(profile: Profile, described: Profile, label: str) -> Profile:
    """`described` is the model by itself, under the profile's name."""
    own, listed = described.nodes, profile.nodes
    if len(listed) and not listed["node"].str.startswith("subgraph_(").any():
        renamed = _match(listed, own, label)
        placed = listed.filter(_PLACED).set_axis(listed["node"].map(renamed))
        placed = placed[placed.index.notna() & ~placed.index.duplicated()]
        nodes = own.drop(columns=_PLACED, errors="ignore").join(placed, on="node").fillna({"fate": "unknown"})
        sources = [[renamed[node] for node in names if node in renamed] for names in profile.ops["sources"]]
        ops = profile.ops.assign(sources=_column(list(dict.fromkeys(names)) for names in sources))
        fallbacks = profile.fallbacks.assign(node=profile.fallbacks["node"].map(lambda node: renamed.get(node, node)))
    else:
        (nodes, ops), fallbacks = _trace(profile, described, label), profile.fallbacks.head(0)
    nodes, ops = _with_cpu_ops(nodes, ops)
    cores = ops["sources"].map(lambda names: names[0] if names else None)
    macs = nodes.groupby("op")["macs"].sum(skipna=False)
    return replace(
        profile,
        models=profile.models.assign(macs=described.models["macs"], parameters=described.models["parameters"]),
        ops=ops.assign(module=cores.map(nodes.set_index("node")["module"]), macs=ops["op"].map(macs)),
        nodes=nodes,
        fallbacks=fallbacks.drop_duplicates("node"),
        tensors=described.tensors,
    )


def _match(listed: pd.DataFrame, own: pd.DataFrame, label: str) -> dict[str, str]:
    """By output tensor, or by name where the file has no tensors. The runtime copies a shared DequantizeLinear."""
    by_tensor = {tensor: node for node, outputs in zip(own["node"], own["outputs"], strict=True) for tensor in outputs}
    by_name = dict(zip(own["name"], own["node"], strict=True))
    types = dict(zip(own["node"], own["op_type"], strict=True))
    renamed = {}
    for node, op_type, outputs in zip(listed["node"], listed["op_type"], listed["outputs"], strict=True):
        found = by_tensor.get(node.partition("/duplicated")[0]) if outputs else by_name.get(node)
        if found and (pd.isna(op_type) or op_type == types[found]):
            renamed[node] = found
    real = listed.loc[~listed["op_type"].isin(QDQ) & ~listed["node"].str.startswith("="), "node"]
    _require_match(real.isin(renamed), label)
    return renamed


def _trace(profile: Profile, described: Profile, label: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With no placement report, the layers' names are all that ties them to the model."""
    own, ops, tensors = described.nodes, profile.ops, described.tensors
    compiled = ops if len(ops) else profile.nodes.assign(op=profile.nodes["node"])
    compiled = compiled[compiled["op"].str.startswith("subgraph_(")]
    if compiled.empty:
        raise ProfileError(f"This profile names no layers or nodes to trace to {label}. Load it without model=.")
    nodes = [Node(row[0], row[1], None, *row[2:]) for row in own[["node", "op_type", "inputs", "outputs"]].to_numpy()]
    layers = {op: Layer(op, op_type) for op, op_type in zip(compiled["op"], compiled["op_type"], strict=True)}
    _require_match(pd.Series([layer.tensor for layer in layers.values()]).isin(tensors["tensor"]), label)
    inputs = set(tensors.loc[tensors["role"] == "input", "tensor"])
    trace_layers(list(layers.values()), nodes, varying_tensors(nodes, inputs))
    own = own.assign(op=_column(node.op for node in nodes), fate=[node.fate for node in nodes])
    own = own.assign(
        device=_column(NPU if node.op else None for node in nodes),
        partition=own["op"].map(compiled.set_index("op")["partition"]),
    )
    traced = [layers.get(op, Layer(op)) for op in ops["op"]]
    return own, ops.assign(
        sources=_column(layer.sources for layer in traced), inserted=_column(layer.inserted for layer in traced)
    )


def _with_cpu_ops(nodes: pd.DataFrame, ops: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A runtime's trace calls a CPU op by its node's name."""
    op_named = ops[ops["device"] == CPU].drop_duplicates("name").set_index("name")["op"]
    ran = nodes["name"].map(op_named).where(nodes["device"].ne(NPU))
    node_of = dict(zip(ran, nodes["node"], strict=True))
    sources = [[node_of[op]] if op in node_of else names for op, names in zip(ops["op"], ops["sources"], strict=True)]
    nodes = nodes.astype({"op": "str", "device": "str"})
    nodes.loc[ran.notna(), ["device", "fate"]] = [CPU, "kept"]
    return nodes.assign(op=nodes["op"].fillna(ran.astype("str"))), ops.assign(sources=_column(sources))


def _column(values: Iterable[object]) -> "pd.Series[Any]":
    return pd.Series(list(values), dtype=object)


def _require_match(found: "pd.Series[bool]", label: str) -> None:
    if found.mean() < LEAST_MATCH:
        raise ProfileError(
            f"The profile and {label} do not belong together: {found.mean():.0%} of what the compiler lists is in "
            "the model. Pass the model that was run."
        )
