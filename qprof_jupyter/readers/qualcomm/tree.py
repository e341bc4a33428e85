"""The tree of profiling events that QNN reports, whichever file carries it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MICROSECONDS, CYCLES = "us", "cycles"

_OP = re.compile(r"(?:(.*):|(Input|Output) |)OpId_(\d+) \(cycles\)", re.DOTALL)
_TIME = re.compile(r"(.+?) \((.+?)( excluding wait)?\) time", re.IGNORECASE)
# Each of these times includes those after it.
_NESTING = ("netrun", "qnn", "rpc", "qnn accelerator", "accelerator", "accelerator excluding wait")
# Labelled microseconds, but ticks of a 19.2 MHz timer.
_TICKS = ("Time for initial VTCM acquire", "Time for HVX + HMX power on and acquire")
_TOTALS = ("Accelerator (execute) time (cycles)", "Accelerator (critical path execute) time (cycles)")


@dataclass(slots=True)
class Event:
    identifier: str
    value: float | None
    unit: str
    children: list["Event"] = field(default_factory=list)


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


def op_cycles(roots: Sequence[Event]) -> Iterator[OpCycles]:
    total = total_cycles(roots)
    for event in total.children if total else ():
        if match := _OP.fullmatch(event.identifier):
            yield OpCycles(match[1] or match[2] or f"OpId_{match[3]}", int(match[3]), event.value, bool(match[2]))


def phases(roots: Sequence[Event], parent: str | None = None) -> Iterator[Phase]:
    """The times of one call, outermost first. They nest, and must never be added."""
    timed = [event for event in roots if event.unit == MICROSECONDS and event.identifier not in _TICKS]
    outer = parent
    for event in sorted(timed, key=_nesting):
        if event.value is None:
            continue
        is_nested = _nesting(event) < len(_NESTING)
        yield Phase(event.identifier, outer if is_nested else parent, event.value)
        for stage in event.children:
            if stage.unit == MICROSECONDS and stage.value is not None:
                yield Phase(stage.identifier, event.identifier, stage.value)
        outer = event.identifier if is_nested else outer


def is_emulated(roots: Sequence[Event]) -> bool:
    """A device has at least one vector thread. The x86 emulator reports none."""
    return any(event.identifier == "Number of HVX threads used" and event.value == 0 for event in roots)


def _nesting(event: Event) -> int:
    match = _TIME.fullmatch(event.identifier)
    name = (match[1] + (match[3] or "") if match else event.identifier).lower()
    return _NESTING.index(name) if name in _NESTING else len(_NESTING)
