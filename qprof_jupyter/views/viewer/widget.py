"""The viewer as a widget, whose selection Python can read and set."""

from typing import Any

import anywidget
import pandas as pd
import traitlets

from qprof_jupyter.analysis.keys import by_time_taken, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.views.viewer.bundles import bundle
from qprof_jupyter.views.viewer.payload import IN_FULL, build_payload


class ReportWidget(anywidget.AnyWidget):
    _esm = bundle("widget")
    _payload = traitlets.Dict().tag(sync=True)
    _workload = traitlets.Int(0).tag(sync=True)
    selection = traitlets.List(traitlets.Unicode(), help="Names of the selected ops.").tag(sync=True)

    def __init__(self, results: Results, top: int) -> None:
        if results.models.empty:
            raise ProfileError("This report has no inference to show. Profile code that runs a model.")
        self._results = results
        super().__init__(_payload=build_payload(results, top, IN_FULL))

    @property
    def selected(self) -> pd.DataFrame:
        """The rows of `report.ops` that are selected, in the workload on view."""
        ops = rows_of(self._results.ops, by_time_taken(self._results.models)[self._workload])
        return ops[ops["op"].isin(self.selection)].reset_index(drop=True)

    @traitlets.validate("selection")
    def _check_selection(self, proposal: Any) -> Any:
        """Selecting another workload's op turns to that workload."""
        wanted, keys = set(proposal.value), by_time_taken(self._results.models)
        known = [set(rows_of(self._results.ops, key)["op"]) for key in keys]
        if wanted and not wanted & known[self._workload]:
            self._workload = next((index for index, ops in enumerate(known) if wanted & ops), self._workload)
        return proposal.value
