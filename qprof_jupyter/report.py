"""What profiling returns: the tables, and the ways to see and export them."""

from copy import copy, deepcopy
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from qprof_jupyter.analysis.clock import with_clock
from qprof_jupyter.analysis.efficiency import with_peaks
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.shares import costliest
from qprof_jupyter.analysis.warmup import with_warmup
from qprof_jupyter.core.arguments import whole_number
from qprof_jupyter.core.files import write_file
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.views.charts import chart_names, draw_chart
from qprof_jupyter.views.chrome_trace import render_chrome_trace
from qprof_jupyter.views.csv import render_csv
from qprof_jupyter.views.display import Displayed
from qprof_jupyter.views.json import render_json
from qprof_jupyter.views.summary.parts import Summary
from qprof_jupyter.views.summary.report import summarise
from qprof_jupyter.views.viewer.payload import build_payload
from qprof_jupyter.views.viewer.timelines import Budget

if TYPE_CHECKING:
    import altair as alt

    from qprof_jupyter.views.viewer.widget import ReportWidget


class Report(Displayed):
    """The results of profiling. Each table is a copy, so editing it never changes the report."""

    def __init__(self, profile: Profile, top: int = 15) -> None:
        self.profile = profile
        self._results = Results(profile)
        self._top = whole_number("top", top, least=1)

    @property
    def metadata(self) -> dict[str, Any]:
        """Versions, date, backend, settings and the kind of machine."""
        return deepcopy(dict(self.profile.metadata))

    @property
    def notes(self) -> list[str]:
        """What is missing or doubtful, and why."""
        return [*self._results.alerts, *self._results.notes]

    @property
    def models(self) -> pd.DataFrame:
        """One row per model and workload, with its latency."""
        return _copy(self._results.models)

    @property
    def findings(self) -> pd.DataFrame:
        """One row per piece of advice, most at stake first."""
        return _copy(self._results.findings)

    @property
    def calls(self) -> pd.DataFrame:
        """One row per call that the profiled code made; a sample where there were very many."""
        return _copy(self._results.calls)

    @property
    def runs(self) -> pd.DataFrame:
        """One row per profiled inference."""
        return _copy(self._results.runs)

    @property
    def events(self) -> pd.DataFrame:
        """One row per execution of an op, as recorded, warm-up included."""
        return _copy(self._results.events)

    @property
    def ops(self) -> pd.DataFrame:
        """One row per op, costliest first, with its figures per inference."""
        return _copy(self._results.ops)

    @property
    def op_types(self) -> pd.DataFrame:
        """Ops summed by type."""
        return _copy(self._results.op_types)

    @property
    def modules(self) -> pd.DataFrame:
        """Ops summed up the tree of modules. A module includes those within it."""
        return _copy(self._results.modules)

    @property
    def nodes(self) -> pd.DataFrame:
        """One row per node of the original model, and what became of it."""
        return _copy(self._results.nodes)

    @property
    def critical_path(self) -> pd.DataFrame:
        """The longest chain of dependent ops, in order."""
        return _copy(self._results.critical_path)

    @property
    def memory(self) -> pd.DataFrame:
        """The activation bytes alive at each op, in order."""
        return _copy(self._results.memory)

    @property
    def peak_tensors(self) -> pd.DataFrame:
        """The tensors alive when activation memory peaks, largest first."""
        return _copy(self._results.peak_tensors)

    @property
    def peaks(self) -> pd.DataFrame:
        """What each device can do at best."""
        return _copy(self._results.peaks)

    @property
    def resources(self) -> pd.DataFrame:
        """How much each thread or hardware unit was used."""
        return _copy(self._results.resources)

    @property
    def counters(self) -> pd.DataFrame:
        """Values over time, such as memory."""
        return _copy(self._results.counters)

    @property
    def communication(self) -> pd.DataFrame:
        """Totals of communication and waiting, which `ops` leaves out."""
        return _copy(self._results.communication)

    @property
    def partitions(self) -> pd.DataFrame:
        """One row per subgraph on one device. All that the CPU ran is one row."""
        return _copy(self._results.partitions)

    @property
    def placement(self) -> pd.DataFrame:
        """Nodes and MACs by partition and op type."""
        return _copy(self._results.placement)

    @property
    def boundaries(self) -> pd.DataFrame:
        """The tensors that pass from one partition to another."""
        return _copy(self._results.boundaries)

    @property
    def fallbacks(self) -> pd.DataFrame:
        """The nodes that an accelerator left on the CPU, and why."""
        return _copy(self._results.fallbacks)

    @property
    def phases(self) -> pd.DataFrame:
        """Loading, compiling and the like."""
        return _copy(self._results.phases)

    def top(self, k: int = 10) -> pd.DataFrame:
        """The `k` costliest ops of each workload. Ops inside a partition are ranked apart."""
        return _copy(costliest(self._results.ops, k))

    @overload
    def chart(self, name: None = None, **choice: Any) -> list[str]: ...
    @overload
    def chart(self, name: str, **choice: Any) -> "alt.Chart | alt.LayerChart": ...
    def chart(self, name: str | None = None, **choice: Any) -> "list[str] | alt.Chart | alt.LayerChart":
        """An Altair chart or, with no name, the names of those that have data.

        Choose what it shows with `model=`, `workload=`, `top=`, `nested=` and `basis=`.
        """
        choice = {"top": self._top} | choice
        return chart_names(self._results, **choice) if name is None else draw_chart(self._results, name, **choice)

    def with_warmup(self, n: int) -> "Report":
        """A new report in which the first `n` inferences are warm-up. The last one always stays."""
        return Report(with_warmup(self.profile, n), self._top)

    def with_clock(self, mhz: float) -> "Report":
        """A new report whose derived cycles, or derived times, use this clock."""
        return Report(with_clock(self.profile, mhz), self._top)

    def with_peaks(
        self,
        *,
        gmacs_per_s: float | None = None,
        gb_per_s: float | None = None,
        device: str | None = None,
        precision: str | None = None,
    ) -> "Report":
        """A new report that rates a device's ops against these peaks. The default is the accelerator, if one ran."""
        return Report(with_peaks(self.profile, gmacs_per_s, gb_per_s, device, precision), self._top)

    def profile_op(
        self, name: str, *, model: str | None = None, workload: str | None = None, source: Any = None, **arguments: Any
    ) -> "Report":
        """Profile alone the op of this name, or of this node, with its real attributes, weights and shapes.

        `source` is the model's path, which a stored report lacks. The other arguments are those of `qp.profile`.
        """
        package = import_module("qprof_jupyter")  # running a model belongs to a layer above this one
        alone: Report = package._profile_lifted(self, name, model, workload, source, arguments)
        return alone

    def widget(self) -> "ReportWidget":
        """A live view. Its `selection` lists the selected ops and can be set; `selected` has their rows."""
        from qprof_jupyter.views.viewer.widget import ReportWidget

        return ReportWidget(self._results, self._top)

    def to_dataframe(self) -> pd.DataFrame:
        """The `ops` table."""
        return self.ops

    def to_csv(self, path: str | PathLike[str]) -> Path:
        """Write the `ops` table."""
        return write_file(path, render_csv(self._results))

    def to_json(self, path: str | PathLike[str]) -> Path:
        """Write the metadata, the notes and every table but the per-event and graph ones, as lists of records."""
        return write_file(path, render_json(self._results))

    def to_chrome_trace(self, path: str | PathLike[str]) -> Path:
        """Write runs and events as a trace that Perfetto opens."""
        return write_file(path, render_chrome_trace(self._results))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a `.qprof` file, which `load` opens."""
        from qprof_jupyter.core.storage import save_profile  # Parquet is slow to import

        path = Path(path).expanduser()
        save_profile(self.profile, path)
        return path

    def __repr__(self) -> str:
        return f"<Report of {self.profile.models['model'].unique().tolist()}; print it for a summary>"

    def _summary(self) -> Summary:
        return summarise(self._results, self._top)

    def _payload(self, budget: Budget) -> dict[str, Any] | None:
        return None if self.profile.models.empty else build_payload(self._results, self._top, budget)


def _copy(table: pd.DataFrame) -> pd.DataFrame:
    """Copy-on-write protects the columns, but not the lists inside them."""
    objects = [column for column, dtype in table.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    return table.assign(**{str(column): table[column].map(copy) for column in objects})
