"""Pair the workloads of two sides, compare each pair, and say what makes the comparison doubtful."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from qprof_jupyter.analysis.comparison.differences import Side, latency_row, op_tables
from qprof_jupyter.analysis.keys import Key, keys_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.emulated import EMULATED
from qprof_jupyter.core.errors import ProfileError


@dataclass(frozen=True)
class Differences:
    models: pd.DataFrame
    modules: pd.DataFrame
    ops: pd.DataFrame
    pairs: list[tuple[Key, Key]]
    notes: tuple[str, ...]


def differences(a: Sequence[Results], b: Sequence[Results]) -> Differences:
    """Each side is a list of sessions, and the two took turns."""
    pairs = _pair(*(_timed_keys(side[0], name) for name, side in (("a", a), ("b", b))))
    models, modules, ops = [], [], []
    notes: list[str] = []
    for key_a, key_b in pairs:
        sides = Side(a, key_a), Side(b, key_b)
        names = {"model": key_a.model if key_a.model == key_b.model else f"{key_a.model} vs {key_b.model}"}
        names["workload"] = key_b.workload
        own_ops, own_modules, by_type = op_tables(*sides)
        models.append(names | latency_row(*sides))
        ops.append(pd.concat([pd.DataFrame(names, own_ops.index), own_ops], axis=1))
        modules.append(pd.concat([pd.DataFrame(names, own_modules.index), own_modules], axis=1))
        notes += _doubts(*sides, by_type)
    for name, side, paired in zip("ab", (a, b), zip(*pairs, strict=True), strict=True):
        notes += [
            f"Only {name} has {key.model}, {key.workload}." for key in keys_of(side[0].models) if key not in paired
        ]
    if len(a) == 1:
        notes.append(
            "Each side is one session, so only large differences get a verdict. "
            "To resolve small ones, compare the models."
        )
    all_modules, all_ops = (pd.concat(parts, ignore_index=True) for parts in (modules, ops))
    return Differences(pd.DataFrame(models), all_modules, all_ops, pairs, tuple(dict.fromkeys(notes)))


def _timed_keys(results: Results, name: str) -> list[Key]:
    keys = keys_of(results.models[results.models["scope"] != "static"])
    if not keys:
        raise ProfileError(
            f"The report {name} has nothing that ran, so there is nothing to compare. Profile the model."
        )
    return keys


def _pair(a: list[Key], b: list[Key]) -> list[tuple[Key, Key]]:
    if len(a) == len(b) == 1:
        return [(a[0], b[0])]
    one_model_each = len({key.model for key in a}) == len({key.model for key in b}) == 1
    pairs = [(x, y) for x in a for y in b if x.workload == y.workload and (one_model_each or x.model == y.model)]
    if not pairs:
        listed = ("; ".join(f"{key.model}, {key.workload}" for key in keys) for keys in (a, b))
        raise ProfileError(
            "No workload is on both sides: a has {}, and b has {}. Profile the same inputs.".format(*listed)
        )
    return pairs


def _doubts(a: Side, b: Side, by_type: bool) -> Iterator[str]:
    if by_type:
        yield "The models are unrelated, so their ops are compared by op type."
    for what, column in (("shapes", "shapes"), ("threads", "threads"), ("scopes", "scope")):
        first, second = ("the default" if pd.isna(side.model[column]) else side.model[column] for side in (a, b))
        if first != second and (column == "threads" or "the default" not in (first, second)):
            yield f"The {what} differ: {first} in a, and {second} in b."
    machines = [side.sessions[0].profile.metadata.get("machine", {}) for side in (a, b)]
    if unlike := [
        key for key in machines[0] if key != "python" and machines[1].get(key, machines[0][key]) != machines[0][key]
    ]:
        yield (
            "The machines differ: "
            + "; ".join(f"{key} {machines[0][key]} against {machines[1][key]}" for key in unlike)
            + "."
        )
    kinds = a.latency_kind(), b.latency_kind()
    if EMULATED in kinds:
        yield "Emulated figures say nothing about speed, so they are lined up and get no verdict."
    elif kinds[0] != kinds[1]:
        yield "The two sides were not measured the same way, so unlike figures are lined up and get no verdict."
