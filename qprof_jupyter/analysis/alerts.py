"""What a reader must know before looking at any figure."""

from collections.abc import Iterator

import pandas as pd

from qprof_jupyter.analysis.keys import keys_of, label, rows_of
from qprof_jupyter.core.devices import NOT_A_DEVICE, device_of
from qprof_jupyter.core.emulated import EMULATED
from qprof_jupyter.core.units import duration
from qprof_jupyter.core.workloads import shapes_vary

CPU = "CPUExecutionProvider"
NOT_ASKED_FOR = (CPU, NOT_A_DEVICE)
DISTURBED_RATIO = 2
DISTURBED_US = 1000  # about the least that a thread loses when the system sets it aside


def alerts(models: pd.DataFrame, ops: pd.DataFrame, partitions: pd.DataFrame) -> Iterator[str]:
    for model, providers in (
        models.dropna(subset="providers").drop_duplicates("model")[["model", "providers"]].to_numpy()
    ):
        used = set(ops.loc[ops["model"] == model, "provider"].dropna())
        devices = set(partitions.loc[partitions["model"] == model, "device"])
        for provider in providers.split(", "):
            idle = provider not in used if used else bool(devices) and device_of(provider) not in devices
            if idle and provider not in NOT_ASKED_FOR:
                yield f"{provider} was asked for and runs no node of {model}. report.fallbacks says why."
    if ((models["basis"] == EMULATED) & (models["scope"] != "static")).any():
        yield (
            "Cycles and times are emulated, and say nothing about a device's speed. "
            "The partitioning, fusions and compile times are real."
        )


def disturbed(models: pd.DataFrame, ops: pd.DataFrame) -> Iterator[str]:
    """Time lost to another program adds to the latency, and to any op that it hits in most runs."""
    for key, model in zip(keys_of(models), models.to_dict("records"), strict=True):
        if pd.isna(model["overhead_us"]) or shapes_vary(model["shapes"]):  # not our measurement, or not the same work
            continue
        own = rows_of(ops, key)
        own = own[own["inside"].isna() & ~own["nested"]]
        typical, best = own["time_us"].sum() + own["stalled_us"].sum(), own["min_us"].sum()
        if typical > max(DISTURBED_RATIO * best, best + DISTURBED_US):
            yield (
                f"The times of {label(key, models)} are unreliable: its ops took {duration(typical)}, and each "
                f"op's fastest run to {duration(best)}. Another program probably shared the cores. Stop it and "
                "profile again."
            )


def worst_split(fallbacks: pd.DataFrame) -> Iterator[str]:
    for worst in fallbacks[fallbacks["splits"] > 0].drop_duplicates("model").to_dict("records"):
        yield (
            f"{worst['node']} ({worst['op_type']}) splits {worst['model']} most: it lies in a stretch of "
            f"CPU nodes that keeps {worst['splits'] + 1} partitions apart. {worst['advice']}"
        )
