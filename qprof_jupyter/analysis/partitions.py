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
    home = {str(tensor): MODEL_PORT for tensor, role in roles.items() if role == "input"}
    crossings: dict[tuple[str, str, str], None] = {}
    places = nodes["partition"].fillna(nodes["device"]).fillna("")
    for place, fate, inputs, outputs in zip(
        places, nodes["fate"].fillna(""), nodes["inputs"], nodes["outputs"], strict=True
    ):
        read = [tensor for tensor in inputs if tensor in home]
        if place:
            crossings.update(((tensor, home[tensor], place), None) for tensor in read if home[tensor] != place)
        elif read and fate != "folded":  # dropped, so its readers get what it was given
            place = home[read[0]]
        home.update((tensor, place) for tensor in outputs if place and tensor and roles.get(tensor) != "constant")
    results = [str(tensor) for tensor, role in roles.items() if role == "output"]
    return [*crossings, *((tensor, home[tensor], MODEL_PORT) for tensor in results if tensor in home)]
