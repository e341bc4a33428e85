"""What a reader must know before looking at any figure."""

from collections.abc import Iterator

import pandas as pd

from qprof_jupyter.core.devices import device_of
from qprof_jupyter.core.emulated import EMULATED

CPU = "CPUExecutionProvider"
NOT_ASKED_FOR = (CPU, "AzureExecutionProvider")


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


def worst_split(fallbacks: pd.DataFrame) -> Iterator[str]:
    for worst in fallbacks[fallbacks["splits"] > 0].drop_duplicates("model").to_dict("records"):
        yield (
            f"{worst['node']} ({worst['op_type']}) splits {worst['model']} most: it lies in a stretch of "
            f"CPU nodes that keeps {worst['splits'] + 1} partitions apart. {worst['advice']}"
        )
