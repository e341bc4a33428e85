"""What the Summary, Partitions and Hardware tabs show of one workload."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core import units
from qprof_jupyter.views.charts import draw_available
from qprof_jupyter.views.levels import levels_of
from qprof_jupyter.views.subject import Subject
from qprof_jupyter.views.summary.parts import Row, Table
from qprof_jupyter.views.summary.report import static_section
from qprof_jupyter.views.summary.tables import op_table, phase_table
from qprof_jupyter.views.viewer.blocks import Block, chart, sheet

CHART_BARS = 8
MAX_SHEET_ROWS = 200

Figures = Mapping[str, tuple[str, Callable[[Any], str]]]  # by heading: the column, and how to write it


def summary_page(results: Results, key: Key, subject: Subject, workloads: Table | None) -> list[Block]:
    model = rows_of(results.models, key).iloc[0]
    if model["scope"] == "static":
        tables = static_section(results, key, model, subject.top).tables
        return [*map(sheet, tables), *_charts(subject, "modules")]
    levels = sorted(levels_of(results, key), key=lambda level: len(level.ops) == 1)
    phases = phase_table(results, key)
    return [
        *([sheet(workloads)] if workloads else []),
        *_charts(subject, "cycles_by_type", "modules"),
        *(sheet(op_table(level, subject.top)) for level in levels),
        *_charts(subject, "runs"),
        *([sheet(phases)] if phases else []),
    ]


def partitions_page(results: Results, key: Key) -> list[Block]:
    partitions, placement, fallbacks, boundaries = (
        table[table["model"] == key.model]
        for table in (results.partitions, results.placement, results.fallbacks, results.boundaries)
    )
    work: Figures = {"nodes": ("nodes", units.count), "MACs": ("macs", units.quantity), "GOPs": ("macs", _gops)}
    crossing: Figures = {"in": ("bytes_in", units.size), "out": ("bytes_out", units.size)}
    caption, first = "per inference", results.models.loc[results.models["model"] == key.model, "workload"].iloc[0]
    if key.workload != first:  # nodes are sized for the first workload only
        work, crossing, boundaries = {"nodes": work["nodes"]}, {}, boundaries.head(0)
        caption = f"for MACs and sizes, choose the workload {first}"
    by_type = placement.groupby(["device", "op_type"], dropna=False)[["nodes", "macs"]].sum(min_count=1).reset_index()
    by_type = by_type.sort_values(["macs", "nodes"], ascending=False)
    bar = "macs" if "MACs" in work and partitions["macs"].sum() > 0 else "nodes"
    owners = results.nodes[results.nodes["model"] == key.model].set_index("node")["op"]
    reasons = [column for column in ("node", "op_type", "stage", "reason", "advice") if column in fallbacks]
    return [
        *_sheet(
            "Partitions",
            f"{caption}; a MAC is two operations",
            partitions,
            ["partition", "device"],
            {**work, **crossing},
            bar,
        ),
        *_sheet(
            "On the CPU because",
            "in the compiler's words",
            fallbacks.assign(op=fallbacks["node"].map(owners)),
            reasons,
            {},
        ),
        *_sheet("By device and op type", caption, by_type, ["op_type", "device"], work, bar),
        *_sheet(
            "Tensors that cross a boundary",
            "per inference",
            boundaries,
            ["tensor", "source", "target", "shape"],
            {"size": ("bytes", units.size)},
            "bytes",
        ),
    ]


def hardware_page(results: Results, key: Key, subject: Subject) -> list[Block]:
    resources, peak = rows_of(results.resources, key), rows_of(results.peak_tensors, key)
    ops = rows_of(results.ops, key)
    wasteful = ops[ops["wasted_us"] > 0].nlargest(CHART_BARS, "wasted_us")
    waste: Figures = {
        "time": ("time_us", units.duration),
        "efficiency": ("efficiency", units.percent),
        "wasted": ("wasted_us", units.duration),
    }
    busy: Figures = {"busy": ("utilization", units.percent)}
    return [
        *_charts(subject, "roofline", "macs"),
        *_sheet(
            "Furthest below the roofline", "per inference", wasteful, ["op", "op_type", "bound"], waste, "wasted_us"
        ),
        *_sheet("Utilisation", "of each unit or thread", resources, ["resource", "basis"], busy, "utilization"),
        *_charts(subject, "memory"),
        *_sheet(
            "Alive at the memory peak",
            "activations",
            peak.head(CHART_BARS),
            ["tensor", "shape"],
            {"size": ("bytes", units.size)},
            "bytes",
        ),
    ]


def _gops(macs: Any) -> str:
    return units.MISSING if pd.isna(macs) else f"{2 * macs / 1e9:.3g}"


def _charts(subject: Subject, *names: str) -> list[Block]:
    return [chart(drawn) for drawn in draw_available(replace(subject, top=CHART_BARS), names)]


def _sheet(
    title: str, caption: str, table: pd.DataFrame, labels: list[str], figures: Figures, bar: str | None = None
) -> list[Block]:
    """Nothing for an empty table. Columns with no data are left out."""
    if table.empty:
        return []
    labels = [column for column in labels if table[column].notna().any()]
    figures = {heading: figure for heading, figure in figures.items() if table[figure[0]].notna().any()}
    rows = [
        Row(
            tuple(units.MISSING if pd.isna(values[column]) else str(values[column]) for column in labels),
            tuple(write(values[column]) for column, write in figures.values()),
            share=float(values[bar]) if bar and pd.notna(values[bar]) else 0.0,
            ops=(values["op"],) if pd.notna(values.get("op")) else (),
        )
        for values in table.head(MAX_SHEET_ROWS).to_dict("records")
    ]
    caption += f"; the first {MAX_SHEET_ROWS} of {len(table):,}" if len(table) > MAX_SHEET_ROWS else ""
    header = Row(tuple(column.replace("_", " ") for column in labels), tuple(figures))
    return [sheet(Table(title, caption, header, tuple(rows)))]
