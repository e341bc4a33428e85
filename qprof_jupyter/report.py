"""What profiling returns: the tables, and the ways to see and export them."""

from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.clock import with_clock
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.warmup import with_warmup
from qprof_jupyter.core.profile import Profile


class _Table:
    """A table of the report's results. Each access gives a copy-on-write copy, so edits never reach the report."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, report: "Report", owner: type) -> pd.DataFrame:
        return getattr(report._results, self._name).copy(deep=False)


class Report:
    models = _Table()
    calls = _Table()
    runs = _Table()
    events = _Table()
    ops = _Table()
    op_types = _Table()
    phases = _Table()

    def __init__(self, profile: Profile, top: int = 15) -> None:
        self.profile = profile
        self._results = Results(profile)
        self._top = top

    @property
    def metadata(self) -> Mapping[str, Any]:
        return deepcopy(dict(self.profile.metadata))

    @property
    def notes(self) -> list[str]:
        return list(self._results.notes)

    def with_warmup(self, n: int) -> "Report":
        return Report(with_warmup(self.profile, n), self._top)

    def with_clock(self, mhz: float) -> "Report":
        return Report(with_clock(self.profile, mhz), self._top)

    def to_dataframe(self) -> pd.DataFrame:
        return self.ops

    def save(self, path: str | PathLike[str]) -> Path:
        from qprof_jupyter.core.storage import save_profile

        path = Path(path).expanduser()
        save_profile(self.profile, path)
        return path
