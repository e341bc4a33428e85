"""Tell the slow first inferences from the steady ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.core.arguments import whole_number
from qprof_jupyter.core.profile import Profile

MAD_TO_DEVIATION = 1.4826  # for normal noise
DEVIATIONS = 4
LEAST_EXCESS = 0.25  # on a very quiet machine, a few per cent would otherwise count as slow
MOST_EXCESS = 1.0  # twice the median is slow, however poorly a short series estimates its noise


def leading_slow(latencies: NDArray[np.float64]) -> int:
    """How many inferences at the start are slow against the later half. Never more than half."""
    half = len(latencies) // 2
    later = latencies[half:][~np.isnan(latencies[half:])]
    if not len(later):
        return 0
    median = np.median(later)
    noise = MAD_TO_DEVIATION * np.median(np.abs(later - median))
    limit = median + np.clip(DEVIATIONS * noise, LEAST_EXCESS * median, MOST_EXCESS * median)
    return int(np.logical_and.accumulate(latencies[:half] > limit).sum())


def mark_runs(runs: pd.DataFrame) -> pd.DataFrame:
    return _mark(runs, KEYS, "run")


def mark_timings(timings: pd.DataFrame) -> pd.DataFrame:
    return _mark(timings, [*KEYS, "source"], "call")


def with_warmup(profile: Profile, count: int) -> Profile:
    """Mark the first `count` inferences of every series as warm-up, and the rest as steady."""
    count = whole_number("The number of warm-up inferences", count, least=0)
    runs = profile.runs.assign(warmup=profile.runs["run"] < count)
    timings = profile.timings.assign(warmup=profile.timings["call"] < count)
    return replace(profile, runs=mark_runs(runs), timings=mark_timings(timings))


def _mark(table: pd.DataFrame, series_keys: list[str], number: str) -> pd.DataFrame:
    """Fill in `warmup` where it is missing, and keep at least the last inference of each series steady."""
    warmup = table["warmup"].fillna(False).to_numpy(bool, copy=True)
    for _, series in table.sort_values(number, kind="stable").groupby(series_keys, dropna=False):
        slow = series.head(leading_slow(series["latency_us"].to_numpy()))
        warmup[slow.index[slow["warmup"].isna()]] = True
        if warmup[series.index].all():
            warmup[series.index[-1]] = False
    return table.assign(warmup=warmup)
