"""From the task table to a profile, with one model for each graph and device."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.core.categories import constant, first_rows, number_rows, relabel
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.ascend.ops import fallbacks_of, group_tasks
from qprof_jupyter.readers.ascend.pipes import summarise_counters
from qprof_jupyter.readers.ascend.runs import find_runs, microseconds, occupancy, own_iterations
from qprof_jupyter.readers.ascend.table import Grouped
from qprof_jupyter.readers.ascend.tasks import COMMUNICATION, Recording

MAX_MODELS = 512
MAX_SPARSITY = 200  # runs × ops for each task; beyond it the steps share too few kernels to be runs of one model
TOTALS_NOTE = "Nothing marks inferences, so figures are totals over the whole capture, warm-up included."
_NO_MODEL = ("4294967295", "4.29E+09", "4,29E+09")


def assemble(recording: Recording, name: str, origin_ns: int) -> Profile:
    rows, groups = recording.tasks
    tasks = Grouped(rows.assign(start_us=microseconds(rows["start_ns"], origin_ns)), groups)
    profiles = []
    for model, wanted in split_models(groups, name):
        own = tasks.only(wanted)
        iterations = recording.iterations
        if iterations is not None:
            iterations = own_iterations(iterations, own.groups, origin_ns)
        profiles.append(_one_model(own, model, iterations, recording.clock_mhz))
    return merge([Profile(notes=recording.notes), *profiles])


def split_models(rows: pd.DataFrame, name: str) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each model's name, and which rows are its own.

    Devices work at the same time, and each graph counts its own inferences: neither may be added up.
    """
    keys = rows[["device_id", "model_name", "model_id"]]
    keys = keys.assign(model_id=keys["model_id"].mask(keys["model_id"].isin(_NO_MODEL)))
    # Tasks outside any graph, such as collectives, stay with the only one that there is.
    keys = keys.assign(
        **{column: constant(None, len(keys)) for column in ("device_id", "model_id") if keys[column].nunique() == 1}
    )
    groups = number_rows(keys, list(keys.columns))
    distinct = keys.iloc[first_rows(groups)]
    if len(distinct) > MAX_MODELS:
        raise ProfileError(f"{name} holds more than the limit of {MAX_MODELS} graphs and devices. Record fewer.")
    shared_name = distinct.duplicated(["device_id", "model_name"], keep=False)
    for number, (device, graph, graph_id) in enumerate(distinct.itertuples(index=False)):
        qualifiers = [f"model {graph_id}"] if shared_name.iloc[number] and pd.notna(graph_id) else []
        if distinct["device_id"].nunique() > 1 and pd.notna(device):
            qualifiers.append(f"device {device}")
        label = graph if pd.notna(graph) else name
        yield (f"{label} ({', '.join(qualifiers)})" if qualifiers else label), groups == number


def model_row(rows: pd.DataFrame, model: str, **columns: object) -> pd.DataFrame:
    """`rows` are the model's own, which say what device it ran on."""
    device = next(iter(rows["device_id"].dropna().head(1)), None)
    row = {"model": model, "workload": DEFAULT_WORKLOAD, "scope": "capture", "device_id": device, **columns}
    return pd.DataFrame([row]).astype({"device_id": "str"})


def _one_model(own: Grouped, model: str, iterations: pd.DataFrame | None, clock_mhz: float | None) -> Profile:
    tasks, groups = own
    op, ops = group_tasks(groups)
    counters = summarise_counters(groups.select_dtypes(float), op)
    computes = ops["core"] != COMMUNICATION
    run, runs = find_runs(tasks, iterations)
    if len(runs) * computes.sum() > MAX_SPARSITY * len(tasks):
        run, runs = run.mask(run.notna()), runs.head(0)
    keys = {"model": model, "workload": DEFAULT_WORKLOAD}
    streams = [f"stream {stream}" for stream in groups["stream"].cat.categories]
    labels = ops[["op", "op_type", "device", "core"]].assign(kind=np.where(computes, "compute", "communication"))
    labels = labels.astype("category").take(op).assign(thread=relabel(groups["stream"], streams))
    events = labels.take(tasks["group"].to_numpy()).reset_index(drop=True)
    events = events.assign(
        **{column: constant(label, len(events)) for column, label in keys.items()},
        run=run,
        start_us=tasks["start_us"],
        duration_us=tasks["duration_us"],
        span_us=tasks["duration_us"],
    )
    scope = {"scope": "inference", "calls": len(runs)} if len(runs) else {}
    return Profile(
        models=model_row(groups, model, clock_mhz=clock_mhz, **scope, **occupancy(tasks)),
        runs=runs.assign(**keys),
        events=events,
        ops=pd.concat([ops, counters.by_op], axis=1)[computes].assign(**keys),
        fallbacks=fallbacks_of(ops).assign(model=model),
        resources=counters.resources.assign(**keys),
        notes=tuple(_notes(events, counters.discarded)),
    )


def _notes(events: pd.DataFrame, discarded: int) -> Iterator[str]:
    outside = events["run"].isna()
    if discarded:
        yield f"The counters of {discarded:,} of the tasks are left out: they show a core time far above the task's."
    if outside.all():
        yield TOTALS_NOTE
    elif outside.any():
        yield f"{outside.sum():,} of the tasks belong to no run. They are in the events, but not in the ops' figures."
    if events["start_us"].isna().all():
        yield "Start times are absent, or a spreadsheet has rounded them, so there is no timeline and no latency."
    if (events["kind"] == "communication").any():
        yield "Communication overlaps compute, so it is not among the ops. See report.communication."
