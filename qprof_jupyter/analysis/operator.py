"""Where one operator was profiled alone, the headline figures are its own and not those of the call around it."""

import pandas as pd

from qprof_jupyter.analysis.efficiency import GIGA_PER_S
from qprof_jupyter.analysis.keys import keys_of, rows_of

OPERATOR = "operator"


def own_ops(ops: pd.DataFrame) -> pd.DataFrame:
    return ops[~ops["inserted"].fillna(False) & ~ops["nested"]]


def with_operator_figures(models: pd.DataFrame, ops: pd.DataFrame) -> pd.DataFrame:
    alone = models[models["latency_source"] == OPERATOR]
    if alone.empty:
        return models
    figures = pd.DataFrame([_figures(own_ops(rows_of(ops, key))) for key in keys_of(alone)], alone.index)
    return figures.combine_first(models)[models.columns.union(figures.columns, sort=False)].astype(models.dtypes)


def _figures(ops: pd.DataFrame) -> dict[str, object]:
    total = ops[["time_us", "cycles", "macs", "bytes", "ideal_us"]].astype(float).sum(skipna=False)
    elapsed_us = total["time_us"] or float("nan")
    return {
        "latency_us": total["time_us"],
        "ops_us": total["time_us"],
        "unattributed_us": 0.0,
        "throughput_per_s": 1e6 / elapsed_us,
        "cycles": total["cycles"],
        "gmacs_per_s": total["macs"] / elapsed_us / GIGA_PER_S,
        "gb_per_s": total["bytes"] / elapsed_us / GIGA_PER_S,
        "efficiency": min(total["ideal_us"] / elapsed_us, 1.0),
        "bound": ops["bound"].iloc[0],
    }
