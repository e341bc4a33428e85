"""AI Core counters: how busy each pipe was, and which one bounds a kernel."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.readers.ascend.table import Figures

PIPES = {
    "mac": "mac (matrix unit)",
    "vec": "vec (vector unit)",
    "scalar": "scalar (scalar unit)",
    "mte1": "mte1 (L1 to L0 moves)",
    "mte2": "mte2 (memory loads)",
    "mte3": "mte3 (memory stores)",
    "fixpipe": "fixpipe (matrix results)",
}
CORES = ("aic", "aiv")  # cube and vector; a chip with one kind of core has only the first
# A core's time is worked out from its cycles, and can exceed the task's a little.
PLAUSIBLE_FACTOR, PLAUSIBLE_EXTRA_US = 2.0, 2.0

_PIPE = re.compile(rf"(?:(aic|aiv)_)?({'|'.join(PIPES)}|cube)(?:_exe)?_(ratio|time\(us\))")
_COUNTER = re.compile(r"^ai[cv]_|_ratio|_rate|_fops|_bw|_datas|_hit|_miss|^memory_bound|^cube_utilization")
_RENAMED = {"aicore_time(us)": "aic_time_us", "total_cycles": "aic_total_cycles"}
_UNITS = {"(gb/s)": "_gb_per_s", "(%)": "_percent"}
_RATIO = re.compile(r"_ratio|_rate|_bw|_bound|_percent")
_LABELS = {f"{pipe}_ratio": label for pipe, label in PIPES.items()}
_WEIGHT = "weight of "

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Counters(NamedTuple):
    by_op: pd.DataFrame
    resources: pd.DataFrame
    discarded: int  # tasks whose counters cannot be true


def counter_name(title: str) -> str | None:
    """One name for a counter on every chip; None for other columns."""
    title = title.replace(" (", "(").replace(" ", "_")
    if pipe := _PIPE.fullmatch(title):
        core, unit, measure = pipe.groups()
        return f"{core or 'aic'}_{unit.replace('cube', 'mac')}_{'ratio' if measure == 'ratio' else 'time_us'}"
    if title in _RENAMED or not _COUNTER.search(title):
        return _RENAMED.get(title)
    for unit, suffix in _UNITS.items():
        title = title.replace(unit, suffix)
    return re.sub(r"\W+", "_", title).strip("_")


def counter_columns(titles: Iterable[str]) -> dict[str, str]:
    """The counters to read from a task table. A pipe's time only repeats its ratio."""
    wanted = (title for title in titles if not (_PIPE.fullmatch(title) and title.endswith("(us)")))
    return {name: title for title in wanted if (name := counter_name(title))}


def is_ratio(name: str) -> bool:
    return bool(_RATIO.search(name))


def sum_counters(figures: Figures, group: NDArray[Any], count: int) -> tuple[Figures, Figures]:
    """Split some tasks' figures into those that are no counters, and what `summarise_counters` needs of each group.

    Ratios are weighted by task time; the rest are per execution.
    """
    duration = figures["duration_us"]
    ran, corrupt = _cores_that_ran(figures)
    counted = ran["aic"] | ran["aiv"]
    weighted: list[tuple[str, Floats, NDArray[Any]]] = [
        (name, ratio, duration) for name, ratio in _pipe_ratios(figures, ran)
    ]
    for name in filter(_is_other_counter, figures):
        weighted.append((name, figures[name], ran.get(name[:3], counted) * (duration if is_ratio(name) else 1.0)))

    addends = {"counted_us": counted * duration, "discarded": corrupt * 1.0}
    for name, values, weights in weighted:
        unknown = np.isnan(values)
        if unknown.any():
            values, weights = np.where(unknown, 0, values), np.where(unknown, 0, weights)
        addends |= {name: values * weights, _WEIGHT + name: weights}
    sums = {name: np.bincount(group, values, count).astype(np.float64) for name, values in addends.items()}
    return {name: values for name, values in figures.items() if not _COUNTER.search(name)}, sums


def summarise_counters(sums: pd.DataFrame, op: NDArray[Any]) -> Counters:
    """`op` numbers the op of each row of `sums`."""
    totals = sums.groupby(op).sum()
    names = [name for name in totals.columns if _WEIGHT + name in totals]
    by_op = pd.DataFrame({name: totals[name] / totals[_WEIGHT + name] for name in names}, index=totals.index)
    by_op = by_op.dropna(axis=1, how="all")
    if "scalar_ratio" in by_op:  # other metric groups have a few of the pipes, and so cannot name the busiest
        by_op = pd.concat([_bounds(by_op.filter(list(_LABELS))), by_op], axis=1).dropna(axis=1, how="all")

    whole = totals.sum()
    busy = {
        _LABELS[name]: whole[name] / whole["counted_us"] for name in _LABELS if name in whole and whole["counted_us"]
    }
    resources = pd.DataFrame({"resource": list(busy), "utilization": np.minimum(list(busy.values()), 1)})
    return Counters(by_op, resources.assign(basis="measured"), int(whole.get("discarded", 0)))


def _is_other_counter(name: str) -> bool:
    return bool(_COUNTER.search(name)) and not _PIPE.fullmatch(name)


def _core_time(tasks: Figures, core: str) -> Floats:
    return tasks.get(f"{core}_time_us", tasks["duration_us"])


def _cores_that_ran(tasks: Figures) -> tuple[dict[str, Flags], Flags]:
    """For each kind of core, the tasks that used it; and apart from those, the tasks whose counters cannot be true."""
    ran = {core: _ran(tasks, core) for core in CORES}
    plausible = PLAUSIBLE_FACTOR * tasks["duration_us"] + PLAUSIBLE_EXTRA_US
    corrupt = np.any([ran[core] & (_core_time(tasks, core) > plausible) for core in CORES], axis=0)
    return {core: ran[core] & ~corrupt for core in CORES}, corrupt


def _ran(tasks: Figures, core: str) -> Flags:
    """The kind of core that a kernel did not use shows zeros."""
    evidence = [name for name in (f"{core}_time_us", f"{core}_total_cycles") if name in tasks]
    ran = np.zeros(len(tasks["duration_us"]), bool)
    for name in evidence or [name for name in tasks if name.startswith(f"{core}_")]:
        ran |= tasks[name] > 0
    for name in evidence:
        ran &= tasks[name] != 0
    return ran


def _pipe_ratios(tasks: Figures, ran: dict[str, Flags]) -> Iterator[tuple[str, Floats]]:
    """Against the time of the slower kind of core, so that one which finished early is not taken for the bound."""
    times = {core: np.where(ran[core], _core_time(tasks, core), np.nan) for core in CORES}
    longest = np.fmax(*times.values())
    longest[longest == 0] = np.nan
    scale = {core: times[core] / longest for core in CORES}
    for ratio in _LABELS:
        if scaled := [tasks[f"{core}_{ratio}"] * scale[core] for core in CORES if f"{core}_{ratio}" in tasks]:
            yield ratio, reduce(np.fmax, scaled)


def _bounds(ratios: pd.DataFrame) -> pd.DataFrame:
    highest = ratios.max(axis=1)
    pipe = ratios.fillna(0).idxmax(axis=1).map(_LABELS)
    return pd.DataFrame({"bound": pipe, "bound_ratio": highest}).where(highest > 0, axis=0)
