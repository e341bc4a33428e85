"""Profile one operator alone."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.operator import OPERATOR, own_ops
from qprof_jupyter.api.profiling import profile
from qprof_jupyter.capture.copies import time_by_copies
from qprof_jupyter.capture.worker import CPU
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.families import family_of
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.graph.operator.building import build_operator
from qprof_jupyter.graph.operator.record import Operator
from qprof_jupyter.report import Report

QUICK_US = 10  # below this, the trace's error of half a microsecond matters
_BOUNDARY_TYPES = ("QuantizeLinear", "DequantizeLinear")  # an NPU leaves those at a graph's edge to the CPU on purpose


def profile_op(
    op_type: str,
    shapes: Sequence[Any],
    *,
    dtype: Any = "float32",
    attributes: Mapping[str, Any] | None = None,
    domain: str | None = None,
    constants: Collection[int | str] | None = None,
    **profile_arguments: Any,
) -> Report:
    """Build one operator and profile it alone. The latency is the operator's own, without the call's overhead.

    `shapes` lists the inputs: each is a shape, a numpy array (a constant), or None to skip an optional one.
    `dtype` is one type, or one for each input. Weights are constants as in a real model, unless `constants` lists
    the constant inputs by position or name. The other arguments are those of `profile`.
    """
    built = build_operator(op_type, shapes, dtype, attributes, domain, constants)
    return measure_operator(built, **profile_arguments)


def measure_operator(operator: Operator, **arguments: Any) -> Report:
    """Profile a built or lifted operator, with the arguments of `profile`."""
    if arguments.get("level") == "basic":  # only the trace tells the operator from its call
        arguments["level"] = "detailed"
    report = _run(operator, arguments)
    if arguments.get("compile_only"):
        return report
    if own_ops(report.ops).empty:
        operator = _with_free_dimensions(operator)
        report = _run(operator, arguments)
    own = own_ops(report.ops)
    if own.empty:
        raise ProfileError(f"The runtime optimises {operator.model.graph.name} away, so there is nothing to time.")
    recorded = report.profile.with_notes(*_how_it_ran(operator, report))
    if report.models["basis"].eq("emulated").any():
        return Report(recorded)
    if own["device"].eq("GPU").any():
        return Report(recorded.with_notes("A GPU op's time is only its launch, so the latency is the whole call's."))
    is_view = own["op_type"].map(family_of).eq("Shape").all()  # as a graph's output, a view has to be copied
    if own["time_us"].sum() < QUICK_US or is_view:
        is_local = set(own["provider"]) == {CPU} and not arguments.get("target")
        recorded = _refined(recorded, own, operator, arguments.get("threads"), is_local)
    return Report(_with_operator_series(recorded, own, report))


def _run(operator: Operator, arguments: Mapping[str, Any]) -> Report:
    if fixed := {"model", "inputs", "shapes"}.intersection(arguments):
        raise ProfileError(f"An operator has its own {' and '.join(sorted(fixed))}. Drop the argument.")
    try:
        report = profile(operator.model, operator.feed, **arguments)
    except ProfileError as error:
        if operator.schema is None or not str(error).startswith("ONNX Runtime could not"):
            raise
        raise operator.schema.error(str(error).rpartition("\n")[0]) from error
    _require_backend(report)
    return report


def _require_backend(report: Report) -> None:
    asked = report.metadata["backend"]
    if asked == CPU:
        return
    ops, fallbacks = own_ops(report.ops), report.fallbacks
    is_idle = ops["provider"].eq(CPU).all() if len(ops) else report.nodes["device"].eq("CPU").all()
    left = fallbacks if is_idle else fallbacks[~fallbacks["op_type"].isin(_BOUNDARY_TYPES)]
    if is_idle or len(left):
        reasons = "; ".join(left["reason"].dropna().unique()) or "it gave no reason"
        raise ProfileError(
            f"{asked} left {report.models['model'].iloc[0]} to the CPU: {reasons.rstrip('.')}. "
            "Try other types, shapes or attributes, or the backend cpu."
        )


def _with_free_dimensions(operator: Operator) -> Operator:
    """The runtime folds an op that reads only shapes, such as Shape, while they are fixed."""
    model = deepcopy(operator.model)
    for value in model.graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            dim.dim_param = f"{value.name}_{axis}"
    return replace(operator, model=model)


def _how_it_ran(operator: Operator, report: Report) -> list[str]:
    ops, own = report.ops, own_ops(report.ops)
    added = ops.loc[ops["inserted"].fillna(False) & ~ops["nested"], "op_type"]
    notes = []
    is_half = any(value.dtype == "float16" for value in operator.feed.values())
    if is_half and own["provider"].eq(CPU).all() and not own["input_shapes"].str.contains("float16").any():
        notes.append("This CPU has no float16 kernel for it, so it ran in float32 between casts.")
    if len(added):
        notes.append(f"The runtime put {', '.join(added.unique())} around the operator. That time is not its own.")
    if len(own) > 1:
        notes.append(f"It ran as {len(own)} ops ({', '.join(own['op_type'].unique())}), whose times are summed.")
    return notes


def _refined(recorded: Profile, own: pd.DataFrame, operator: Operator, threads: int | None, is_local: bool) -> Profile:
    """Calibrate the profiler's cost for this very op, against its untraced time."""
    weight_bytes = int(own["weight_bytes"].sum())
    time_us = time_by_copies(operator, set(own["name"]), threads, weight_bytes) if is_local else None
    if time_us is None:
        return recorded.with_notes("The time comes from the trace, which is good to about 0.5 µs.")
    traced_us = (own["time_us"] + own["overhead_us"].fillna(0)).set_axis(own["op"])
    parts = (traced_us + 1) / (traced_us + 1).sum()  # the trace rounds down, even to 0
    events = recorded.events
    overhead_us = events["op"].astype("str").map(traced_us - time_us * parts).fillna(events["overhead_us"])
    return replace(recorded, events=events.assign(overhead_us=overhead_us)).with_notes(
        "The time comes from untraced copies of the op, since the trace is too coarse. The spread is the trace's."
    )


def _with_operator_series(recorded: Profile, own: pd.DataFrame, report: Report) -> Profile:
    events = recorded.events[recorded.events["op"].isin(own["op"])]
    by_run = (events["duration_us"] - events["overhead_us"].fillna(0)).groupby(events["run"]).sum().clip(lower=0)
    runs = report.runs[["model", "workload", "run", "warmup", "start_us"]]
    series = runs.assign(source=OPERATOR, latency_us=runs["run"].map(by_run)).rename(columns={"run": "call"})
    models = recorded.models.assign(call_us=report.models["latency_us"], inputs=None)
    return replace(recorded, models=models, timings=pd.concat([recorded.timings, series]))
