"""The runtrace: how long every inference spent acquiring VTCM, powering on and running the graph."""

import re
from bisect import bisect_right

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.json_file import read_trace_events
from qprof_jupyter.readers.qualcomm.htp_ops import Amount
from qprof_jupyter.readers.qualcomm.tree import TICKS_PER_US
from qprof_jupyter.readers.source import Source

_WHOLE_CALL = ("QNN DSP Execute", "Overall")
_GRAPH = ("Graph Execute", "Inference")
_LAST_COMMA = re.compile(rb",(\s*\]\s*\}?\s*)$")  # older files have one, which is not JSON


class _Arguments(msgspec.Struct, frozen=True):
    """`ts` and `dur` are ticks or cycles, by SDK. These say which they are."""

    graph_name: str = ""
    summary_time_us: Amount | None = None
    stat_start_ticks: Amount | None = None
    stat_end_ticks: Amount | None = None
    stat_start_cycles: Amount | None = None
    stat_end_cycles: Amount | None = None
    start_ticks: Amount | None = None
    end_ticks: Amount | None = None
    start_cycles: Amount | None = None
    end_cycles: Amount | None = None


class _Event(msgspec.Struct):
    ph: str = ""
    name: str = ""
    tid: int | str = 0
    args: _Arguments = _Arguments()


def read_runtrace(source: Source) -> Profile:
    """A model for each graph. Runs keep `start_cycles` and `end_cycles`, which place an op trace among them."""
    slices = _slices(source)
    graphs = [_graph_profile(str(model), own) for model, own in slices.groupby("model", sort=False)]
    runs, phases = (pd.concat(tables) for tables in zip(*graphs, strict=True)) if graphs else (slices, slices)
    if runs.empty:
        raise ProfileError(f"{source.path.name} records no whole inference. Export it again.")
    models = runs[["model", "workload"]].drop_duplicates().assign(scope="inference")
    return Profile(models=models, runs=runs, phases=phases)


def _slices(source: Source) -> pd.DataFrame:
    with source.open() as stream:
        content = _LAST_COMMA.sub(rb"\1", stream.read())
    recorded = read_trace_events(source, _Event, content)
    events = [event for event in recorded if event.ph == "X"]
    names = list(_Arguments.__struct_fields__)
    given = pd.DataFrame([msgspec.structs.astuple(event.args) for event in events], columns=names)
    numbers = given.drop(columns="graph_name").astype(float)
    marks = {name: numbers[name].fillna(numbers[f"stat_{name}"]) for name in names if f"stat_{name}" in names}
    time_us = numbers["summary_time_us"].fillna((marks["end_ticks"] - marks["start_ticks"]) / TICKS_PER_US)
    slices = pd.DataFrame(marks).assign(
        model=given["graph_name"].replace("", source.stem),
        core=[str(event.tid) for event in events],
        phase=[event.name for event in events],
        time_us=time_us,
    )
    return slices[(time_us >= 0) & slices["start_ticks"].notna()].sort_values("start_ticks", kind="stable")


def _graph_profile(model: str, slices: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every core logs the same call, so only the first one's slices are counted."""
    slices = slices[slices["core"] == slices["core"].min()]
    calls = slices[slices["phase"].isin(_WHOLE_CALL)]
    starts = calls["start_ticks"].tolist()
    slices = slices.assign(run=[bisect_right(starts, start) - 1 for start in slices["start_ticks"]])
    slices = slices[slices["run"] >= 0].assign(model=model, workload=DEFAULT_WORKLOAD)
    parent = slices["run"].map(dict(enumerate(calls["phase"]))).mask(slices["phase"].isin(_WHOLE_CALL))
    graph = slices[slices["phase"].isin(_GRAPH)].drop_duplicates("run")
    runs = graph[["model", "workload", "run", "start_cycles", "end_cycles"]].assign(
        start_us=(graph["start_ticks"] - slices["start_ticks"].min()) / TICKS_PER_US,
        latency_us=graph["time_us"],
        clock_mhz=(graph["end_cycles"] - graph["start_cycles"]) / graph["time_us"].where(graph["time_us"] > 0),
    )
    return runs, slices[["model", "workload", "run", "phase", "time_us"]].assign(parent=parent)
