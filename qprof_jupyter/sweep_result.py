"""What a sweep returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.sweep import Row, measured, sweep_table
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile, merge, renamed
from qprof_jupyter.core.storage import load_profile
from qprof_jupyter.report import Report
from qprof_jupyter.views.display import Displayed
from qprof_jupyter.views.summary.parts import Summary
from qprof_jupyter.views.sweep import describe, summarise_sweep, sweep_notes, sweep_page, varied
from qprof_jupyter.views.viewer.payload import build_payload
from qprof_jupyter.views.viewer.timelines import Budget

if TYPE_CHECKING:
    import altair as alt

REPORTS_IN_CELL, REPORTS_IN_PAGE = 1, 24  # the quickest ones
FIGURES = ("latency", "throughput")


class Sweep(Displayed):
    """The results of a sweep: a row and a report for each configuration."""

    def __init__(self, labels: Sequence[Mapping[str, Any]], rows: Sequence[Row | None], files: Sequence[Path]) -> None:
        self._table = sweep_table(labels, rows)
        self._varied = varied(self._table, list(dict.fromkeys(name for own in labels for name in own)))
        self._files = files

    @property
    def notes(self) -> list[str]:
        return list(sweep_notes(self._table))

    def to_dataframe(self) -> pd.DataFrame:
        """One row per configuration. A failed one has its `error`."""
        return self._table.copy()

    def best(self, by: str = "latency") -> "pd.Series[Any]":
        """The row with the lowest `latency` or the highest `throughput`. Its `name` is its number."""
        good = self._measured(by)
        return good.iloc[good["latency_us"].argmin() if by == "latency" else good["throughput_per_s"].argmax()]

    def report(self, number: int) -> Report:
        """The full report of the configuration in this row."""
        if number not in self._table.index:
            raise ProfileError(f"There is no configuration {number!r}. They are numbered 0 to {len(self._table) - 1}.")
        if pd.notna(error := self._table["error"][number]):
            raise ProfileError(f"Configuration {number} has no report. {error}")
        return Report(load_profile(self._files[number]))

    def chart(self, name: str = "latency", x: str | None = None) -> "alt.Chart | alt.LayerChart":
        """How `latency` or `throughput` scales along the setting `x`."""
        from qprof_jupyter.views.drawing.offline import offline
        from qprof_jupyter.views.drawing.scaling import scaling

        if x not in (None, *self._varied):
            raise ProfileError(f"{x!r} was not swept. Choose from: {', '.join(self._varied)}.")
        return offline(scaling(self._measured(name), self._varied, name, x))

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self)} configurations; print it for a summary>"

    def _measured(self, figure: str) -> pd.DataFrame:
        if figure not in FIGURES:
            raise ProfileError(f"A sweep has {' and '.join(FIGURES)}, not {figure!r}.")
        if (good := measured(self._table)).empty:
            raise ProfileError(f"No configuration was measured on a device. {' '.join(self.notes)}")
        return good

    def _summary(self) -> Summary:
        return summarise_sweep(self._table, self._varied)

    def _payload(self, budget: Budget) -> dict[str, Any] | None:
        limit = REPORTS_IN_PAGE if budget.every_inference else REPORTS_IN_CELL
        shown = self._table[self._table["error"].isna()].sort_values("latency_us").head(limit)
        if shown.empty:
            return None
        profiles = [self._titled(number) for number in shown.index]
        rest = f"The other tabs have the quickest {len(shown)} of {len(self)}; sweep.report(number) has each."
        merged = replace(merge(profiles), notes=(*self.notes, *([rest] if len(shown) < len(self) else [])))
        # Whole timelines of every configuration would make the page huge.
        return build_payload(
            Results(merged), 15, budget._replace(every_inference=False), [sweep_page(self._table, self._varied)]
        )

    def _titled(self, number: int) -> Profile:
        title = f"{number}: {describe(self._table.iloc[number], self._varied)}"
        return renamed(load_profile(self._files[number]), lambda _: title)
