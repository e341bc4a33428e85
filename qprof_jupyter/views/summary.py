"""What the text and static HTML forms say, as plain values. They only lay it out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, keys_of, label, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.shares import COSTS
from qprof_jupyter.views import units
from qprof_jupyter.views.levels import Level, figure, levels_of
from qprof_jupyter.views.palette import GREY, colours_for

NOTHING_PROFILED = "No inference was profiled."
TOP_TYPES = 8

_SOURCES = {"observed": "observed call", "replay": "replayed inference", "recorded": "recorded inference"}


@dataclass(frozen=True)
class Row:
    labels: tuple[str, ...]
    figures: tuple[str, ...]
    share: float = 0.0  # the length of the row's bar
    colour: str = GREY


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Row
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Section:
    """One model and workload."""

    title: str
    headline: str
    facts: tuple[str, ...]
    tables: tuple[Table, ...]


@dataclass(frozen=True)
class Summary:
    sections: tuple[Section, ...]
    phases: Table | None
    notes: tuple[str, ...]


def summarise(results: Results, top: int) -> Summary:
    sections = tuple(_section(results, key, top) for key in keys_of(results.models))
    return Summary(sections, _phase_table(results), results.notes)


def _section(results: Results, key: Key, top: int) -> Section:
    model = rows_of(results.models, key).iloc[0]
    facts = [_spread(model), _usage(model), _accounting(model), _warmup(model), *_communication(results, key)]
    tables = [table for level in levels_of(results, key) for table in (_type_table(level), _op_table(level, top))]
    return Section(label(key, results.models), _headline(model), tuple(filter(None, facts)), tuple(tables))


def _headline(model: "pd.Series[Any]") -> str:
    if model["scope"] == "capture":
        return "totals of the whole capture"
    return "latency unknown" if pd.isna(model["latency_us"]) else f"{units.duration(model['latency_us'])} per inference"


def _spread(model: "pd.Series[Any]") -> str:
    if pd.isna(model["latency_us"]):
        return ""
    sample = units.counted(model["steady"], _SOURCES[model["latency_source"]])
    if model["steady"] == 1:
        return f"From {sample}"
    mean, std, p95 = (units.duration(model[f"latency_{name}_us"]) for name in ("mean", "std", "p95"))
    return f"Median of {sample} · mean {mean} ± {std} · p95 {p95} · {units.quantity(model['throughput_per_s'])} per s"


def _usage(model: "pd.Series[Any]") -> str:
    wording: dict[str, Callable[[Any], str]] = {
        "calls": lambda calls: units.counted(calls, "call"),
        "share": lambda share: f"{units.percent(share)} of the cell",
        "inputs": lambda origin: f"{origin} inputs",
        "shapes": str,
        "providers": str,
        "threads": lambda threads: units.counted(threads, "thread") if threads else "",
    }
    parts = [word(model[column]) for column, word in wording.items() if pd.notna(model[column])]
    return " · ".join(filter(None, parts))


def _accounting(model: "pd.Series[Any]") -> str:
    if pd.isna(model["ops_us"]):
        return ""
    parts = [f"Ops add up to {units.duration(model['ops_us'])}"]
    gap = model["unattributed_us"]
    if pd.notna(gap) and model["latency_us"] > 0:
        amount = f"{units.duration(abs(gap))} ({units.percent(abs(gap) / model['latency_us'])})"
        parts.append(f"no op explains {amount}" if gap >= 0 else f"{amount} more than the latency")
    if pd.notna(model["overhead_us"]):
        parts.append(f"{units.duration(model['overhead_us'])} of profiler cost taken out")
    return " · ".join(parts)


def _warmup(model: "pd.Series[Any]") -> str:
    if pd.isna(model["first_us"]):
        return ""
    left_out = units.counted(model["warmup"], _SOURCES[model["latency_source"]]) if model["warmup"] else "none"
    return f"Warm-up: {left_out} left out · the first inference took {units.duration(model['first_us'])}"


def _communication(results: Results, key: Key) -> list[str]:
    facts = []
    for total in rows_of(results.communication, key).to_dict("records"):
        timed = pd.notna(total["time_us"])
        amount = units.duration(total["time_us"]) if timed else f"{units.quantity(total['cycles'])} cycles"
        facts.append(f"{total['kind'].capitalize()}, apart from the ops: {amount}")
    return facts


def _type_table(level: Level) -> Table:
    subject = "Cycles" if level.shares_are_of_cycles else "Time"
    return _cost_table(f"{subject} by op type", level, level.op_types, ("op_type",), "ops", TOP_TYPES)


def _op_table(level: Level, top: int) -> Table:
    labels = ("op", "op_type", "device") if level.ops["device"].nunique() > 1 else ("op", "op_type")
    return _cost_table("Costliest ops", level, level.ops, labels, "executions", top)


def _cost_table(title: str, level: Level, table: pd.DataFrame, labels: tuple[str, ...], tally: str, top: int) -> Table:
    """The first `top` rows of `table`, and one more for all the rest."""
    columns = [column for column in COSTS if table[column].notna().any()]
    colours = colours_for(level.op_types["op_type"])

    def row(names: tuple[str, ...], values: Any, colour: str) -> Row:
        costs = (figure(column, values[column]) for column in columns)
        share = 0.0 if pd.isna(values["share"]) else values["share"]
        return Row(names, (units.count(values[tally]), *costs, units.percent(values["share"])), share, colour)

    shown = table.head(top)[[*labels, tally, *columns, "share"]].fillna(dict.fromkeys(labels, units.MISSING))
    rows = [
        row(tuple(values[name] for name in labels), values, colours.get(values["op_type"], GREY))
        for values in shown.to_dict("records")
    ]
    if len(table) > top:
        rest = table[[tally, *columns, "share"]].iloc[top:]
        rows.append(row((f"{len(rest):,} more", *[""] * (len(labels) - 1)), rest.sum(min_count=1), GREY))

    caption = "; ".join(f"{level.name(column)} {level.basis(column)}" for column in columns)
    header = Row(tuple(name.replace("_", " ") for name in labels), (tally, *map(level.name, columns), "share"))
    return Table(title + level.place, f"{level.scope}; {caption}", header, tuple(rows))


def _phase_table(results: Results) -> Table | None:
    if results.phases.empty:
        return None
    several = len(results.models) > 1
    rows = []
    for phase in results.phase_summary.to_dict("records"):
        owner = [name for name in (phase["model"], phase["workload"]) if pd.notna(name)] if several else []
        when = "per inference" if phase["per_inference"] else "set-up"
        rows.append(Row((" · ".join([*owner, phase["path"]]), when), (units.duration(phase["time_us"]),)))
    header = Row(("phase", "when"), ("time",))
    return Table("Phases", "a phase includes those within it", header, tuple(rows)) if rows else None
