"""Rules on whole inferences, and on the code around them."""

from collections.abc import Iterator

import pandas as pd

from qprof_jupyter.analysis.findings.finding import LEAST_SHARE, Finding
from qprof_jupyter.analysis.findings.workload import Workload
from qprof_jupyter.analysis.keys import keys_of, rows_of
from qprof_jupyter.core.units import counted, duration, percent
from qprof_jupyter.core.workloads import shapes_vary

ENOUGH_CALLS = 20
COSTLY_FACTOR, COSTLY_EXCESS_US = 10, 50_000  # any first run is a few times slower, while the arena grows
UNSTABLE_FACTOR, UNSTABLE_EXCESS_US = 2, 200
ENOUGH_FOR_P95 = 40  # so that no single inference decides it
LEAST_OUTSIDE, LEAST_OUTSIDE_US = 0.5, 100_000
LEAST_POOL_WAIT = 0.25
IDLE_WORKER = 0.10
LEAST_THREAD_LOSS = 0.10  # two sessions of one model differ by a few per cent


def costly_first_run(workload: Workload) -> Iterator[Finding]:
    first, median, calls, steady, warmup = _figures(workload, "first_us", "latency_us", "calls", "steady", "warmup")
    excess = first - median
    if not (workload.is_timed and first >= COSTLY_FACTOR * median > 0 and excess >= COSTLY_EXCESS_US):
        return
    number = calls if calls > 0 else steady + warmup
    if (share := excess / (excess + number * median)) >= LEAST_SHARE:
        message = (
            f"The first inference took {duration(first)}, {first / median:,.0f} times the median. "
            f"The excess is {percent(share)} of the time of {counted(number, 'inference')}."
        )
        advice = "Keep one session, and run it once at start-up on inputs of the real shapes, before it serves anyone."
        yield Finding(message, advice, share, "inference_time")


def unstable_latency(workload: Workload) -> Iterator[Finding]:
    median, mean, p95, steady = _figures(workload, "latency_us", "latency_mean_us", "latency_p95_us", "steady")
    has_tail = p95 >= UNSTABLE_FACTOR * median > 0 and p95 - median >= UNSTABLE_EXCESS_US
    if not (workload.is_timed and steady >= ENOUGH_FOR_P95 and has_tail) or shapes_vary(workload.model["shapes"]):
        return
    if (share := 1 - median / mean) >= LEAST_SHARE:
        message = (
            f"Latency is unstable: p95 is {duration(p95)}, against a median of {duration(median)}. "
            f"Time above the median is {percent(share)} of {counted(steady, 'inference')}."
        )
        advice = (
            "Unless the work depends on the input's values, something competes for the device. Stop other jobs, and "
            "set options.intra_op_num_threads to no more than the free cores. Where sessions take turns, "
            'call options.add_session_config_entry("session.intra_op.allow_spinning", "0").'
        )
        yield Finding(message, advice, share, "inference_time")


def outside_the_model(workload: Workload) -> Iterator[Finding]:
    """A fact about the whole cell, so it is said once, for the workload that took the most of it."""
    models, profile = workload.report.models, workload.report.profile
    elapsed, calls = profile.metadata.get("elapsed_us"), models["calls"].sum()
    if not (elapsed and workload.is_timed and calls >= ENOUGH_CALLS and models["share"].notna().any()):
        return
    phases = profile.phases
    creating = phases.loc[phases["phase"].str.startswith("create session") & phases["parent"].isna(), "time_us"].sum()
    share = 1 - models["share"].sum() - creating / elapsed
    is_largest = keys_of(models)[models["share"].argmax()] == workload.key
    if is_largest and share >= LEAST_OUTSIDE and share * elapsed >= LEAST_OUTSIDE_US:
        message = (
            f"{percent(share)} of the cell ({duration(share * elapsed)}) went to code outside "
            f"its {counted(calls, 'call')} and the creation of sessions."
        )
        advice = "A faster model will change little. Find that code with %%prun, and move it out of the loop."
        yield Finding(message, advice, share, "cell_time")


def unhelpful_threads(workload: Workload) -> Iterator[Finding]:
    if workload.is_timed and (finding := _against_fewer_threads(workload) or _from_the_pool(workload)):
        yield finding


def _against_fewer_threads(workload: Workload) -> Finding | None:
    threads, latency, steady = _figures(workload, "threads", "latency_us", "steady")
    if not (threads > 1 and steady >= ENOUGH_CALLS):
        return None
    models = workload.report.models
    fewer = models["threads"].between(1, threads - 1) & (models["steady"] >= ENOUGH_CALLS)
    faster = models[fewer.fillna(False) & (models["latency_us"] <= (1 - LEAST_THREAD_LOSS) * latency)]
    for key in keys_of(faster.sort_values("latency_us")):
        if _does_the_same_work(workload, other := Workload(key, workload.report)):
            count, best = _figures(other, "threads", "latency_us")
            message = (
                f"With {threads:.0f} threads an inference takes {duration(latency)}, and with "
                f"{count:.0f} ({key.model}) it takes {duration(best)}."
            )
            return Finding(message, f"Set options.intra_op_num_threads = {count:.0f}.", 1 - best / latency, "latency")
    return None


def _does_the_same_work(one: Workload, other: Workload) -> bool:
    """Equal ops on equal shapes show that the graph and the optimization level are the same."""
    settings = ["shapes", "providers", "basis", "macs", "parameters", "latency_source"]
    ops = [own.ops[["op", "op_type", "input_shapes"]].sort_values("op", ignore_index=True) for own in (one, other)]
    alike = one.model[settings].astype(str).equals(other.model[settings].astype(str))
    return alike and not one.ops.empty and ops[0].equals(ops[1])


def _from_the_pool(workload: Workload) -> Finding | None:
    resources = rows_of(workload.report.profile.resources, workload.key)
    waits = resources.loc[(resources["resource"] == "main thread waiting") & (resources["basis"] == "measured")]
    (threads,) = _figures(workload, "threads")
    if waits.empty or threads == 1:
        return None
    if (waiting := waits["utilization"].iloc[0]) >= LEAST_POOL_WAIT:
        message = f"The main thread waits for the pool's workers in {percent(waiting)} of the op time."
        advice = "The workers are short of cores or of work. Lower options.intra_op_num_threads, and compare."
        return Finding(message, advice, waiting, "time")
    busiest = max(resources.loc[resources["resource"].str.startswith("pool worker"), "utilization"], default=0.0)
    if threads > 1 and busiest < IDLE_WORKER:
        message = f"{percent(1 - busiest)} of the op time runs on one of the {threads:.0f} threads."
        advice = "Set options.intra_op_num_threads = 1, and use the freed cores for calls side by side."
        return Finding(message, advice, 1 - busiest, "time")
    return None


def _figures(workload: Workload, *columns: str) -> list[float]:
    """What is missing becomes NaN, which fails every comparison."""
    return [float("nan") if pd.isna(value := workload.model[column]) else float(value) for column in columns]
