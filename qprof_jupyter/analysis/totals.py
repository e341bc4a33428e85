"""What the graph and the cost model add to each row of `models`."""

import pandas as pd

from qprof_jupyter.analysis.efficiency import GIGA_PER_S
from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.analysis.partitions import is_opened_partition
from qprof_jupyter.core.emulated import emulated_ops

LEAST_RATED = 0.9  # of the op time; the efficiency of a smaller part is not the model's


def with_totals(
    models: pd.DataFrame, ops: pd.DataFrame, nodes: pd.DataFrame, path: pd.DataFrame, memory: pd.DataFrame
) -> pd.DataFrame:
    sums = models[KEYS].join(_times(ops).groupby(KEYS).sum(), on=KEYS)
    total_us = models["ops_us"].where(models["ops_us"] > 0)
    joined = models["model"].isin(nodes["model"].unique())
    real_latency = models["latency_us"].where((models["latency_us"] > 0) & ~(sums["emulated"] > 0))
    path_us = models[KEYS].join(path.groupby(KEYS)["time_us"].sum(), on=KEYS)["time_us"]
    peak = models[KEYS].join(memory.groupby(KEYS)["live_bytes"].max(skipna=False), on=KEYS)["live_bytes"]
    return models.assign(
        inserted_us=sums["inserted"].where(total_us.notna() & (joined | (sums["inserted"] > 0))),
        traced_share=(sums["traced"] / total_us).where(joined | (sums["traced"] > 0)),
        macs_coverage=(sums["costed"] / total_us).where(joined | (sums["costed"] > 0)),
        gmacs_per_s=models["macs"].astype("float64") / real_latency / GIGA_PER_S,
        efficiency=(1 - sums["wasted"] / sums["rated"]).where(sums["rated"] >= LEAST_RATED * total_us),
        critical_path_us=path_us,
        parallel_speedup=total_us / path_us,
        peak_activation_bytes=peak.astype("Int64"),
    )


def _times(ops: pd.DataFrame) -> pd.DataFrame:
    """Each top-level op's time, under every heading that applies to it."""
    time = ops["time_us"].mask(ops["nested"])
    inserted = ops["inserted"].fillna(False).astype(bool)
    covers = is_opened_partition(ops)
    has_sources = ops["sources"].map(bool).astype(bool) | covers
    return ops[KEYS].assign(
        inserted=time.where(inserted),
        traced=time.where(inserted | has_sources),
        costed=time.where(ops["macs"].notna() | covers),
        rated=time.where(ops["ideal_us"].notna()),
        wasted=ops["wasted_us"].mask(ops["nested"]),
        emulated=emulated_ops(ops),
    )
