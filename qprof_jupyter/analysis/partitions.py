"""What ran where: nodes and MACs by partition and op type, and the tensors that cross between partitions."""

import pandas as pd

PLACE = ["model", "partition", "device"]
MODEL_PORT = "(model)"  # where the model's own inputs come from, and its outputs go


def is_opened_partition(ops: pd.DataFrame) -> "pd.Series[bool]":
    """The partitions whose inner ops are listed too, and answer for them."""
    return ops["op"].isin(ops["parent"]) & (ops["op"] == ops["partition"])


def placement_table(nodes: pd.DataFrame, ops: pd.DataFrame) -> pd.DataFrame:
    """Nodes by partition and type. Ops stand in for a model with no placed nodes. What the CPU ran is one partition."""
    placed = nodes[nodes["device"].notna()]
    leaves = ops[~ops["model"].isin(placed["model"]) & ops["device"].notna()].drop_duplicates(["model", "op"])
    leaves = leaves[~is_opened_partition(leaves)]
    parts = pd.concat([table[[*PLACE, "op_type", "macs"]] for table in (placed, leaves)], ignore_index=True)
    parts = parts.assign(partition=parts["partition"].fillna(parts["device"]))
    groups = parts.groupby([*PLACE, "op_type"], dropna=False, sort=False)
    return pd.DataFrame({"nodes": groups.size(), "macs": groups["macs"].sum(min_count=1)}).reset_index()


def partition_table(placement: pd.DataFrame, boundaries: pd.DataFrame) -> pd.DataFrame:
    table = placement.groupby(PLACE, sort=False)[["nodes", "macs"]].sum(min_count=1).reset_index()
    has_unknown = placement["macs"].isna().groupby([placement[column] for column in PLACE], sort=False).any()
    table["macs"] = table["macs"].mask(has_unknown.to_numpy() & table["macs"].eq(0))
    totals = table.groupby("model")[["nodes", "macs"]].transform("sum").astype(float)
    table = table.assign(
        nodes_share=table["nodes"] / totals["nodes"], macs_share=table["macs"].astype(float) / totals["macs"]
    )
    for side, end in (("in", "target"), ("out", "source")):
        sizes = boundaries.drop_duplicates(["model", end, "tensor"]).groupby(["model", end])["bytes"]
        crossing = pd.DataFrame({f"tensors_{side}": sizes.size(), f"bytes_{side}": sizes.sum(skipna=False)})
        table = table.join(crossing.astype("Int64"), on=["model", "partition"])
    return table


def boundary_table(nodes: pd.DataFrame, tensors: pd.DataFrame) -> pd.DataFrame:
    """One row for each tensor and each other partition that reads it, with the first workload's shapes."""
    known = tensors[tensors["graph"] == "original"].drop_duplicates(["model", "tensor"])
    rows = []
    for model, own in nodes.groupby("model", sort=False):
        if own["device"].notna().any():
            roles = known[known["model"] == model].set_index("tensor")["role"].to_dict()
            rows += [(model, *crossing) for crossing in _crossings(own, roles)]
    table = pd.DataFrame(rows, columns=["model", "tensor", "source", "target"], dtype="str")
    return table.merge(known[["model", "tensor", "dtype", "shape", "bytes"]], how="left", on=["model", "tensor"])


def _crossings(nodes: pd.DataFrame, roles: dict[object, str]) -> list[tuple[str, str, str]]:
    """`origin` gives, for each tensor, the one that really holds its values and where that was written."""
    origin = {str(tensor): (str(tensor), MODEL_PORT) for tensor, role in roles.items() if role == "input"}
    crossings: dict[tuple[str, str, str], None] = {}
    places = nodes["partition"].fillna(nodes["device"]).fillna("")
    columns = (places, nodes["fate"].fillna(""), nodes["inputs"], nodes["outputs"])
    for place, fate, inputs, outputs in zip(*columns, strict=True):
        read = [origin[tensor] for tensor in inputs if tensor in origin]
        written = [tensor for tensor in outputs if tensor and roles.get(tensor) != "constant"]
        if place:
            crossings.update(((tensor, home, place), None) for tensor, home in read if home != place)
            origin.update((tensor, (tensor, place)) for tensor in written)
        elif read and fate != "folded":  # dropped, so its readers get what it was given
            origin.update(dict.fromkeys(written, read[0]))
    results = [str(tensor) for tensor, role in roles.items() if role == "output"]
    return [*crossings, *((tensor, origin[tensor][1], MODEL_PORT) for tensor in results if tensor in origin)]
