"""ONNX Runtime's own trace: the JSON file that `enable_profiling` writes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.shapes import format_tensors
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.onnxruntime.decoding import DETAIL_COLUMNS, Tensors, Trace, decode_shapes, decode_trace
from qprof_jupyter.readers.onnxruntime.identity import Op, identify_ops
from qprof_jupyter.readers.onnxruntime.notes import trace_notes
from qprof_jupyter.readers.onnxruntime.regimes import Regimes, find_regimes
from qprof_jupyter.readers.onnxruntime.timeline import NONE, Rows, build_timeline, follow
from qprof_jupyter.readers.qualcomm.in_trace import with_qnn_events
from qprof_jupyter.readers.source import Source

_CATEGORY = re.compile(rb'"cat"\s*:\s*"(?:Session|Node)"')
_SET_UP = "create session"
_PHASES = {"load": "model_loading", "initialize": "session_initialization"}


def is_trace(source: Source) -> bool:
    return source.head.lstrip().startswith(b"[") and _CATEGORY.search(source.head) is not None


def read_trace(source: Source, model: str, workloads: Sequence[str] | None = None, detail: bool = False) -> Profile:
    """Read a trace as the profile of `model`.

    `workloads[i]` names the workload of the i-th run; without it, workloads are found from the recorded shapes.
    `detail` adds the arena's and the thread pool's figures to the events.
    """
    trace = decode_trace(source, detail)
    timeline = build_timeline(trace)
    regimes = find_regimes(trace, timeline) if workloads is None else _given(workloads, len(timeline.runs))
    codes, ops = identify_ops(trace, timeline.events)
    op_table = pd.DataFrame(ops, columns=Op._fields, dtype=object)
    runs = _runs(timeline.runs, regimes)
    events = timeline.events.assign(op=codes, workload=_workloads_of_events(timeline.events, runs))
    tables = {
        "models": _models(runs, regimes, ops),
        "runs": runs,
        "ops": _ops(trace, events, runs, op_table),
        "phases": _phases(trace),
    }
    named: dict[str, Any] = {name: table.assign(model=model) for name, table in tables.items()}
    profile = Profile(
        **named,
        events=_events(trace, events, runs, op_table, model),
        notes=trace_notes(trace, timeline, regimes, ops),
    )
    has_qnn_events = any(subject.qnn_event_type is not None for subject in trace.subjects)
    return with_qnn_events(profile, source) if has_qnn_events else profile


def _given(workloads: Sequence[str], run_count: int) -> Regimes:
    if len(workloads) < run_count:
        raise ProfileError(f"The trace has {run_count} runs but {len(workloads)} workload names. Give one per run.")
    return Regimes(list(workloads[:run_count]), {})


def _runs(spans: pd.DataFrame, regimes: Regimes) -> pd.DataFrame:
    workload = pd.Categorical(regimes.of_run, categories=list(dict.fromkeys(regimes.of_run)) or [DEFAULT_WORKLOAD])
    runs = pd.DataFrame({"workload": workload, "start_us": spans["start_us"], "latency_us": spans["span_us"]})
    return runs.assign(run=runs.groupby("workload").cumcount())


def _workloads_of_events(events: pd.DataFrame, runs: pd.DataFrame) -> "pd.Categorical[str]":
    """An event outside any whole run is filed under the last run's workload."""
    codes = runs["workload"].cat.codes.to_numpy()
    of_event = follow(events["run"].to_numpy(), codes, codes[-1] if len(codes) else 0)
    return pd.Categorical.from_codes(of_event, runs["workload"].cat.categories)


def _models(runs: pd.DataFrame, regimes: Regimes, ops: list[Op]) -> pd.DataFrame:
    calls = runs["workload"].value_counts(sort=False)
    unmarked = runs.empty and bool(ops)
    return pd.DataFrame(
        {
            "workload": calls.index,
            "shapes": [regimes.shapes.get(workload) for workload in calls.index],
            "calls": None if unmarked else calls.to_numpy(),
            "scope": "capture" if runs.empty else "inference",
            "providers": ", ".join(dict.fromkeys(op.provider for op in ops if op.provider)) or None,
        }
    )


def _events(trace: Trace, events: pd.DataFrame, runs: pd.DataFrame, ops: pd.DataFrame, model: str) -> pd.DataFrame:
    op, run = events["op"].to_numpy(), events["run"].to_numpy()
    everywhere = np.zeros(len(events), np.int8)
    columns = {
        "model": _labels([model], everywhere),
        "workload": events["workload"],
        "run": pd.arrays.IntegerArray(follow(run, runs["run"]), run == NONE),
        "op": _labels(ops["op"], op),
        "op_type": _labels(ops["op_type"], op),
        "kind": _labels(["compute"], everywhere),
        "device": _labels(ops["device"], op),
        "thread": _threads(trace, events),
    }
    kept = [column for column in ("start_us", "duration_us", "span_us", *DETAIL_COLUMNS) if column in events]
    return pd.DataFrame(columns | {column: events[column] for column in kept}, copy=False)


def _labels(values: "Sequence[str] | pd.Series[Any]", positions: Any) -> "pd.Categorical[str]":
    """`values[positions]`, without spelling out a string for each row."""
    codes, categories = pd.Series(values, dtype="str").factorize()
    return pd.Categorical.from_codes(codes[positions], pd.Index(categories))


def _threads(trace: Trace, events: pd.DataFrame) -> "pd.Categorical[str]":
    """CUDA kernels have a stream in place of a thread."""
    streams = [subject.stream if subject.is_kernel else None for subject in trace.subjects]
    lanes = [f"stream {stream}" for stream in streams] + trace.threads
    subject = events["subject"].to_numpy()
    on_stream = np.array([stream is not None for stream in streams], bool)[subject]
    positions, used = pd.factorize(np.where(on_stream, subject, len(streams) + events["thread"].to_numpy()))
    return _labels([lanes[lane] for lane in used], positions)


def _ops(trace: Trace, events: pd.DataFrame, runs: pd.DataFrame, ops: pd.DataFrame) -> pd.DataFrame:
    typical = events.take(_typical_events(events, runs, len(ops))).sort_values("workload", kind="stable")
    tensors = pd.DataFrame([trace.tensors[code] for code in typical["tensors"]], columns=Tensors._fields, dtype=object)
    table = ops.take(typical["op"].to_numpy()).reset_index(drop=True)
    sizes = {column: tensors[column].astype("Int64") for column in Tensors._fields if column.endswith("_bytes")}
    return table.astype({"node_index": "Int64"}).assign(
        workload=typical["workload"].to_numpy(),
        input_shapes=tensors["inputs"].map(_shapes_text),
        output_shapes=tensors["outputs"].map(_shapes_text),
        share_basis="time",
        time_basis="measured",
        cycles_basis="derived",
        **sizes,
    )


def _typical_events(events: pd.DataFrame, runs: pd.DataFrame, op_count: int) -> Rows:
    """For each workload and op, in order of first execution: its event in the run nearest the median latency."""
    latencies = runs.groupby("workload")["latency_us"]
    rank = latencies.rank(method="first") - 1
    distance = (rank - (latencies.transform("size") - 1) // 2).abs().to_numpy(np.int64)

    run = events["run"].to_numpy()
    rows = np.flatnonzero(run != NONE) if len(runs) else np.arange(len(events))
    workload = events["workload"].cat.codes.to_numpy(np.int64)
    group, groups = pd.factorize((workload * op_count + events["op"].to_numpy())[rows])
    # One number orders events by distance and then by position, and gives the position back as its remainder.
    best = np.full(len(groups), np.iinfo(np.int64).max)
    np.minimum.at(best, group, follow(run[rows], distance, 0) * len(events) + rows)
    return np.asarray(best % max(len(events), 1), np.intp)


def _shapes_text(raw: bytes) -> str | None:
    tensors = decode_shapes(raw)
    return None if tensors is None else format_tensors(tensors)


def _phases(trace: Trace) -> pd.DataFrame:
    spans = {phase: trace.session_events(prefix)["span_us"] for phase, prefix in _PHASES.items()}
    times = {phase: span.sum() for phase, span in spans.items() if len(span)}
    whole = [(_SET_UP, None, sum(times.values()))] if times else []
    parts = [(phase, _SET_UP, time_us) for phase, time_us in times.items()]
    return pd.DataFrame([*whole, *parts], columns=["phase", "parent", "time_us"])
