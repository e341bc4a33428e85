"""What comparing returns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.comparison.outputs import output_differences
from qprof_jupyter.analysis.comparison.pairing import differences
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.report import Report
from qprof_jupyter.views.comparison import both_sides, comparison_page, summarise_comparison
from qprof_jupyter.views.display import Displayed
from qprof_jupyter.views.summary.parts import Summary
from qprof_jupyter.views.viewer.payload import build_payload
from qprof_jupyter.views.viewer.timelines import Budget


class Comparison(Displayed):
    """How b differs from a. A `speedup` above 1 means that b is faster."""

    def __init__(self, a: Sequence[Profile], b: Sequence[Profile], outputs: pd.DataFrame | None = None) -> None:
        self.outputs = output_differences({}, {}) if outputs is None else outputs
        self.top = 15
        sessions = [Results(profile) for profile in a], [Results(profile) for profile in b]
        self._found = differences(*sessions)
        self.a, self.b = map(_typical, sessions)

    @property
    def models(self) -> pd.DataFrame:
        """One row per workload: both latencies, and the speed-up with its interval."""
        return self._found.models.copy()

    @property
    def modules(self) -> pd.DataFrame:
        """One row per module, without the modules within it, so the rows add up."""
        return self._found.modules.copy()

    @property
    def ops(self) -> pd.DataFrame:
        """One row per group of ops that do the same work, largest change first."""
        return self._found.ops.copy()

    @property
    def notes(self) -> list[str]:
        summary = self._summary()
        return [*summary.alerts, *summary.notes]

    def to_dataframe(self) -> pd.DataFrame:
        return self.ops

    def regressions(self, max_slowdown: float) -> pd.DataFrame:
        """The workloads whose latency grew by more than this fraction, and by more than the measurement's noise."""
        models = self._found.models
        if models["speedup"].isna().any():
            raise ProfileError(f"The latencies cannot be compared. {' '.join(self._found.notes)}")
        slowdown = 1 / models["speedup"] - 1
        return models.assign(slowdown=slowdown)[(slowdown > max_slowdown) & (slowdown > models["noise"])]

    def __repr__(self) -> str:
        return f"<Comparison of {self._found.models['model'].unique().tolist()}; print it for a summary>"

    def _summary(self) -> Summary:
        return summarise_comparison(self._found, self.outputs, self.top)

    def _payload(self, budget: Budget) -> dict[str, Any]:
        both = Results(both_sides(self.a.profile, self.b.profile, self._found, self.outputs))
        return build_payload(both, self.top, budget, [comparison_page(self._found, self.outputs)])


def _typical(sessions: list[Results]) -> Report:
    """The session of median op time, with the graph that only the first was given."""
    middle = sorted(sessions, key=lambda session: session.timed_ops["time_us"].sum())[(len(sessions) - 1) // 2].profile
    return Report(replace(sessions[0].profile, events=middle.events, runs=middle.runs, timings=middle.timings))
