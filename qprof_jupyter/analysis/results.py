"""Every table that can be derived from a profile, each computed when it is first needed."""

from functools import cached_property

import pandas as pd

from qprof_jupyter.analysis.alerts import CPU, alerts, disturbed, worst_split
from qprof_jupyter.analysis.critical_path import with_critical
from qprof_jupyter.analysis.efficiency import with_efficiency
from qprof_jupyter.analysis.fallbacks import with_advice
from qprof_jupyter.analysis.findings.rules import finding_table
from qprof_jupyter.analysis.findings.workload import Tables
from qprof_jupyter.analysis.latency import latency_series, model_table, runs_table
from qprof_jupyter.analysis.memory import liveness, with_arena
from qprof_jupyter.analysis.modules import module_table, ops_or_nodes
from qprof_jupyter.analysis.notes import derive_notes
from qprof_jupyter.analysis.operator import with_operator_figures
from qprof_jupyter.analysis.ops import communication_table, op_table
from qprof_jupyter.analysis.partitions import boundary_table, partition_table, placement_table
from qprof_jupyter.analysis.phases import phase_summary
from qprof_jupyter.analysis.shares import roll_up
from qprof_jupyter.analysis.steps import Step, steps_by_model
from qprof_jupyter.analysis.totals import with_totals
from qprof_jupyter.analysis.warmup import mark_runs, mark_timings
from qprof_jupyter.core.profile import Profile


class Results:
    """What views draw from. The tables are shared, so treat them as read-only."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @cached_property
    def models(self) -> pd.DataFrame:
        timed = model_table(self.profile.models, self.latencies, self.calls, self.ops)
        totals = with_totals(timed, self.ops, self.nodes, self.critical_path, self._liveness[0])
        return with_operator_figures(totals, self.ops)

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

    @property
    def ops(self) -> pd.DataFrame:
        return self._ops_and_path[0]

    @cached_property
    def timed_ops(self) -> pd.DataFrame:
        """`ops` without what the graph and the cost model add, for those who need only the times."""
        return op_table(self.profile, self._profiled_runs)

    @cached_property
    def op_types(self) -> pd.DataFrame:
        return roll_up(self._parts, "op_type", self.profile.models)

    @cached_property
    def modules(self) -> pd.DataFrame:
        return module_table(self._parts, self.profile.models)

    @property
    def critical_path(self) -> pd.DataFrame:
        return self._ops_and_path[1]

    @cached_property
    def memory(self) -> pd.DataFrame:
        return with_arena(self._liveness[0], self.events)

    @property
    def peak_tensors(self) -> pd.DataFrame:
        return self._liveness[1]

    @property
    def nodes(self) -> pd.DataFrame:
        return self.profile.nodes

    @cached_property
    def partitions(self) -> pd.DataFrame:
        return partition_table(self.placement, self.boundaries)

    @cached_property
    def placement(self) -> pd.DataFrame:
        return placement_table(self.nodes, self.ops)

    @cached_property
    def boundaries(self) -> pd.DataFrame:
        return boundary_table(self.nodes, self.profile.tensors)

    @cached_property
    def fallbacks(self) -> pd.DataFrame:
        return with_advice(self.profile.fallbacks, self.nodes, self.profile.tensors)

    @cached_property
    def findings(self) -> pd.DataFrame:
        return finding_table(Tables(self.profile, self.models, self.ops, self.fallbacks, self.partitions))

    @cached_property
    def alerts(self) -> tuple[str, ...]:
        """Notes that head the report."""
        accelerated = self.profile.models["providers"].fillna(CPU).ne(CPU).any()
        partitions = self.partitions if accelerated else self.nodes.head(0)
        return (*alerts(self.profile.models, self.profile.ops, partitions), *disturbed(self.models, self.ops))

    @property
    def peaks(self) -> pd.DataFrame:
        return self.profile.peaks

    @property
    def resources(self) -> pd.DataFrame:
        return self.profile.resources

    @property
    def counters(self) -> pd.DataFrame:
        return self.profile.counters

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
        return tuple(
            dict.fromkeys((*self.profile.notes, *worst_split(self.fallbacks), *derive_notes(self.models, self.ops)))
        )

    @cached_property
    def _ops_and_path(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        ops = with_efficiency(self.timed_ops, self.profile)
        return with_critical(ops, self._steps)

    @cached_property
    def _parts(self) -> pd.DataFrame:
        return ops_or_nodes(self.ops, self.profile)

    @cached_property
    def _steps(self) -> dict[str, list[Step]]:
        return steps_by_model(self.profile.graph)

    @cached_property
    def _liveness(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return liveness(self.profile, self._steps)

    @cached_property
    def _timings(self) -> pd.DataFrame:
        return mark_timings(self.profile.timings)

    @cached_property
    def _profiled_runs(self) -> pd.DataFrame:
        return mark_runs(self.profile.runs)
