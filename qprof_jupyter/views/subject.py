"""Resolve the user's choice of model, workload and level into what one chart shows."""

from dataclasses import dataclass

import pandas as pd

from qprof_jupyter.analysis.keys import by_time_taken, label, rows_of
from qprof_jupyter.analysis.phases import phases_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.arguments import whole_number
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.views.levels import Level, levels_of


@dataclass(frozen=True)
class Subject:
    title: str
    level: Level | None
    latencies: pd.DataFrame
    phases: pd.DataFrame
    modules: pd.DataFrame
    peaks: pd.DataFrame
    memory: pd.DataFrame
    memory_samples: pd.DataFrame
    top: int


def choose_subject(
    results: Results,
    top: int,
    model: str | None = None,
    workload: str | None = None,
    nested: bool | None = None,
    basis: str | None = None,
) -> Subject:
    """By default, the workload that took the most time."""
    models = _named(_named(results.models, "model", model), "workload", workload)
    key = by_time_taken(models)[0]
    level = _choose_level(levels_of(results, key), nested, basis)
    counters = rows_of(results.counters, key).dropna(subset=["time_us", "value"])
    return Subject(
        title=label(key, results.models) + " (emulated)" * bool(rows_of(models, key)["basis"].eq("emulated").any()),
        level=level,
        latencies=rows_of(results.latencies, key),
        phases=phases_of(results.phase_summary, key),
        modules=level.modules if level else rows_of(results.modules, key),
        peaks=results.peaks[results.peaks["model"] == key.model],
        memory=rows_of(results.memory, key),
        memory_samples=counters[counters["unit"] == "bytes"],
        top=whole_number("top", top, least=1),
    )


def _named(models: pd.DataFrame, column: str, name: str | None) -> pd.DataFrame:
    if name is None:
        return models
    known = list(models[column].unique())
    if name not in known:
        raise ProfileError(f"There is no {column} {name!r}. Choose from: {', '.join(map(repr, known))}.")
    return models[models[column] == name]


def _choose_level(levels: list[Level], nested: bool | None, basis: str | None) -> Level | None:
    fitting = [level for level in levels if nested in (None, level.nested) and basis in (None, level.share_basis)]
    if levels and not fitting:
        choices = "; ".join(f"nested={level.nested}, basis={level.share_basis!r}" for level in levels)
        raise ProfileError(f"No ops match that choice of nested and basis. Choose from: {choices}.")
    costly = [level for level in fitting if level.ops[level.cycles_column].sum() > 0]
    # A model that is one NPU partition has nothing to show at the top level.
    informative = [level for level in costly if len(level.ops) > 1]
    return next(iter(informative or costly), None)
