"""What the text and static HTML forms say, as plain values. They only lay it out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, keys_of, label, rows_of
from qprof_jupyter.analysis.modules import INSERTED, NOT_MODULES
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.shares import COSTS
from qprof_jupyter.views import units
from qprof_jupyter.views.levels import Level, figure, levels_of
from qprof_jupyter.views.palette import BLUE, GREY, colours_for

NOTHING_PROFILED = "No inference was profiled."
TOP_TYPES = 8
TOP_PHASES = 16
TOP_MODULES = 8
TOP_FINDINGS = 3

_Wording = dict[str, Callable[[Any], str]]  # how to say each column of `models`
SOURCES = {
    "observed": "observed call",
    "replay": "replayed inference",
    "recorded": "recorded inference",
    "emulated": "emulated inference",
    "derived": "recorded inference",
    "operator": "traced execution",
}


@dataclass(frozen=True)
class Row:
    labels: tuple[str, ...]
    figures: tuple[str, ...]
    share: float = 0.0  # the length of the row's bar
    colour: str = GREY
    ops: tuple[str, ...] = ()  # that a click on the row selects
    is_rest: bool = False  # the sum of all that was not listed


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Row
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Advice:
    message: str
    remedy: str = ""


@dataclass(frozen=True)
class Section:
    """One model and workload."""

    title: str
    headline: str
    facts: tuple[str, ...]
    tables: tuple[Table, ...]
    findings: tuple[Advice, ...] = ()


@dataclass(frozen=True)
class Summary:
    sections: tuple[Section, ...]
    phases: Table | None
    notes: tuple[str, ...]
    alerts: tuple[str, ...]


def summarise(results: Results, top: int) -> Summary:
    sections = tuple(
        replace(_section(results, key, top), findings=_findings(results, key)) for key in keys_of(results.models)
    )
    return Summary(sections, phase_table(results), results.notes, results.alerts)


def _findings(results: Results, key: Key) -> tuple[Advice, ...]:
    findings = rows_of(results.findings, key)
    shown = tuple(map(Advice, findings["message"].head(TOP_FINDINGS), findings["advice"]))
    rest = len(findings) - len(shown)
    return (*shown, Advice(f"{rest} more in report.findings.")) if rest else shown


def _section(results: Results, key: Key, top: int) -> Section:
    model = rows_of(results.models, key).iloc[0]
    if model["scope"] == "static":
        return static_section(results, key, model, top)
    facts = [
        _spread(model),
        _usage(model),
        _work(model),
        _accounting(model),
        _warmup(model),
        *_communication(results, key),
    ]
    tables = [table for level in levels_of(results, key) for table in _level_tables(level, top)]
    return Section(
        label(key, results.models),
        _headline(model),
        tuple(filter(None, facts)),
        (*tables, *_placement_tables(results, key)),
    )


def caption(results: Results, key: Key) -> str:
    """The facts that the viewer's tiles leave out."""
    model = rows_of(results.models, key).iloc[0]
    return "\n".join(filter(None, (_usage(model), _accounting(model), _warmup(model), *_communication(results, key))))


def static_section(results: Results, key: Key, model: "pd.Series[Any]", top: int) -> Section:
    types, modules = rows_of(results.op_types, key), _telling(rows_of(results.modules, key), top)
    nodes = results.nodes[results.nodes["model"] == key.model]
    unknown = int(nodes["macs"].isna().sum())
    gaps = f"The MACs of {units.counted(unknown, 'node')} are unknown, and left out of the sums" if unknown else ""
    groups = (("MACs by op type", types.head(top), "op_type"), ("MACs by module", modules, "module"))
    tables = [_macs_table(title, table, by, nodes["macs"].sum()) for title, table, by in groups if len(table)]
    facts = tuple(filter(None, (_work(model), _usage(model), gaps)))
    return Section(
        label(key, results.models),
        f"{units.counted(len(nodes), 'node')}, not run",
        facts,
        (*tables, *_placement_tables(results, key)),
    )


def _placement_tables(results: Results, key: Key) -> list[Table]:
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


def _macs_table(title: str, table: pd.DataFrame, by: str, total: int) -> Table:
    rows = []
    for name, nodes, macs in zip(
        table[by].fillna(units.MISSING), table["ops"], table["macs"].astype(float), strict=True
    ):
        share = macs / total if total else math.nan
        figures = (units.count(nodes), units.quantity(macs), units.percent(share))
        rows.append(Row((name,), figures, 0.0 if pd.isna(share) else share, BLUE))
    return Table(title, "per inference", Row((by.replace("_", " "),), ("nodes", "MACs", "share")), tuple(rows))


def _telling(modules: pd.DataFrame, top: int) -> pd.DataFrame:
    """The costliest modules, less those that only wrap another. Nothing, if the model names no module."""
    if modules["module"].isin(NOT_MODULES).all():
        return modules.head(0)
    fullest_child = modules["module"].map(modules.groupby("parent")["ops"].max())
    return modules[modules["ops"] != fullest_child].head(top)


def _headline(model: "pd.Series[Any]") -> str:
    if model["scope"] == "capture":
        return "totals of the whole capture"
    if model["latency_source"] == "emulated":
        return f"{units.duration(model['latency_us'])} emulated, which is not a device's latency"
    if model["latency_source"] == "derived":
        return f"{units.duration(model['latency_us'])} of NPU time per inference, derived at {model['clock_mhz']:g} MHz"
    return "latency unknown" if pd.isna(model["latency_us"]) else f"{units.duration(model['latency_us'])} per inference"


def _spread(model: "pd.Series[Any]") -> str:
    if pd.isna(model["latency_us"]):
        return ""
    if pd.isna(model["steady"]):
        stated = {name: model[f"latency_{name}_us"] for name in ("mean", "min", "max")}
        figures = [f"{name} {units.duration(value)}" for name, value in stated.items() if pd.notna(value)]
        return f"As the file states it: {' · '.join(figures)}"
    sample = units.counted(model["steady"], SOURCES[model["latency_source"]])
    if model["steady"] == 1:
        return f"From {sample}"
    mean, std, p95 = (units.duration(model[f"latency_{name}_us"]) for name in ("mean", "std", "p95"))
    rate = "" if pd.isna(model["throughput_per_s"]) else f" · {units.quantity(model['throughput_per_s'])} per s"
    return f"Median of {sample} · mean {mean} ± {std} · p95 {p95}{rate}"


def _usage(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "calls": lambda calls: units.counted(calls, "call"),
        "share": lambda share: f"{units.percent(share)} of the cell",
        "inputs": lambda origin: f"{origin} inputs",
        "shapes": str,
        "providers": str,
        "threads": lambda threads: units.counted(threads, "thread") if threads else "",
    }
    return _worded(model, wording)


def _work(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "macs": lambda macs: f"{units.quantity(macs)} MACs",
        "parameters": lambda parameters: f"{units.quantity(parameters)} parameters",
        "gmacs_per_s": lambda rate: f"{units.quantity(rate * 1e9)} MACs per s" if rate else "",
        "efficiency": lambda share: f"{units.percent(share)} of the roofline",
        "peak_activation_bytes": lambda peak: f"activations peak at {units.size(peak)}",
    }
    return _worded(model, wording)


def _worded(model: "pd.Series[Any]", wording: _Wording) -> str:
    parts = [word(model[column]) for column, word in wording.items() if pd.notna(model[column])]
    return " · ".join(filter(None, parts))


def _operator(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "cycles": lambda cycles: f"{units.quantity(cycles)} cycles",
        "gb_per_s": lambda rate: f"{rate:,.1f} GB/s",
        "bound": lambda bound: f"bound by {bound}",
        "call_us": lambda call_us: f"the whole call takes {units.duration(call_us)}",
    }
    return f"The operator alone: {_worded(model, wording)}"


def _accounting(model: "pd.Series[Any]") -> str:
    if model["latency_source"] == "operator":
        return _operator(model)
    if pd.isna(model["ops_us"]):
        return ""
    parts = [f"Ops add up to {units.duration(model['ops_us'])}"]
    gap = model["unattributed_us"]
    if pd.notna(gap) and model["latency_us"] > 0:
        amount = f"{units.duration(abs(gap))} ({units.percent(abs(gap) / model['latency_us'])})"
        parts.append(f"no op explains {amount}" if gap >= 0 else f"{amount} more than the latency")
    if model["inserted_us"] > 0:
        parts.append(f"{units.duration(model['inserted_us'])} in ops that the runtime inserted")
    if pd.notna(model["overhead_us"]):
        parts.append(f"{units.duration(model['overhead_us'])} of profiler cost taken out")
    return " · ".join(parts)


def _warmup(model: "pd.Series[Any]") -> str:
    if pd.isna(model["first_us"]):
        return ""
    left_out = units.counted(model["warmup"], SOURCES[model["latency_source"]]) if model["warmup"] else "none"
    return f"Warm-up: {left_out} left out · the first inference took {units.duration(model['first_us'])}"


def _communication(results: Results, key: Key) -> list[str]:
    facts = []
    for total in rows_of(results.communication, key).to_dict("records"):
        timed = pd.notna(total["time_us"])
        amount = units.duration(total["time_us"]) if timed else f"{units.quantity(total['cycles'])} cycles"
        facts.append(f"{total['kind'].capitalize()}, apart from the ops: {amount}")
    return facts


def _level_tables(level: Level, top: int) -> list[Table]:
    tables = [_type_table(level), op_table(level, top)]
    modules = _telling(level.modules, TOP_MODULES)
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


def phase_table(results: Results, key: Key | None = None) -> Table | None:
    if results.phases.empty:
        return None
    several = key is None and len(results.models) > 1
    phases = results.phase_summary
    if key:
        phases = phases[(phases["model"] == key.model) & (phases["workload"].fillna(key.workload) == key.workload)]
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
