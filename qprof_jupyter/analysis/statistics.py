"""From one workload's events to each op's figures per inference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.analysis.warmup import MAD_TO_DEVIATION

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

SPREAD = ("mean", "std", "p50", "p95", "min", "max")
TIME_COLUMNS = ("time_us", *(f"{name}_us" for name in SPREAD))
CYCLES_COLUMNS = ("cycles", *(f"{name}_cycles" for name in SPREAD))
FIGURES = ("executions", *TIME_COLUMNS, *CYCLES_COLUMNS, "path_cycles", "overhead_us", "stalled_us")

# A stall lies this many deviations above its op's median, and alone raises the op's mean by both of the next two.
STALL_DEVIATIONS = 3
STALL_SHARE, STALL_US = 0.02, 2

_SPREAD_UNITS = {"time_us": "us", "cycles": "cycles"}


@dataclass(frozen=True)
class _Grid:
    """Where each event falls in a matrix of runs by ops."""

    cells: Integers
    shape: tuple[int, int]

    def count(self) -> Floats:
        return self.total(np.ones(len(self.cells)))

    def total(self, values: Floats) -> Floats:
        """An op that a run skipped cost it 0; an op that never has this figure stays missing."""
        missing = np.isnan(values)
        sums = np.bincount(self.cells, np.where(missing, 0, values), self.shape[0] * self.shape[1])
        matrix = sums.reshape(self.shape).astype(np.float64, copy=False)
        if missing.any():
            known = np.bincount(self.cells[~missing] % self.shape[1], minlength=self.shape[1])
            matrix[:, known == 0] = np.nan
        return matrix


def spread(samples: Floats) -> dict[str, Floats]:
    """The `SPREAD` statistics along the first axis."""
    mean = samples.mean(axis=0)
    std = samples.std(axis=0, ddof=1) if len(samples) > 1 else mean * np.nan
    low, p50, p95, high = np.percentile(samples, [0, 50, 95, 100], axis=0)
    return dict(zip(SPREAD, (mean, std, p50, p95, low, high), strict=True))


def typical_weights(totals: Floats, event_counts: Floats) -> Floats:
    """Weights that average the middle half of the runs.

    Unlike a median per op, this adds up, and unlike a plain mean it ignores disturbed runs. Runs are only ranked
    against those that executed as many ops, or a rare and costly branch would always be trimmed away.
    """
    groups = pd.Series(totals).groupby(event_counts)
    rank = groups.rank(method="first").to_numpy()
    size = groups.transform("size").to_numpy()
    trimmed = size // 4
    typical = (rank > trimmed) & (rank <= size - trimmed)
    return np.asarray(typical * size / (size - 2 * trimmed), np.float64)


def without_stalls(times: Floats, event_counts: Floats) -> Floats:
    """Cap the times, of runs by ops, at what is usual for each op among runs that executed as many.

    The system stalls whichever op is running. In a few long runs every one has a stall, so trimming whole runs would
    leave some, and one of several equal layers would seem the costliest. Over many runs, small stalls even out and
    are part of the latency, so they stay.
    """
    capped = times.copy()
    for count in np.unique(event_counts):
        alike = event_counts == count
        median = np.median(times[alike], axis=0)
        noise = MAD_TO_DEVIATION * np.median(np.abs(times[alike] - median), axis=0)
        allowance = np.maximum(STALL_DEVIATIONS * noise, alike.sum() * np.maximum(STALL_SHARE * median, STALL_US))
        capped[alike] = np.minimum(times[alike], np.where(median > 0, median + allowance, np.inf))
    return capped


def per_inference(events: pd.DataFrame, warmup_runs: Integers) -> pd.DataFrame:
    """Figures over the steady runs, indexed by the op's category code."""
    events = _steady(events, warmup_runs)
    if events.empty:
        return pd.DataFrame()
    run_index, runs = pd.factorize(events["run"].to_numpy(np.int64))
    op_index, codes = pd.factorize(events["op"].cat.codes.to_numpy())
    grid = _Grid(run_index * len(codes) + op_index, (len(runs), len(codes)))
    counts = grid.count()
    matrices = {name: grid.total(values) for name, values in _measures(events).items()}
    ranking = next(iter(matrices.values()), counts)
    events_per_run = counts.sum(axis=1)
    weights = typical_weights(np.nansum(ranking, axis=1), events_per_run)

    figures = {"executions": counts.mean(axis=0)}
    for name, matrix in matrices.items():
        figures[name] = np.average(matrix, axis=0, weights=weights)
        if unit := _SPREAD_UNITS.get(name):
            figures |= {f"{statistic}_{unit}": values for statistic, values in spread(matrix).items()}
    if {"time_us", "overhead_us"} <= matrices.keys():  # our own timing; a file's figures stay as recorded
        usual = np.average(without_stalls(matrices["time_us"], events_per_run), axis=0, weights=weights)
        figures |= {"time_us": usual, "stalled_us": figures["time_us"] - usual}
    return _clip(pd.DataFrame(figures, index=codes))


def per_capture(events: pd.DataFrame) -> pd.DataFrame:
    """Totals, with the spread of single executions, indexed by the op's category code."""
    codes = events["op"].cat.codes.to_numpy()
    figures = {"executions": pd.Series(codes).value_counts().astype(float)}
    for name, values in _measures(events).items():
        groups = pd.Series(values).groupby(codes)
        figures[name] = groups.sum(min_count=1)
        if unit := _SPREAD_UNITS.get(name):
            columns = (groups.mean(), groups.std(), groups.median(), groups.quantile(0.95), groups.min(), groups.max())
            figures |= {f"{statistic}_{unit}": column for statistic, column in zip(SPREAD, columns, strict=True)}
    return _clip(pd.DataFrame(figures))


def _steady(events: pd.DataFrame, warmup_runs: Integers) -> pd.DataFrame:
    run = events["run"].to_numpy(np.int64, na_value=-1)
    steady = (run >= 0) & ~np.isin(run, warmup_runs)
    if not steady.any():  # a trace can stop recording ops before its runs end
        steady = (run >= 0) & (run == run.max(initial=-1))
    return events if steady.all() else events[steady]


def _measures(events: pd.DataFrame) -> dict[str, Floats]:
    """Each figure that these events carry, in the order of preference for ranking runs."""
    columns = {
        "time_us": events["duration_us"] - events["overhead_us"].fillna(0),
        "path_cycles": events.get("path_cycles"),
        "cycles": events["cycles"],
        "overhead_us": events["overhead_us"],
    }
    return {
        name: column.to_numpy(np.float64, na_value=np.nan)
        for name, column in columns.items()
        if column is not None and column.notna().any()
    }


def _clip(figures: pd.DataFrame) -> pd.DataFrame:
    """Durations are whole microseconds, so single ones fall below the overhead: clipping those would bias the mean."""
    if "overhead_us" in figures and "time_us" in figures:
        figures["overhead_us"] += figures["time_us"].clip(upper=0)
    return figures.clip(lower=0)
