"""Caveats that follow from the figures themselves."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import keys_of, label, rows_of

TOLERATED_GAP = 0.10
FEW_INFERENCES = 5
ENOUGH_COVERED = 0.99

Rule = Callable[["pd.Series[Any]", pd.DataFrame], str | None]  # a row of `models`, and that workload's ops


def derive_notes(models: pd.DataFrame, ops: pd.DataFrame) -> list[str]:
    """Each note once, naming the workloads that it is about unless it is about all of them."""
    workloads = [(key, models.iloc[row], rows_of(ops, key)) for row, key in enumerate(keys_of(models))]
    subjects: dict[str, list[str]] = {}
    for rule in _RULES:
        for key, model, own_ops in workloads:
            if note := rule(model, own_ops):
                subjects.setdefault(note, []).append(label(key, models))
    return [note if len(names) == len(models) else f"{', '.join(names)}: {note}" for note, names in subjects.items()]


def _gap(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if pd.isna(model["unattributed_us"]) or model["latency_us"] <= 0:
        return None
    gap = model["unattributed_us"] / model["latency_us"]
    if gap > TOLERATED_GAP:
        return f"No op explains {100 * gap:.0f} % of the latency. That time is shown apart, not spread over the ops."
    if gap < -TOLERATED_GAP:
        return (
            f"Op times add up to {-100 * gap:.0f} % more than the latency. "
            "Ops may overlap, or profiling or other load slowed the profiled runs."
        )
    return None


def _few_inferences(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if pd.isna(model["steady"]) or model["basis"] == "emulated" or model["steady"] >= FEW_INFERENCES:
        return None
    count = "one inference" if model["steady"] == 1 else f"only {model['steady']} inferences"
    return f"The latency rests on {count}, so it may be far from typical. Record more runs."


def _recorded(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if model["latency_source"] != "recorded":
        return None
    uncorrected = pd.notna(model["ops_us"]) and pd.isna(model["overhead_us"])
    subject = "Latency and op times are as recorded, and include" if uncorrected else "The latency includes"
    return f"{subject} the cost of the runtime's own profiler."


def _no_clock(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if pd.notna(model["clock_mhz"]):
        return None
    for basis, figures in (("time_basis", "op times"), ("cycles_basis", "cycles")):
        if (ops[basis] == "derived").any():
            return f"The clock is unknown, so there are no {figures}. Set it with report.with_clock(mhz=...)."
    return None


def _generated_inputs(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if model["inputs"] != "generated":
        return None
    return "The inputs were generated. If the model's work depends on their values, profile it with real inputs."


def _untraced(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if pd.isna(model["parameters"]) or not model["traced_share"] < ENOUGH_COVERED:
        return None
    return f"{100 * (1 - model['traced_share']):.0f} % of the op time could not be traced to nodes of the model."


def _uncosted(model: "pd.Series[Any]", ops: pd.DataFrame) -> str | None:
    if pd.isna(model["parameters"]) or not model["macs_coverage"] < ENOUGH_COVERED:
        return None
    types = ops.loc[ops["macs"].isna() & ~ops["nested"], "op_type"].dropna().unique()[:3]
    examples = f", such as {', '.join(types)}" if len(types) else ""
    covered = 100 * model["macs_coverage"]
    return f"MACs are known for {covered:.1f} % of the op time. Totals leave out the rest{examples}."


_RULES: tuple[Rule, ...] = (_gap, _untraced, _uncosted, _few_inferences, _recorded, _generated_inputs, _no_clock)
