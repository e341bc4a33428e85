"""How rows of different tables find their model and workload."""

from typing import NamedTuple

import numpy as np
import pandas as pd

KEYS = ["model", "workload"]


class Key(NamedTuple):
    model: str
    workload: str


def keys_of(models: pd.DataFrame) -> list[Key]:
    return [Key(*names) for names in zip(models["model"], models["workload"], strict=True)]


def by_time_taken(models: pd.DataFrame) -> list[Key]:
    """What took the most time over all its calls comes first."""
    taken = models["latency_us"].fillna(models["ops_us"]) * models["calls"].fillna(models["steady"]).fillna(1)
    if models["share"].notna().all():
        taken = models["share"]
    return keys_of(models.iloc[np.argsort(-taken.astype(float).fillna(0).to_numpy(), kind="stable")])


def rows_of(table: pd.DataFrame, key: Key) -> pd.DataFrame:
    wanted = (table["model"] == key.model) & (table["workload"] == key.workload)
    return table if wanted.all() else table[wanted]


def label(key: Key, models: pd.DataFrame) -> str:
    """The model's name, and the workload's where the model has several."""
    several = (models["model"] == key.model).sum() > 1
    return f"{key.model} · {key.workload}" if several else key.model
