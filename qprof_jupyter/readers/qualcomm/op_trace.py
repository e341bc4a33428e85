"""The op trace: a Chrome trace of HTP ops, whose `ts` and `dur` are cycles."""

import re

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.json_file import read_trace_events
from qprof_jupyter.readers.qualcomm import htp_ops
from qprof_jupyter.readers.qualcomm.htp_ops import Amount, Count, HexId, HtpOp, Inference
from qprof_jupyter.readers.source import Source

_OVERVIEW = re.compile(r"Core (\d{1,4}) Overview")
_NEVER_RAN = "Non Executed Tensors"


class _Arguments(msgspec.Struct, gc=False, frozen=True):
    name: str = ""
    value: Amount | None = msgspec.field(default=None, name="")
    id: HexId = msgspec.field(default="0x0", name="ID")
    op: str | None = msgspec.field(default=None, name="QNN Op Name")
    op_type: str | None = msgspec.field(default=None, name="QNN Op Type")
    start: Count | None = msgspec.field(default=None, name="Start Cycle")
    path_cycles: Count | None = msgspec.field(default=None, name="Dominant Path Cycles")
    cycles_per_packet: float | None = msgspec.field(default=None, name="Cycles per Packet")
    flags: tuple[str, ...] = msgspec.field(default=(), name="Flags")


class _Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    pid: int = 0
    tid: int = 0
    ts: Count = 0
    dur: Count = 0
    args: _Arguments = _Arguments()


def read_op_trace(source: Source) -> Inference:
    events = read_trace_events(source, _Event)
    cores = {e.pid: int(m[1]) for e in events if e.name == "process_name" and (m := _OVERVIEW.fullmatch(e.args.name))}
    units = {(e.pid, e.tid): e.args.name.removeprefix("Type: ") for e in events if e.name == "thread_name"}
    slices = _executed(events, cores, units)
    if not slices:
        raise ProfileError(f"{source.path.name} has no op that ran. Run with --profiling_option optrace again.")
    pieces = htp_ops.piece_table(
        _piece(event, units.get((event.pid, event.tid), "thread"), cores.get(event.pid, 0)) for event in slices
    )
    ops = htp_ops.sum_by_op(pieces)
    timeline = (pieces["start_cycles"] + pieces["cycles"]).max() - pieces["start_cycles"].min()
    busy = pieces.groupby("thread")["cycles"].sum()
    resources = pd.DataFrame({"resource": busy.index, "utilization": busy / timeline, "busy_cycles": busy})
    figures = {
        "timeline_cycles": timeline,
        "path_cycles": pieces["path_cycles"].sum(min_count=1),
        "work_cycles": busy.sum(),
    }
    counters = _counters(events, cores, offset=_start(slices[0]) - slices[0].ts)
    if cores:
        return Inference(source.stem, pieces, ops, resources, True, figures, counters=counters)
    # The overview's name is the last thing written, and the file states no totals.
    note = "The op trace was trimmed: it names no overview. Its ops may be incomplete, so they have no shares."
    ops = ops.assign(share_of=float("nan"))
    return Inference(source.stem, pieces, ops, pd.DataFrame(), False, {}, counters=counters, notes=(note,))


def _executed(events: list[_Event], cores: dict[int, int], units: dict[tuple[int, int], str]) -> list[_Event]:
    """Each op is written twice: under its core's overview, and under its QNN op. Placeholders have no QNN op."""
    slices: dict[tuple[int | None, str, int, int], _Event] = {}
    for event in events:
        ran = event.ph == "X" and event.args.op is not None and units.get((event.pid, event.tid)) != _NEVER_RAN
        if ran and (event.pid in cores or not cores):
            slices.setdefault((cores.get(event.pid), event.args.id, event.tid, event.ts), event)
    return list(slices.values())


def _start(event: _Event) -> int:
    return event.ts if event.args.start is None else event.args.start


def _piece(event: _Event, unit: str, core: int) -> HtpOp:
    return HtpOp(
        htp_ops.plain_id(event.args.id),
        event.name,
        event.args.op or event.name,
        event.args.op_type,
        htp_ops.thread_name(unit, event.tid, core),
        htp_ops.activity_of([flag.removeprefix("uses_") for flag in event.args.flags]),
        _start(event),
        event.dur,
        event.args.path_cycles,
        event.args.cycles_per_packet,
    )


def _counters(events: list[_Event], cores: dict[int, int], offset: int) -> pd.DataFrame:
    rows = [
        (f"core {core} {e.name}" if (core := cores.get(e.pid)) else e.name, e.ts + offset, e.args.value)
        for e in events
        if e.ph == "C" and e.args.value is not None
    ]
    table = pd.DataFrame(rows, columns=["counter", "cycles", "value"])
    return table.sort_values("cycles", kind="stable").assign(unit="bytes")
