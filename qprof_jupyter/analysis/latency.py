"""Choose the series of inferences that a workload's latency comes from, and summarise it."""

import pandas as pd

from qprof_jupyter.analysis.clock import has_derived_latency
from qprof_jupyter.analysis.keys import KEYS, Key, keys_of, rows_of
from qprof_jupyter.analysis.statistics import SPREAD, spread
from qprof_jupyter.core.emulated import EMULATED

ENOUGH_OBSERVED = 20  # steady calls; with fewer, a replay gives the better median

_PREFERRED = (("operator", 1), ("observed", ENOUGH_OBSERVED), ("replay", 1), ("observed", 1), ("recorded", 1))
_SERIES_COLUMNS = [*KEYS, "source", "number", "warmup", "latency_us"]
_SUMMARY = {
    "latency_us": "float64",
    "latency_source": "str",
    **{f"latency_{name}_us": "float64" for name in SPREAD},
    "first_us": "float64",
    "steady": "Int64",
    "warmup": "Int64",
}


def latency_series(models: pd.DataFrame, timings: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Each workload's chosen inferences in order, warm-up included."""
    replayed = pd.MultiIndex.from_frame(timings.loc[timings["source"] == "replay", KEYS])
    has_better = timings["queued"].fillna(False) & pd.MultiIndex.from_frame(timings[KEYS]).isin(replayed)
    timed = timings[~has_better].rename(columns={"call": "number"})[_SERIES_COLUMNS]
    recorded = runs.rename(columns={"run": "number"}).assign(source="recorded")[_SERIES_COLUMNS]
    candidates = pd.concat([timed, recorded], ignore_index=True).dropna(subset="latency_us")
    candidates = candidates.sort_values("number", kind="stable")
    chosen = [_choose(rows_of(candidates, key)) for key in keys_of(models[models["scope"] != "capture"])]
    return pd.concat([candidates.head(0), *chosen], ignore_index=True)


def runs_table(runs: pd.DataFrame, timings: pd.DataFrame) -> pd.DataFrame:
    """The profiled runs; for a workload that has none, its replayed inferences."""
    replays = timings[timings["source"] == "replay"].rename(columns={"call": "run"})
    profiled = pd.MultiIndex.from_frame(replays[KEYS]).isin(pd.MultiIndex.from_frame(runs[KEYS]))
    return pd.concat([runs, replays[~profiled].filter(list(runs.columns))], ignore_index=True)


def model_table(models: pd.DataFrame, series: pd.DataFrame, calls: pd.DataFrame, ops: pd.DataFrame) -> pd.DataFrame:
    summaries = [_summarise(key, series, calls) for key in keys_of(models)]
    latency = pd.DataFrame(summaries, columns=list(_SUMMARY), index=models.index).astype(_SUMMARY)
    latency = latency.fillna(models.filter(list(_SUMMARY)))  # a file of aggregates states them, and has no series
    totals = ops[~ops["nested"]].groupby(KEYS)[["time_us", "overhead_us"]].sum(min_count=1)
    totals = models[KEYS].join(totals, on=KEYS)
    derived = has_derived_latency(models) & latency["latency_us"].notna()
    latency = latency.assign(latency_source=latency["latency_source"].mask(derived, "derived"))
    emulated = (models["basis"] == EMULATED) & latency["latency_us"].notna()
    latency = latency.assign(latency_source=latency["latency_source"].mask(emulated, EMULATED))
    table = models.assign(
        **{name: latency[name] for name in _SUMMARY},
        throughput_per_s=1e6 / latency["latency_us"].where((latency["latency_us"] > 0) & ~emulated),
        ops_us=totals["time_us"],
        overhead_us=totals["overhead_us"],
        unattributed_us=latency["latency_us"] - totals["time_us"],
        macs=models["macs"] if "macs" in models else pd.Series(index=models.index, dtype="Int64"),
    )
    leading = [*KEYS, "calls", "share", "latency_us", "latency_source", "ops_us", "unattributed_us"]
    return table[[*leading, *table.columns.drop(leading)]]


def _choose(candidates: pd.DataFrame) -> pd.DataFrame:
    steady = candidates.loc[~candidates["warmup"], "source"].value_counts()
    for source, least in _PREFERRED:
        if steady.get(source, 0) >= least:
            return candidates[candidates["source"] == source]
    return candidates.head(0)


def _summarise(key: Key, series: pd.DataFrame, calls: pd.DataFrame) -> dict[str, object]:
    series = rows_of(series, key)
    if series.empty:
        return {}
    steady = series.loc[~series["warmup"], "latency_us"].to_numpy()
    statistics = spread(steady)
    observed = rows_of(calls, key).sort_values("call")
    return {
        "latency_us": statistics["p50"],
        "latency_source": series["source"].iloc[0],
        **{f"latency_{name}_us": value for name, value in statistics.items()},
        "first_us": (series if observed.empty else observed)["latency_us"].iloc[0],
        "steady": len(steady),
        "warmup": len(series) - len(steady),
    }
