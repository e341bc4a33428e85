"""The tiles at the top of the Summary."""

from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core import units
from qprof_jupyter.views.levels import Level, figure
from qprof_jupyter.views.summary.facts import SOURCES
from qprof_jupyter.views.viewer.blocks import Tile


def headline(results: Results, key: Key, level: Level | None) -> list[Tile]:
    model = rows_of(results.models, key).iloc[0]
    partitions = results.partitions[results.partitions["model"] == key.model]
    candidates = [
        _latency(model) or _total(model, level) or _size(results, key),
        _costliest(level),
        _throughput(model),
        _work(model),
        _memory(model),
        _devices(partitions),
    ]
    return [tile for tile in candidates if tile]


def _latency(model: "pd.Series[Any]") -> Tile | None:
    if pd.isna(model["latency_us"]):
        return None
    if pd.isna(model["steady"]):
        title = "Emulated time" if model["latency_source"] == "emulated" else "Latency"
        return Tile(title, units.duration(model["latency_us"]), "as the file states it")
    sample = units.counted(model["steady"], SOURCES[model["latency_source"]])
    spread = f"± {units.duration(model['latency_std_us'])}, p95 {units.duration(model['latency_p95_us'])}"
    detail = f"from {sample}" if model["steady"] == 1 else f"{spread}\nmedian of {sample}"
    if model["latency_source"] == "emulated":
        return Tile("Emulated time", units.duration(model["latency_us"]), "not a device's latency")
    if model["latency_source"] == "derived":
        return Tile("NPU time, derived", units.duration(model["latency_us"]), detail)
    return Tile("Latency", units.duration(model["latency_us"]), detail)


def _total(model: "pd.Series[Any]", level: Level | None) -> Tile | None:
    if level is None:
        return None
    column = "time_us" if level.ops["time_us"].notna().any() else level.cycles_column
    detail = f"{level.scope}; {level.basis(column)}"
    return Tile(f"Op {level.name(column)}", figure(column, level.ops[column].sum()), detail)


def _size(results: Results, key: Key) -> Tile | None:
    nodes = int((results.nodes["model"] == key.model).sum())
    return Tile("Nodes", units.count(nodes), "nothing was timed") if nodes else None


def _costliest(level: Level | None) -> Tile | None:
    if level is None or pd.isna((top := level.op_types.iloc[0])["share"]):
        return None
    cost = "op time" if level.share_basis == "time" else level.name(level.cycles_column)
    detail = f"{units.percent(top['share'])} of {cost}\nin {units.counted(top['ops'], 'op')}"
    return Tile("Costliest op type", top["op_type"], detail)


def _throughput(model: "pd.Series[Any]") -> Tile | None:
    if pd.isna(model["throughput_per_s"]):
        return None
    return Tile("Throughput", f"{units.quantity(model['throughput_per_s'])}/s", "inferences, one at a time")


def _work(model: "pd.Series[Any]") -> Tile | None:
    if pd.isna(model["macs"]):
        return None
    details = []
    if pd.notna(model["efficiency"]):
        details.append(f"{units.percent(model['efficiency'])} of the roofline")
    if pd.notna(model["parameters"]):
        details.append(f"{units.quantity(model['parameters'])} parameters")
    return Tile("MACs", units.quantity(model["macs"]), "\n".join(details))


def _memory(model: "pd.Series[Any]") -> Tile | None:
    peak = model["peak_activation_bytes"]
    return None if pd.isna(peak) else Tile("Memory", units.size(peak), "peak of the activations")


def _devices(partitions: pd.DataFrame) -> Tile | None:
    if partitions.empty:
        return None
    by_macs = partitions["macs"].sum() > 0
    shares = partitions.groupby("device")["macs_share" if by_macs else "nodes_share"].sum().sort_values(ascending=False)
    if len(shares) == 1:
        return Tile("Device", str(shares.index[0]), f"runs all {units.counted(partitions['nodes'].sum(), 'node')}")
    rest = ", ".join(f"{device} {units.percent(share)}" for device, share in shares.iloc[1:].items())
    return Tile(
        "Devices", f"{shares.index[0]} {units.percent(shares.iloc[0])}", f"of {'MACs' if by_macs else 'nodes'}; {rest}"
    )
