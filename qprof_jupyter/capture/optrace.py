"""What level `optrace` adds on the CPU: memory over time, and the use of each thread."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qprof_jupyter.capture.worker import Result, Series
from qprof_jupyter.core.profile import Profile


def with_detail(trace: Profile, result: Result) -> Profile:
    """`trace` was read with `detail=True`, and has a workload for each of the result's traced series."""
    counters, resources = [], []
    workloads = trace.runs.groupby(["model", "workload"], sort=False)
    for ((model, workload), runs), series in zip(workloads, result.traced, strict=False):
        key = {"model": str(model), "workload": str(workload)}
        events = trace.events[(trace.events["workload"] == workload) & (trace.events["device"] == "CPU")]
        steady = events[events["run"] >= min(series.lead_in, len(runs) - 1)]
        counters += [table.assign(**key, unit="bytes") for table in (_process_memory(series, runs), _arena(events))]
        resources.append(_threads(steady).assign(**key))
    if not resources:
        return trace
    return replace(trace, counters=pd.concat(counters), resources=pd.concat(resources))


def _process_memory(series: Series, runs: pd.DataFrame) -> pd.DataFrame:
    """Both clocks saw each run start, the worker's a little sooner, so the least difference aligns them best."""
    offset_us = np.min(runs["start_us"].to_numpy() - series.start_us[: len(runs)])
    samples = pd.DataFrame(series.memory, columns=["time_us", "value"], dtype=float)
    return samples.assign(counter="process memory", time_us=samples["time_us"] + offset_us)


def _arena(events: pd.DataFrame) -> pd.DataFrame:
    """The runtime reads the arena as each op ends."""
    known = events.dropna(subset="arena_bytes")
    samples = pd.DataFrame({"time_us": known["start_us"] + known["span_us"], "value": known["arena_bytes"]})
    return samples.astype(float).sort_values("time_us").assign(counter="arena in use")


def _threads(events: pd.DataFrame) -> pd.DataFrame:
    """Shares of the time spent in ops. Between ops, most of a traced run's time is the profiler's own."""
    columns = ["resource", "utilization", "basis"]
    total_us = events["duration_us"].sum()
    if not total_us:
        return pd.DataFrame(columns=columns)
    waiting = min(events["pool_wait_us"].sum() / total_us, 1)
    basis = "measured" if events["pool_wait_us"].notna().any() else "derived"
    rows = [("main thread busy", 1 - waiting, basis), ("main thread waiting", waiting, basis)]
    # The pool says how many workers took part in an op, but not for how long: assume all of its parallel sections.
    parallel_us = (events["pool_run_us"] + events["pool_wait_us"]).clip(upper=events["duration_us"])
    workers = events["pool_workers"].fillna(0)
    for worker in range(1, workers.max() + 1):
        rows.append((f"pool worker {worker}", parallel_us[workers >= worker].sum() / total_us, "derived"))
    return pd.DataFrame(rows, columns=columns)
