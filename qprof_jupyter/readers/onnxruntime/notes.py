"""What a reader of the figures must know about the trace behind them."""

from collections.abc import Iterator

from qprof_jupyter.readers.onnxruntime.decoding import Trace
from qprof_jupyter.readers.onnxruntime.identity import Op
from qprof_jupyter.readers.onnxruntime.regimes import INCOMPLETE, WITHOUT_OPS, Regimes
from qprof_jupyter.readers.onnxruntime.timeline import NONE, Timeline


def trace_notes(trace: Trace, timeline: Timeline, regimes: Regimes, ops: list[Op]) -> tuple[str, ...]:
    return (*_about_completeness(trace, timeline), *_about_runs(timeline, regimes), *_about_ops(trace, ops))


def _about_completeness(trace: Trace, timeline: Timeline) -> Iterator[str]:
    events = timeline.events
    strays = int(((events["run"] == NONE) & ~events["is_kernel"]).sum())
    if timeline.runs.empty and events.empty:
        yield "The trace has no runs: profiling ended before the session ran the model."
    elif timeline.runs.empty:
        yield "The trace has no whole run, so its figures are totals and latency is missing."
    if len(trace.session_events("profile_truncated")):
        yield "ONNX Runtime reached its event cap and dropped the later events. Record fewer runs to keep them all."
    if strays and len(timeline.runs):
        yield (
            f"{strays:,} op events lie outside any whole run and are left out of the figures. "
            "This happens when ONNX Runtime reaches its event cap of 1,000,000."
        )
    if trace.has_leftovers:
        yield (
            "Text after the end of the trace was ignored. Two sessions may have written to the same file: "
            "give each its own profile_file_prefix."
        )


def _about_runs(timeline: Timeline, regimes: Regimes) -> Iterator[str]:
    if timeline.runs_are_guessed:
        yield "Runs overlapped in parallel mode, where the trace does not say whose op is whose. Ops are dealt in turn."
    if incomplete := regimes.of_run.count(INCOMPLETE):
        yield (
            f"{incomplete:,} of the runs stopped early, as when an op fails. "
            f"They are kept apart, as the workload '{INCOMPLETE}'."
        )
    if bare := regimes.of_run.count(WITHOUT_OPS):
        yield (
            f"No ops were recorded in {bare:,} of the runs, as when a CUDA graph is replayed. "
            f"They are kept apart, as the workload '{WITHOUT_OPS}'."
        )


def _about_ops(trace: Trace, ops: list[Op]) -> Iterator[str]:
    if any(op.device == "GPU" and op.parent is None for op in ops):
        yield "A GPU provider's node times are launch times: the wait for the device lands on a later op, or on none."
    if any(op.parent for op in ops):
        yield "Device kernels are listed under the op that launched them, and are not added to its time."
    if any(not op.name for op in ops):
        yield "This version of ONNX Runtime does not tell unnamed nodes apart, so those of one type count as one op."
    if any(subject.cat == "Api" for subject in trace.subjects):
        yield "The provider's own Api events are not read: their clock may differ from the trace's."
