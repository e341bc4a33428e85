"""Join a profile to its model: fill in sources, modules, costs and the graph tables."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd

from qprof_jupyter.core.collector import collector_paused
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.names import ancestry
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.graph.cost import has_macs
from qprof_jupyter.graph.costing import Costing, OpCost, executions
from qprof_jupyter.graph.fusions import NO_WORK, TRANSPARENT
from qprof_jupyter.graph.linking import Account, Linked, link
from qprof_jupyter.graph.lowered_ops import with_lowered_ops
from qprof_jupyter.graph.lowering import Lowering
from qprof_jupyter.graph.modules import modules_of, source_of
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node

LEAST_MATCH = 0.75  # of the ops, and of the model's convolutions and matrix products
# These keep what they learned in attributes, which are not read.
_UNCOUNTED_PARAMETERS = ("TreeEnsemble", "SVM", "LinearClassifier", "LinearRegressor")
Inputs = Mapping[str, Mapping[str, Type]]  # by workload and input name


@collector_paused()
def join_model(profile: Profile, model: Graph, account: Account = None, inputs: Inputs | None = None) -> Profile:
    """`profile` holds one model. With no ops in it, the result describes the model as it stands."""
    name = profile.models["model"].iloc[0]
    profile = with_lowered_ops(profile, account) if isinstance(account, Lowering) else profile
    linked = link(model, profile.ops.drop_duplicates("op"), account)
    modules = modules_of(model)
    described = _describe_ops(linked, modules)
    counts = _execution_counts(profile)
    by_label = {op.label: op for op in linked.ops}
    costings, costs, tensors = [], [], []
    for workload in profile.models["workload"]:
        ran = executions(profile.ops[profile.ops["workload"] == workload], counts.get(workload, {}))
        costing = Costing(linked, ran, (inputs or {}).get(workload, {}))
        costings.append(costing)
        costs += [(workload, op, *costing.op_cost(by_label[op])) for op in ran if op in by_label]
        tensors.append(_tensor_table(linked, costing).assign(model=name, workload=workload))
    cost_table = pd.DataFrame(costs, columns=["workload", "op", *OpCost._fields], dtype=object)
    ops = _update(_update(profile.ops, described, ["op"]), cost_table, ["workload", "op"])
    nodes = _node_table(linked, modules, costings[0], profile.ops).assign(model=name)
    macs = [_total_macs(model, costing) for costing in costings]
    parameters = nodes["parameters"].astype("Int64").sum(skipna=False)
    graph, tensor_table = _graph_table(linked.ops, profile.ops).assign(model=name), pd.concat(tensors)
    if account is None and len(profile.graph):  # the vendor's own graph is truer than one drawn from sources
        recorded = profile.tensors[profile.tensors["graph"] == "optimized"]
        graph, tensor_table = profile.graph, pd.concat([tensor_table[tensor_table["graph"] == "original"], recorded])
    if len(profile.nodes):
        placed = profile.nodes.drop_duplicates("node").set_index("node")
        nodes = nodes.fillna({column: nodes["node"].map(placed[column]) for column in ("device", "partition")})
    return replace(
        profile,
        models=profile.models.assign(macs=pd.array(macs, "Int64"), parameters=parameters),
        ops=ops,
        nodes=nodes,
        graph=graph,
        tensors=tensor_table,
    )


def check_match(joined: Profile, label: str) -> None:
    """Refuse a profile that was recorded from another model."""
    ops, nodes = joined.ops, joined.nodes
    covering = ops["op"].isin(ops["parent"]) | (ops["op"] == ops["partition"])
    ops = ops[~ops["inserted"].fillna(False) & ~covering & ops["share_basis"].notna()]
    heavy = nodes[nodes["op_type"].map(has_macs).astype(bool) & nodes["inside"].isna()]
    traced_ops = (ops["sources"].map(len) > 0).mean() if len(ops) else 1
    is_whole = not covering.any() and "share_of" not in ops  # a trimmed file has that column
    traced_nodes = (heavy["fate"] != "unknown").mean() if len(heavy) and is_whole else 1
    if min(traced_ops, traced_nodes) < LEAST_MATCH:
        raise ProfileError(
            f"The profile and {label} do not belong together: {traced_ops:.0%} of the recorded ops are in the model, "
            f"and {traced_nodes:.0%} of its convolutions and matrix products were recorded. "
            "Pass the model that was run."
        )


def _execution_counts(profile: Profile) -> dict[str, dict[str, float]]:
    """How often each op in a body runs per inference. Any other op counts once, even if it runs in tiles."""
    events, held = profile.events, profile.ops.loc[profile.ops["inside"].notna(), "op"]
    if held.empty:
        return {}
    totals = events[events["op"].isin(held) & events["run"].notna()].groupby(["workload", "op"]).size()
    runs = profile.runs["workload"].value_counts()
    return {str(w): (part.droplevel(0) / runs[w]).to_dict() for w, part in totals.groupby("workload")}  # type: ignore[misc]


def _describe_ops(linked: Linked, modules: Mapping[Node, str | None]) -> pd.DataFrame:
    lineage, position = linked.lineage, {node: at for at, node in enumerate(linked.model.nodes)}
    heavy_under = Counter(
        prefix for node in linked.model.nodes if has_macs(node.op_type) for prefix in ancestry(modules[node] or "")
    )
    rows = []
    for op in linked.ops:
        sources = lineage.sources.get(op, [])
        labels = [node.label for node in sorted(sources, key=position.__getitem__)]
        rows.append((op.label, labels, op in lineage.inserted, _module(sources, modules, heavy_under)))
    return pd.DataFrame(rows, columns=["op", "sources", "inserted", "module"], dtype=object)


def _module(sources: Sequence[Node], modules: Mapping[Node, str | None], heavy_under: Mapping[str, int]) -> str | None:
    """The core's module; or the module around it, if that only wraps the core with what was fused into it."""
    if len(sources) <= 1 or not modules[sources[0]]:
        return modules[sources[0]] if sources else None
    own = modules[sources[0]] or ""
    heavy = [modules[node] or "" for node in sources if has_macs(node.op_type)]
    if len(heavy) > 1:
        shared = [prefix for prefix in ancestry(heavy[0]) if all(prefix in ancestry(other) for other in heavy)]
        return shared[-1] if shared else ""
    outer = own.rpartition(".")[0]
    others = {modules[node] or "" for node in sources if node.op_type not in TRANSPARENT} - {own}
    wraps = heavy and heavy_under.get(outer) == 1 and any(outer in ancestry(other) for other in others)
    return outer if wraps else own


def _update(table: pd.DataFrame, news: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Fill columns from `news`, keeping what a reader knew where `news` has nothing."""
    found = table[keys].merge(news.astype(dict.fromkeys(keys, "str")), how="left", on=keys).drop(columns=keys)
    return table.assign(
        **{str(name): values.where(values.notna(), table[name].astype(object)) for name, values in found.items()}
    )


def _fate(node: Node, linked: Linked) -> str:
    lineage, flow = linked.lineage, linked.flow
    if op := lineage.owner.get(node):
        return "kept" if len(lineage.sources[op]) == 1 else "fused"
    if not linked.ops:
        return "unknown"
    if flow.constant.issuperset(node.outputs):
        return "folded"
    if linked.is_complete:
        return "folded" if flow.from_shapes.issuperset(node.outputs) and _sizes_fixed(linked.model) else "removed"
    return "removed" if node.op_type in NO_WORK else "unknown"


def _sizes_fixed(model: Graph) -> bool:
    return all(
        dim.HasField("dim_value") for value in model.proto.graph.input for dim in value.type.tensor_type.shape.dim
    )


def _node_table(
    linked: Linked, modules: Mapping[Node, str | None], costing: Costing, ops: pd.DataFrame
) -> pd.DataFrame:
    model, lineage = linked.model, linked.lineage
    devices, partitions = (dict(zip(ops["op"], ops[column], strict=True)) for column in ("device", "partition"))
    parameters = _parameters(model, costing.types)
    owners = [lineage.owner[node].label if node in lineage.owner else None for node in model.nodes]
    columns: dict[str, Any] = {
        "node": [node.label for node in model.nodes],
        "name": [node.name for node in model.nodes],
        "domain": [node.domain for node in model.nodes],
        "module": [modules[node] for node in model.nodes],
        "op": owners,
        "device": [devices.get(op) for op in owners],
        "partition": [partitions.get(op) for op in owners],
        "fate": [_fate(node, linked) for node in model.nodes],
        "macs": [costing.node_macs(node) for node in model.nodes],
        "parameters": [None if n.op_type.startswith(_UNCOUNTED_PARAMETERS) else parameters[n] for n in model.nodes],
        "source": [source_of(node) for node in model.nodes],
    }
    return pd.DataFrame(columns | _structure(model.nodes), dtype=object)


def _graph_table(nodes: Sequence[Node], ops: pd.DataFrame) -> pd.DataFrame:
    parents = dict(zip(ops["op"], ops["parent"], strict=True))
    columns: dict[str, Any] = {"op": [op.label for op in nodes], "parent": [parents.get(op.label) for op in nodes]}
    return pd.DataFrame(columns | _structure(nodes), dtype=object)


def _structure(nodes: Sequence[Node]) -> dict[str, list[Any]]:
    return {
        "op_type": [node.op_type or None for node in nodes],
        "inside": [node.holder and node.holder.label for node in nodes],
        "inputs": [node.inputs + node.captured for node in nodes],
        "outputs": [node.outputs for node in nodes],
        "attributes": [msgspec.json.encode(node.attributes).decode() if node.attributes else None for node in nodes],
    }


def _parameters(model: Graph, types: Mapping[str, Type]) -> Counter[Node]:
    """Stored numbers, less scalars and the integers that describe shapes."""
    stored = [*model.weights, *(node.outputs[0] for node in model.nodes if node.op_type == "Constant")]
    counts: Counter[Node] = Counter()
    for name in stored:
        known = types.get(name, Type(None, None))
        if name in model.consumers and known.shape and known.dtype not in ("int64", "bool", "string"):
            counts[model.consumers[name][0]] += math.prod(known.shape)
    return counts


def _total_macs(model: Graph, costing: Costing) -> int | None:
    """An unknown op is left out, and the report says so. A known one with an unknown shape leaves no total."""
    counts = [(node, costing.node_macs(node)) for node in model.nodes]
    if any(macs is None and has_macs(node.op_type) for node, macs in counts):
        return None
    total = sum(macs or 0 for _, macs in counts)
    return None if total == 0 and any(macs is None for _, macs in counts) else total


def _tensor_table(linked: Linked, costing: Costing) -> pd.DataFrame:
    model = linked.model
    graphs = {
        "original": (model.nodes, costing.types, linked.flow.constant),
        "optimized": (linked.ops, costing.optimized_types, linked.constants),
    }
    roles = dict.fromkeys(model.inputs, "input") | dict.fromkeys(model.outputs, "output")
    unknown, rows = Type(None, None), []
    written: dict[Type, tuple[str | None, str | None, int | None]] = {}
    for graph, (nodes, types, constant) in graphs.items():
        for name in dict.fromkeys(tensor for node in nodes for tensor in (*node.inputs, *node.outputs) if tensor):
            known = types.get(name, unknown)
            if known not in written:
                written[known] = (
                    known.dtype,
                    None if known.dims is None else "×".join(map(str, known.dims)),
                    known.bytes,
                )
            rows.append(
                (graph, name, roles.get(name) or ("constant" if name in constant else "activation"), *written[known])
            )
    table = pd.DataFrame(rows, columns=["graph", "tensor", "role", "dtype", "shape", "bytes"], dtype=object)
    dims = {value.name: value.type.tensor_type.shape.dim for value in model.proto.graph.input}
    free = {name: "×".join(dim.dim_param for dim in own if dim.dim_param) or None for name, own in dims.items()}
    return table.assign(free=table["tensor"].map(free))
