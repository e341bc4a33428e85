"""A workload's events, one inference at a time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results

WHOLE_CAPTURE = -1  # stands for the run of events that belong to none


class Axis(NamedTuple):
    unit: str
    start: str
    length: str
    basis: str
    counter_position: str


AXES = (
    Axis("us", "start_us", "duration_us", "time_basis", "time_us"),
    Axis("cycles", "start_cycles", "cycles", "cycles_basis", "cycles"),
)


class Budget(NamedTuple):
    every_inference: bool  # or only the first, the median and the slowest
    events: int


def timelines(results: Results, key: Key, budget: Budget) -> tuple[list[dict[str, Any]], bool]:
    """The timelines, and whether they leave anything out. An event that has both a time and cycles is shown in time."""
    events, runs = rows_of(results.events, key), rows_of(results.runs, key).set_index("run")
    events = events.assign(run=events["run"].fillna(WHOLE_CAPTURE))
    if len(runs) and (events["run"] != WHOLE_CAPTURE).any():
        events = events[events["run"].isin(runs.index)]
    roles = _roles(runs[runs.index.isin(events["run"])], events)
    shown = events[events["run"].isin(_chosen_runs(events, roles, budget))]
    shown = (
        shown[shown.groupby("run").cumcount() < budget.events // min(3, max(1, len(roles)))]
        if len(shown) > budget.events
        else shown
    )
    timed = shown["duration_us"].notna()
    parts = zip(AXES, (shown[timed], shown[~timed & shown["cycles"].notna()]), strict=True)
    found = [_timeline(results, key, part, axis, runs, roles) for axis, part in parts if len(part)]
    return found, len(shown) < len(events)


def _roles(runs: pd.DataFrame, events: pd.DataFrame) -> dict[int, list[str]]:
    if runs.empty:
        return {}
    cost = runs["latency_us"]
    if cost.isna().any():
        cost = events.groupby("run")[["duration_us", "cycles"]].sum().sum(axis=1).reindex(runs.index)
    steady = cost[~runs["warmup"] | bool(runs["warmup"].all())].sort_values()
    picks = {"median": steady.index[(len(steady) - 1) // 2], "first": runs.index.min(), "slowest": steady.index[-1]}
    roles: dict[int, list[str]] = {}
    for role, run in picks.items():
        roles.setdefault(int(run), []).append(role)
    return roles


def _chosen_runs(events: pd.DataFrame, roles: dict[int, list[str]], budget: Budget) -> list[int]:
    sizes = events["run"].value_counts(sort=False).sort_index()
    if not roles:
        return list(sizes.index)
    others = sizes.drop(list(roles)) if budget.every_inference else sizes.head(0)
    return [*roles, *others.index[others.cumsum() + sizes[list(roles)].sum() <= budget.events]]


def _timeline(
    results: Results, key: Key, events: pd.DataFrame, axis: Axis, runs: pd.DataFrame, roles: dict[int, list[str]]
) -> dict[str, Any]:
    order_only = bool(events[axis.start].isna().any())
    length = events["span_us"].fillna(events[axis.length]) if axis.unit == "us" else events[axis.length]
    start = length.groupby(events["run"]).cumsum() - length if order_only else events[axis.start]
    lane, lanes = pd.factorize(events["thread"].astype("str").fillna(events["device"].astype("str")).fillna("all"))
    labels = events.get("name", events["op"])  # a vendor's events may be pieces of an op, with names of their own
    described = pd.DataFrame({"label": labels, "op": events["op"], "kind": events["kind"]}).astype("str")
    described = described.fillna({"label": described["op"], "kind": "compute"}).fillna("")
    table = pd.DataFrame({"name": described.groupby(list(described), sort=False).ngroup(), "lane": lane})
    table = table.assign(start=start, length=length)
    counters = rows_of(results.counters, key).dropna(subset=[axis.counter_position, "value"])
    inferences = []
    for run, own in table.groupby(events["run"]):
        number = int(run)
        inference = runs.loc[number].to_dict() if number in runs.index else {}
        in_step = axis.unit == "us" and not order_only and pd.notna(inference.get("start_us"))
        origin = min(inference["start_us"], own["start"].min()) if in_step else own["start"].min()
        span = np.nanmax([(own["start"] + own["length"]).max() - origin, inference["latency_us"] if in_step else 0])
        own = own.assign(start=own["start"] - origin).sort_values(["start", "length"], ascending=[True, False])
        inferences.append(
            {
                "run": None if number == WHOLE_CAPTURE else number,
                "roles": roles.get(number, []),
                "warmup": bool(inference.get("warmup")),
                "span": float(span),
                **own.round(3).to_dict("list"),
                "counters": [] if order_only else _counters(counters, axis, origin, span),
            }
        )
    ops = rows_of(results.ops, key)
    devices = " and ".join(events["device"].dropna().unique()) or "Ops"
    bases = set(ops.loc[ops["op"].isin(events["op"]), axis.basis])
    return {
        "title": f"{devices} ({'time' if axis.unit == 'us' else 'cycles'})",
        "unit": axis.unit,
        "basis": "emulated" if "emulated" in bases else "measured",
        "order_only": order_only,
        "lanes": [f"thread {name}" if name.lstrip("-").isdigit() else name for name in lanes],
        "names": described.drop_duplicates().to_dict("records"),
        "inferences": inferences,
    }


def _counters(counters: pd.DataFrame, axis: Axis, origin: float, span: float) -> list[dict[str, Any]]:
    """Each counter during one inference, starting with the value that it had before."""
    found = []
    for (name, unit), samples in counters.groupby(["counter", "unit"], sort=False) if len(counters) else ():
        samples = samples.sort_values(axis.counter_position)
        at = samples[axis.counter_position].to_numpy() - origin
        during = slice(max(0, int(at.searchsorted(0, "right")) - 1), int(at.searchsorted(span, "right")))
        if len(at[during]):
            values = {"at": at[during].clip(0).round(3).tolist(), "value": samples["value"].iloc[during].tolist()}
            found.append({"counter": name, "unit": unit, **values})
    return found
