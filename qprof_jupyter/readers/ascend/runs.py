"""Sort one model's tasks into runs, and measure how long the device was at work."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.table import read_table
from qprof_jupyter.readers.ascend.tasks import with_device


def read_iterations(file: File) -> pd.DataFrame:
    """One row per execution of a graph: `step`, `start_ns` and `latency_us`."""
    labels = {"device_id": "device_id", "model_id": "model id"}
    figures = {"step": "iteration id", "latency_us": "iteration time(us)"}
    table = with_device(read_table(file, labels, figures, {"end_ns": "iteration end(us)"}), file)
    table = table[table["end_ns"].notna() & (table["latency_us"] < 1e15)]
    return table.assign(start_ns=table["end_ns"] - (1000 * table["latency_us"]).round().astype("Int64"))


def own_iterations(iterations: pd.DataFrame, tasks: pd.DataFrame, origin_ns: int) -> pd.DataFrame:
    """Those of the tasks' device and graph, in order, with `start_us`. Files may repeat each other's."""
    for column in iterations.columns.intersection(["device_id", "model_id"]):
        if tasks[column].notna().any():
            iterations = iterations[iterations[column].isna() | iterations[column].isin(tasks[column].unique())]
    iterations = iterations.drop_duplicates("start_ns").sort_values("start_ns")
    return iterations.assign(start_us=microseconds(iterations["start_ns"], origin_ns))


def microseconds(instants_ns: "pd.Series[Any]", origin_ns: int) -> NDArray[np.float64]:
    return (instants_ns - origin_ns).to_numpy(np.float64, na_value=np.nan) / 1000


def find_runs(tasks: pd.DataFrame, iterations: pd.DataFrame | None) -> tuple["pd.Series[Any]", pd.DataFrame]:
    """Each task's run, and the runs. A run lasts its iteration, or else from its first task to the end of its last."""
    step = tasks["step"]
    if iterations is not None and step.isna().all():
        step = _iteration_at(tasks["start_us"], iterations)["step"]
    numbers, steps = pd.factorize(step, sort=True)
    run = pd.Series(pd.arrays.IntegerArray(numbers, numbers < 0), index=tasks.index)
    start, end = np.full((2, len(steps) + 1), np.nan)  # the last place takes the tasks of no run
    np.fmin.at(start, numbers, tasks["start_us"].to_numpy())
    np.fmax.at(end, numbers, (tasks["start_us"] + tasks["duration_us"]).to_numpy())
    runs = pd.DataFrame({"start_us": start, "latency_us": (end - start).round(4)}).iloc[:-1].copy()
    if iterations is not None:
        around = _iteration_at(runs["start_us"], iterations)
        runs.update(around.loc[~around["start_us"].duplicated(keep=False), ["start_us", "latency_us"]])
    return run, runs.assign(run=runs.index, step=np.asarray(steps))


def occupancy(tasks: pd.DataFrame) -> dict[str, float]:
    """Streams overlap, so neither the durations nor the file's wait column add up to these."""
    if tasks["start_us"].hasnans:
        return {}
    order = np.argsort(tasks["start_us"].to_numpy(), kind="stable")
    start = tasks["start_us"].to_numpy()[order]
    reach = np.maximum.accumulate(start + tasks["duration_us"].to_numpy()[order])
    span = float(reach[-1] - start[0])
    idle = float(np.maximum(start[1:] - reach[:-1], 0).sum())
    return {"capture_span_us": span, "capture_busy_us": span - idle, "capture_idle_us": idle}


def _iteration_at(instants_us: "pd.Series[float]", iterations: pd.DataFrame) -> pd.DataFrame:
    latest = np.searchsorted(iterations["start_us"], instants_us, side="right") - 1
    found = iterations[["step", "start_us", "latency_us"]].reset_index(drop=True).reindex(latest)
    found = found.set_axis(instants_us.index)
    return found.where(instants_us <= found["start_us"] + found["latency_us"], axis=0)
