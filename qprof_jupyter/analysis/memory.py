"""Activation memory, from when each tensor is written and last read.

This is what the graph needs in its stored order. A runtime adds scratch space, and may overwrite an input in place.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.keys import KEYS, keys_of, rows_of
from qprof_jupyter.analysis.steps import Step
from qprof_jupyter.core.profile import Profile

_NAMES = dict.fromkeys(KEYS, "str")
_MEMORY = _NAMES | {"op": "str", "op_type": "str"}
_MEMORY |= dict.fromkeys(["step", "live_bytes", "known_bytes", "unknown_tensors"], "Int64")
_AT_PEAK = _NAMES | dict.fromkeys(["tensor", "role", "dtype", "shape"], "str") | {"bytes": "Int64"}
_ARENA = ["arena_bytes", "requested_bytes", "arena_delta_bytes"]


@dataclass
class _Life:
    first: int
    last: int


def liveness(profile: Profile, steps: Mapping[str, list[Step]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The bytes alive at each op, and the tensors alive at each workload's peak."""
    optimized = profile.tensors[profile.tensors["graph"] == "optimized"]
    usage, peaks = [], []
    for key in keys_of(profile.models):
        tensors = rows_of(optimized, key)
        if key.model not in steps or tensors.empty:
            continue
        lives = _lives(steps[key.model], tensors)
        live = _live_bytes(steps[key.model], lives)
        peak = live["known_bytes"].argmax()
        at_peak = lives[(lives["first"] <= peak) & (peak <= lives["last"])]
        usage.append(live.assign(**key._asdict()))
        peaks.append(at_peak.sort_values("bytes", ascending=False, kind="stable").assign(**key._asdict()))
    return _typed(usage, _MEMORY), _typed(peaks, _AT_PEAK)


def with_arena(memory: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Add the allocator's own figures, as medians over each op's executions."""
    recorded = [column for column in _ARENA if column in events]
    if not recorded:
        return memory
    keys = [*KEYS, "op"]
    medians = events.groupby(keys)[recorded].median().round().astype("Int64").reset_index()
    return memory.merge(medians.astype(dict.fromkeys(keys, "str")), how="left", on=keys)


def _lives(steps: list[Step], tensors: pd.DataFrame) -> pd.DataFrame:
    """Each tensor that owns memory, with the first and last step that needs it."""
    from qprof_jupyter.graph.cost import VIEWS  # it brings in onnx, which is slow to import

    roles = dict(zip(tensors["tensor"].tolist(), tensors["role"].tolist(), strict=True))
    lives = {name: _Life(0, 0) for name, role in roles.items() if role == "input"}
    owner = {name: name for name in lives}
    for position, step in enumerate(steps):
        for name in step.inputs:
            if name in owner:
                lives[owner[name]].last = max(lives[owner[name]].last, position)
        for index, name in enumerate(step.outputs):
            if index == 0 and step.op_type in VIEWS and step.inputs:
                if step.inputs[0] in owner:
                    owner[name] = owner[step.inputs[0]]
            elif name and roles.get(name) != "constant":
                owner[name], lives[name] = name, _Life(position, position)
            if name in owner and roles.get(name) == "output":
                lives[owner[name]].last = len(steps) - 1
    rows = [(name, life.first, life.last) for name, life in lives.items()]
    table = pd.DataFrame(rows, columns=["tensor", "first", "last"]).astype({"tensor": "str"})
    return table.merge(tensors.drop(columns=KEYS), how="left", on="tensor")


def _live_bytes(steps: list[Step], lives: pd.DataFrame) -> pd.DataFrame:
    def alive(amounts: pd.Series) -> pd.Series:
        changes = np.zeros(len(steps) + 1, np.int64)
        np.add.at(changes, lives["first"].to_numpy(np.intp), amounts.to_numpy(np.int64))
        np.subtract.at(changes, lives["last"].to_numpy(np.intp) + 1, amounts.to_numpy(np.int64))
        return pd.Series(changes.cumsum()[:-1], dtype="Int64")

    known, unknown = alive(lives["bytes"].fillna(0)), alive(lives["bytes"].isna())
    return pd.DataFrame(
        {
            "op": [step.op for step in steps],
            "op_type": [step.op_type for step in steps],
            "step": range(len(steps)),
            "live_bytes": known.where(unknown == 0),
            "known_bytes": known,
            "unknown_tensors": unknown,
        }
    )


def _typed(parts: list[pd.DataFrame], types: dict[str, str]) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(types))
    return table[list(types)].astype(types)
