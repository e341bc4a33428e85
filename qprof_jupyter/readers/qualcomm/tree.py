"""The tree of profiling events that QNN reports, whichever file carries it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec

MICROSECONDS, CYCLES = "us", "cycles"
TICKS_PER_US = 19.2
WAIT, OVERLAP, OVERLAP_WAIT, RESOURCES = "Wait (Scheduler) time", "Overlap time", "Overlap (wait) time", "Resources"
TOTAL = "Accelerator (execute) time (cycles)"
LINTING_TOTAL = "Accelerator (critical path execute) time (cycles)"

_OP = re.compile(r"(?:(.*):|(Input|Output) |)OpId_(\d{1,18}) \(cycles\)", re.DOTALL)
_OVERLAPPING_OP = re.compile(r"OpId_\d+$")
_TIME = re.compile(r"(.+?) \((.+?)( excluding wait)?\) time", re.IGNORECASE)
# Each of these times includes those after it.
NESTING = ("netrun", "qnn", "rpc", "qnn accelerator", "accelerator", "accelerator excluding wait")
# Labelled microseconds, but ticks of a 19.2 MHz timer.
TICKS = ("Time for initial VTCM acquire", "Time for HVX + HMX power on and acquire")
_LONGEST_LABEL = 100
_TOTALS = (TOTAL, LINTING_TOTAL)


class Event(msgspec.Struct, gc=False):
    identifier: str
    value: float | None
    unit: str
    children: list["Event"] = []
    text: str = ""  # the units of a Resources row, or the ONNX nodes of an op


class OpCycles(NamedTuple):
    name: str
    op_id: int
    cycles: float | None
    is_port: bool  # the graph's Input or Output, which is no node of the model


class Phase(NamedTuple):
    phase: str
    parent: str | None
    time_us: float


def nest(rows: Iterable[tuple[int, Event]]) -> list[Event]:
    """Rows come with their depth, from 0. A row's parent is the nearest earlier one that is less deep."""
    roots: list[Event] = []
    open_rows: list[tuple[int, Event]] = []
    for depth, event in rows:
        while open_rows and open_rows[-1][0] >= depth:
            open_rows.pop()
        (open_rows[-1][1].children if open_rows else roots).append(event)
        open_rows.append((depth, event))
    return roots


def total_cycles(roots: Sequence[Event]) -> Event | None:
    return next((event for event in roots if event.identifier in _TOTALS), None)


def depth_of(identifier: str, stated: int) -> int:
    """Some formats flatten the tree or pad its rows unevenly, so what a row is outranks the depth that it states."""
    if identifier in (WAIT, OVERLAP, OVERLAP_WAIT, RESOURCES):
        return 2
    if "OpId_" not in identifier:
        return stated
    return 3 if _OVERLAPPING_OP.search(identifier) else 1


def parse_op(event: Event) -> OpCycles | None:
    match = _OP.fullmatch(event.identifier)
    return match and OpCycles(match[1] or match[2] or f"OpId_{match[3]}", int(match[3]), event.value, bool(match[2]))


def op_cycles(roots: Sequence[Event]) -> Iterator[OpCycles]:
    total = total_cycles(roots)
    return filter(None, map(parse_op, total.children if total else ()))


def op_events(roots: Sequence[Event]) -> list[Event]:
    """The ops of one inference. The HTP counts their cycles; other backends time them under the call itself."""
    if total := total_cycles(roots):
        return total.children
    return next((event.children for event in roots if event.children and nesting(event) < len(NESTING)), [])


def nested_times(roots: Sequence[Event]) -> dict[str, float]:
    """A call's microseconds by their name in `NESTING`."""
    timed = [event for event in roots if event.unit == MICROSECONDS and nesting(event) < len(NESTING)]
    return {NESTING[nesting(event)]: event.value for event in timed if event.value is not None}


def phases(roots: Sequence[Event], parent: str | None = None) -> Iterator[Phase]:
    """The times of one call, outermost first. They nest, and must never be added. Repeated rows are siblings."""
    timed = [event for event in roots if event.unit == MICROSECONDS and event.identifier not in TICKS]
    outer = parent
    for level, siblings in groupby(sorted(timed, key=nesting), nesting):
        around = outer if level < len(NESTING) else parent
        for event in siblings:
            if event.value is None:
                continue
            yield Phase(event.identifier, around, event.value)
            for stage in event.children:
                if stage.unit == MICROSECONDS and stage.value is not None:
                    yield Phase(stage.identifier, event.identifier, stage.value)
            outer = event.identifier


def is_emulated(roots: Sequence[Event]) -> bool:
    """A device has at least one vector thread. The x86 emulator reports none."""
    return any(event.identifier == "Number of HVX threads used" and event.value == 0 for event in roots)


def nesting(event: Event) -> int:
    """The position in `NESTING`, or its length for any other row."""
    match = _TIME.fullmatch(event.identifier[:_LONGEST_LABEL])
    name = (match[1] + (match[3] or "") if match else event.identifier).lower()
    if name.startswith(("graph_", "qnngraph_")):  # the whole call, on the CPU and GPU backends
        name = "qnn"
    return NESTING.index(name) if name in NESTING else len(NESTING)
