"""The small tables of a summary."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, by_time_taken, label, rows_of
from qprof_jupyter.analysis.modules import INSERTED, NOT_MODULES
from qprof_jupyter.analysis.phases import phases_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.shares import COSTS
from qprof_jupyter.core import units
from qprof_jupyter.views.levels import Level, figure
from qprof_jupyter.views.palette import BLUE, GREY, colours_for
from qprof_jupyter.views.summary.parts import Row, Table

TOP_TYPES = 8
TOP_PHASES = 16
TOP_MODULES = 8


def workload_table(results: Results) -> Table | None:
    """Nothing unless several workloads have a latency."""
    if results.models["latency_us"].count() < 2:
        return None
    of_cell = bool(results.models["share"].notna().any())
    rows = []
    for key in by_time_taken(results.models):
        model = rows_of(results.models, key).iloc[0]
        basis = f" ({model['latency_source']})" if model["latency_source"] in ("emulated", "derived") else ""
        figures = (units.count(model["calls"]), units.duration(model["latency_us"]) + basis)
        share = 0.0 if pd.isna(model["share"]) else model["share"]
        rows.append(
            Row((label(key, results.models),), figures + (units.percent(model["share"]),) * of_cell, share, BLUE)
        )
    header = Row(("workload",), ("calls", "latency") + ("share of the cell",) * of_cell)
    return Table("Workloads", "most time first", header, tuple(rows))


def level_tables(level: Level, top: int) -> list[Table]:
    tables = [_type_table(level), op_table(level, top)]
    modules = telling_modules(level.modules, TOP_MODULES)
    if len(modules) and not level.ops["op"].eq(level.ops["partition"]).any():  # a partition is in no one module
        table = _cost_table("Costliest modules", level, modules, ("module",), "ops", TOP_MODULES)
        tables.insert(1, replace(table, caption=f"a module includes those within it; {table.caption}"))
    return tables


def _type_table(level: Level) -> Table:
    subject = "Cycles" if level.shares_are_of_cycles else "Time"
    return _cost_table(f"{subject} by op type", level, level.op_types, ("op_type",), "ops", TOP_TYPES)


def op_table(level: Level, top: int) -> Table:
    ops = level.ops.assign(module=level.ops["module"].mask(level.ops["inserted"].fillna(False), INSERTED))
    wanted = {
        "op": True,
        "op_type": True,
        "module": ops["module"].fillna("").ne("").any(),
        "device": ops["device"].nunique() > 1,
        "bound": ops["device"].eq("NPU").any() and ops["bound"].notna().any(),
    }
    labels = tuple(column for column, shown in wanted.items() if shown)
    return _cost_table("Costliest ops", level, ops, labels, "executions", top)


def _cost_table(title: str, level: Level, table: pd.DataFrame, labels: tuple[str, ...], tally: str, top: int) -> Table:
    """The first `top` rows of `table`, and one more for all the rest."""
    columns = [column for column in COSTS if table[column].notna().any()]
    colours = colours_for(level.op_types["op_type"])

    def row(names: tuple[str, ...], values: Any, colour: str) -> Row:
        costs = (figure(column, values[column]) for column in columns)
        share = 0.0 if pd.isna(values["share"]) else values["share"]
        figures = (units.count(values[tally]), *costs, units.percent(values["share"]))
        return Row(names, figures, share, colour, (values["op"],) if "op" in values else ())

    shown = table.head(top)[[*labels, tally, *columns, "share"]].fillna(dict.fromkeys(labels, units.MISSING))
    rows = [
        row(
            tuple(values[name] for name in labels),
            values,
            colours.get(values["op_type"], GREY) if "op_type" in labels else BLUE,
        )
        for values in shown.to_dict("records")
    ]
    if len(table) > top:
        rest = table[[tally, *columns, "share"]].iloc[top:]
        names = (f"{len(rest):,} more", *[""] * (len(labels) - 1))
        rows.append(replace(row(names, rest.sum(min_count=1), GREY), is_rest=True))

    bases = "; ".join(f"{level.name(column)} {level.basis(column)}" for column in columns)
    header = Row(tuple(name.replace("_", " ") for name in labels), (tally, *map(level.name, columns), "share"))
    return Table(title + level.place, f"{level.scope}; {bases}", header, tuple(rows))


def telling_modules(modules: pd.DataFrame, top: int) -> pd.DataFrame:
    """The costliest modules, less those that only wrap another. Nothing, if the model names no module."""
    if modules["module"].isin(NOT_MODULES).all():
        return modules.head(0)
    fullest_child = modules["module"].map(modules.groupby("parent")["ops"].max())
    return modules[modules["ops"] != fullest_child].head(top)


def macs_table(title: str, table: pd.DataFrame, by: str, total: int) -> Table:
    rows = []
    for name, nodes, macs in zip(
        table[by].fillna(units.MISSING), table["ops"], table["macs"].astype(float), strict=True
    ):
        share = macs / total if total else math.nan
        figures = (units.count(nodes), units.quantity(macs), units.percent(share))
        rows.append(Row((name,), figures, 0.0 if pd.isna(share) else share, BLUE))
    return Table(title, "per inference", Row((by.replace("_", " "),), ("nodes", "MACs", "share")), tuple(rows))


def placement_tables(results: Results, key: Key) -> list[Table]:
    """Only where an accelerator was involved."""
    partitions, fallbacks = (table[table["model"] == key.model] for table in (results.partitions, results.fallbacks))
    if fallbacks.empty and partitions["device"].eq("CPU").all():
        return []
    by_device = partitions.groupby("device").agg(
        parts=("partition", "size"), nodes=("nodes", "sum"), share=("macs_share", "sum")
    )
    rows = [
        Row(
            (str(device),),
            (units.count(parts), units.count(nodes), units.percent(share if partitions["macs"].sum() else math.nan)),
            share,
            BLUE,
        )
        for device, parts, nodes, share in by_device.itertuples()
    ]
    tables = [
        Table("Devices", "what runs where", Row(("device",), ("partitions", "nodes", "share of MACs")), tuple(rows))
    ]
    causes = fallbacks.groupby(["op_type", "advice"], sort=False).size().sort_values(ascending=False, kind="stable")
    if len(causes):
        rows = [
            Row(cause, (units.count(count),)) for cause, count in zip(causes.index[:TOP_TYPES], causes, strict=False)
        ]
        header = Row(("op type", "what to do"), ("nodes",))
        tables.append(Table("Fallbacks", "report.fallbacks has the compiler's reasons", header, tuple(rows)))
    return tables


def phase_table(results: Results, key: Key | None = None) -> Table | None:
    if results.phases.empty:
        return None
    several = key is None and len(results.models) > 1
    phases = phases_of(results.phase_summary, key) if key else results.phase_summary
    longest = phases["time_us"].nlargest(TOP_PHASES).index
    rows = []
    for phase in phases[phases.index.isin(longest)].to_dict("records"):
        owner = [name for name in (phase["model"], phase["workload"]) if pd.notna(name)] if several else []
        emulated = phase["model"] in set(results.models.loc[results.models["basis"] == "emulated", "model"])
        when = f"per {'emulated ' * emulated}inference" if phase["per_inference"] else "in total"
        rows.append(Row((" · ".join([*owner, phase["path"]]), when), (units.duration(phase["time_us"]),)))
    header = Row(("phase", "when"), ("time",))
    cut = f"; the longest {TOP_PHASES} of {len(phases)}" if len(phases) > TOP_PHASES else ""
    return Table("Phases", f"a phase includes those within it{cut}", header, tuple(rows)) if rows else None
