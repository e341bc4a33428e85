"""AI Core counters: how busy each pipe was, and which one bounds a kernel."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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

Floats = NDArray[np.float64]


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


def summarise_counters(tasks: pd.DataFrame, op: NDArray[Any], count: int) -> Counters:
    """`op` numbers each task's op, below `count`. Ratios are weighted by task time; the rest are per execution."""
    duration = tasks["duration_us"].to_numpy()
    corrupt = np.zeros(len(tasks), bool)
    ran = {core: _ran(tasks, core) for core in CORES}
    for core in CORES:
        corrupt |= ran[core] & (_core_time(tasks, core) > PLAUSIBLE_FACTOR * duration + PLAUSIBLE_EXTRA_US)
    ran = {core: ran[core] & ~corrupt for core in CORES}
    counted = ran["aic"] | ran["aiv"]

    ratios = _pipe_ratios(tasks, ran)
    by_op = pd.DataFrame({f"{pipe}_ratio": _mean(ratio, duration, op, count) for pipe, ratio in ratios.items()})
    by_op = by_op.reindex(range(count)).dropna(axis=1, how="all")
    if "scalar_ratio" in by_op:  # other metric groups have a few of the pipes, and so cannot name the busiest
        by_op = pd.concat([_bounds(by_op), by_op], axis=1)
    for name in filter(_is_other_counter, tasks.columns):
        values = np.where(ran.get(name[:3], counted), tasks[name], np.nan)
        by_op[name] = _mean(values, duration if is_ratio(name) else np.ones(len(tasks)), op, count)

    total = duration[counted].sum()
    busy = {PIPES[pipe]: np.nansum(ratio * duration) / total for pipe, ratio in ratios.items() if total}
    resources = pd.DataFrame({"resource": list(busy), "utilization": np.minimum(list(busy.values()), 1)})
    return Counters(by_op.dropna(axis=1, how="all"), resources.assign(basis="measured"), int(corrupt.sum()))


def _is_other_counter(name: str) -> bool:
    return bool(_COUNTER.search(name)) and not _PIPE.fullmatch(name)


def _core_time(tasks: pd.DataFrame, core: str) -> Floats:
    return np.asarray(tasks.get(f"{core}_time_us", tasks["duration_us"]), np.float64)


def _ran(tasks: pd.DataFrame, core: str) -> NDArray[np.bool_]:
    """The kind of core that a kernel did not use shows zeros."""
    evidence = tasks.filter([f"{core}_time_us", f"{core}_total_cycles"])
    if evidence.columns.empty:
        return (tasks.filter(regex=f"^{core}_") > 0).any(axis=1).to_numpy(bool)
    return ((evidence > 0).any(axis=1) & (evidence != 0).all(axis=1)).to_numpy(bool)


def _pipe_ratios(tasks: pd.DataFrame, ran: dict[str, NDArray[np.bool_]]) -> dict[str, Floats]:
    """Against the time of the slower kind of core, so that one which finished early is not taken for the bound."""
    times = {core: np.where(ran[core], _core_time(tasks, core), np.nan) for core in CORES}
    longest = np.fmax(*times.values())
    longest[longest == 0] = np.nan
    scale = {core: times[core] / longest for core in CORES}
    ratios: dict[str, Floats] = {}
    for pipe in PIPES:
        for core in CORES:
            if (name := f"{core}_{pipe}_ratio") in tasks:
                ratio = tasks[name].to_numpy() * scale[core]
                ratios[pipe] = np.fmax(ratios[pipe], ratio, out=ratio) if pipe in ratios else ratio
    return ratios


def _mean(values: Floats, weights: Floats, op: NDArray[Any], count: int) -> Floats:
    unknown = np.isnan(values)
    if unknown.any():
        values, weights, op = values[~unknown], weights[~unknown], op[~unknown]
    totals = np.bincount(op, values * weights, count)
    weight = np.bincount(op, weights, count)
    return np.asarray(totals / np.where(weight > 0, weight, np.nan), np.float64)


def _bounds(ratios: pd.DataFrame) -> pd.DataFrame:
    highest = ratios.max(axis=1)
    pipe = ratios.fillna(0).idxmax(axis=1).map({f"{pipe}_ratio": label for pipe, label in PIPES.items()})
    return pd.DataFrame({"bound": pipe, "bound_ratio": highest}).where(highest > 0, axis=0)
