"""The one record that capture and every reader produce, and that every analysis and view starts from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from qprof_jupyter.core.origin import Origin
from qprof_jupyter.core.tables import SCHEMAS, conform, stack


@dataclass(frozen=True, eq=False)
class Profile:
    """Tables as `core.tables` describes them. Treat them as read-only: `dataclasses.replace` makes a changed copy."""

    models: pd.DataFrame = field(default_factory=pd.DataFrame)
    timings: pd.DataFrame = field(default_factory=pd.DataFrame)
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    ops: pd.DataFrame = field(default_factory=pd.DataFrame)
    phases: pd.DataFrame = field(default_factory=pd.DataFrame)
    nodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    graph: pd.DataFrame = field(default_factory=pd.DataFrame)
    tensors: pd.DataFrame = field(default_factory=pd.DataFrame)
    fallbacks: pd.DataFrame = field(default_factory=pd.DataFrame)
    peaks: pd.DataFrame = field(default_factory=pd.DataFrame)
    resources: pd.DataFrame = field(default_factory=pd.DataFrame)
    counters: pd.DataFrame = field(default_factory=pd.DataFrame)
    metadata: Mapping[str, Any] = field(default_factory=dict)  # JSON values; no host names or absolute paths
    notes: tuple[str, ...] = ()  # what is missing and why, most important first
    origins: Mapping[str, Origin] = field(default_factory=dict)  # by model; never saved

    def __post_init__(self) -> None:
        for name in SCHEMAS:
            object.__setattr__(self, name, conform(name, getattr(self, name)))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in SCHEMAS}

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))


def merge(profiles: Sequence[Profile]) -> Profile:
    """Put the rows of several profiles into one. Where their metadata disagree, the later one wins."""
    if not profiles:
        return Profile()
    tables = {name: stack([getattr(profile, name) for profile in profiles]) for name in SCHEMAS}
    metadata = {key: value for profile in profiles for key, value in profile.metadata.items()}
    notes = tuple(dict.fromkeys(note for profile in profiles for note in profile.notes))
    origins = {model: origin for profile in profiles for model, origin in profile.origins.items()}
    return Profile(**tables, metadata=metadata, notes=notes, origins=origins)


def renamed(profile: Profile, name: Callable[[str], str]) -> Profile:
    """The same profile with other names for its models."""
    tables: dict[str, Any] = {
        key: table.assign(model=table["model"].map(name)) for key, table in profile.tables().items()
    }
    return replace(profile, **tables, origins={name(model): origin for model, origin in profile.origins.items()})
