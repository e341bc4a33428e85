"""A workload's events, one inference at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.categories import first_rows, number_rows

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


class _Series(NamedTuple):
    counter: str
    unit: str
    at: NDArray[np.float64]
    values: NDArray[np.float64]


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
    place, places = _distinct(events[["thread", "device"]])
    lane_of_place, lane_names = pd.factorize(places["thread"].fillna(places["device"]).fillna("all"))
    labels = events.get("name", events["op"])  # a vendor's events may be pieces of an op, with names of their own
    name, names = _distinct(pd.DataFrame({"label": labels, "op": events["op"], "kind": events["kind"]}))
    names = names.fillna({"label": names["op"], "kind": "compute"}).fillna("")
    table = pd.DataFrame(
        {"name": name, "lane": lane_of_place[place], "start": start, "length": length, "run": events["run"]}
    )
    counters = _counter_series(rows_of(results.counters, key), axis) if not order_only else []
    recorded = runs.to_dict("index")
    inferences = []
    for number, own in _by_run(table):
        inference = recorded.get(number, {})
        in_step = axis.unit == "us" and not order_only and pd.notna(inference.get("start_us"))
        origin = min(inference["start_us"], own["start"][0]) if in_step else own["start"][0]
        span = np.nanmax([(own["start"] + own["length"]).max() - origin, inference["latency_us"] if in_step else 0])
        own["start"] = own["start"] - origin
        inferences.append(
            {
                "run": None if number == WHOLE_CAPTURE else number,
                "roles": roles.get(number, []),
                "warmup": bool(inference.get("warmup")),
                "span": float(span),
                **{column: values.round(3).tolist() for column, values in own.items()},
                "counters": _counters(counters, origin, span),
            }
        )
    ops = rows_of(results.ops, key)
    devices = " and ".join(places["device"].dropna().unique()) or "Ops"
    bases = set(ops.loc[ops["op"].isin(names["op"]), axis.basis])
    return {
        "title": f"{devices} ({'time' if axis.unit == 'us' else 'cycles'})",
        "unit": axis.unit,
        "basis": "emulated" if "emulated" in bases else "measured",
        "order_only": order_only,
        "lanes": [f"thread {name}" if name.lstrip("-").isdigit() else name for name in lane_names],
        "names": names.to_dict("records"),
        "inferences": inferences,
    }


def _distinct(labels: pd.DataFrame) -> tuple[NDArray[Any], pd.DataFrame]:
    """Each row's number, and the distinct rows as text. Only those few are spelt out."""
    categories = labels.astype("category")
    numbers = number_rows(categories, categories.columns)
    return numbers, categories.iloc[first_rows(numbers)].astype("str")


def _by_run(table: pd.DataFrame) -> Iterator[tuple[int, dict[str, NDArray[Any]]]]:
    """Each run's columns, by start and then longest first. As arrays, since there can be thousands of runs."""
    run = table["run"].to_numpy(np.int64)
    columns = {str(name): table[name].to_numpy() for name in table.columns.drop("run")}
    order = np.lexsort((-columns["length"], columns["start"], run))
    for rows in np.split(order, np.flatnonzero(np.diff(run[order])) + 1):
        yield int(run[rows[0]]), {name: values[rows] for name, values in columns.items()}


def _counter_series(counters: pd.DataFrame, axis: Axis) -> list[_Series]:
    counters = counters.dropna(subset=[axis.counter_position, "value"])
    series = []
    for (name, unit), samples in counters.groupby(["counter", "unit"], sort=False) if len(counters) else ():
        samples = samples.sort_values(axis.counter_position)
        series.append(
            _Series(str(name), str(unit), samples[axis.counter_position].to_numpy(), samples["value"].to_numpy())
        )
    return series


def _counters(series: list[_Series], origin: float, span: float) -> list[dict[str, Any]]:
    """Each counter during one inference, starting with the value that it had before."""
    found = []
    for name, unit, at, values in series:
        first, end = at.searchsorted([origin, origin + span], "right")
        during = slice(max(0, first - 1), end)
        if len(at[during]):
            offsets = (at[during] - origin).clip(0).round(3)
            found.append({"counter": name, "unit": unit, "at": offsets.tolist(), "value": values[during].tolist()})
    return found
