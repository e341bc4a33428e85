"""Every table that can be derived from a profile, each computed when it is first needed."""

from functools import cached_property

import pandas as pd

from qprof_jupyter.analysis.latency import latency_series, model_table, runs_table
from qprof_jupyter.analysis.notes import derive_notes
from qprof_jupyter.analysis.ops import communication_table, op_table
from qprof_jupyter.analysis.phases import phase_summary
from qprof_jupyter.analysis.shares import roll_up
from qprof_jupyter.analysis.warmup import mark_runs, mark_timings
from qprof_jupyter.core.profile import Profile


class Results:
    """What views draw from. The tables are shared, so treat them as read-only."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @cached_property
    def models(self) -> pd.DataFrame:
        return model_table(self.profile.models, self.latencies, self.calls, self.ops)

    @cached_property
    def latencies(self) -> pd.DataFrame:
        """The inferences that each workload's latency came from, warm-up included."""
        return latency_series(self.profile.models, self._timings, self._profiled_runs)

    @cached_property
    def calls(self) -> pd.DataFrame:
        observed = self._timings[self._timings["source"] == "observed"]
        return observed.drop(columns="source").reset_index(drop=True)

    @cached_property
    def runs(self) -> pd.DataFrame:
        return runs_table(self._profiled_runs, self._timings)

    @property
    def events(self) -> pd.DataFrame:
        return self.profile.events

    @cached_property
    def ops(self) -> pd.DataFrame:
        return op_table(self.profile, self._profiled_runs)

    @cached_property
    def op_types(self) -> pd.DataFrame:
        return roll_up(self.ops, "op_type", self.profile.models)

    @cached_property
    def communication(self) -> pd.DataFrame:
        return communication_table(self.profile, self._profiled_runs)

    @property
    def phases(self) -> pd.DataFrame:
        return self.profile.phases

    @cached_property
    def phase_summary(self) -> pd.DataFrame:
        return phase_summary(self.profile.phases, self.runs)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.profile.notes, *derive_notes(self.models, self.ops))))

    @cached_property
    def _timings(self) -> pd.DataFrame:
        return mark_timings(self.profile.timings)

    @cached_property
    def _profiled_runs(self) -> pd.DataFrame:
        return mark_runs(self.profile.runs)
