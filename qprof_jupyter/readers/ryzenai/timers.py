"""`record_timer_ts.json`: a ring of cycle stamps, cut into NPU calls and those into inferences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, NamedTuple

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.source import Source

# An id is the kind of event, then 10 bits of a hash of the layer's group, then 10 bits of its index.
KIND_SHIFT, GROUP_SHIFT = 20, 10
LAYER_MASK = (1 << KIND_SHIFT) - 1
_CALL_OPENS, _CALL_CLOSES, _LAYER_STARTS, _LAYER_ENDS = 10, 11, 3, 2
_RECORD_BYTES = 12


class UndocumentedTimersError(ProfileError):
    """The file is sound, so the rest of its folder may still be read."""


class _Record(msgspec.Struct, gc=False):
    id: int
    cycle: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _Header(msgspec.Struct):
    clock_mhz: float = msgspec.field(name="clock_freq_MHz", default=0)
    buffer_size: int = 0
    time_created: float | None = None
    date: str | None = None


class _File(msgspec.Struct):
    record_timer_ts: list[_Record]
    header: _Header = msgspec.field(default_factory=_Header)


class Span(NamedTuple):
    layer: int
    start: int
    cycles: int


@dataclass
class Call:
    start: int
    cycles: int = 0
    spans: list[Span] = field(default_factory=list)
    subgraph: int = 0
    run: int | None = None


class Timers(NamedTuple):
    calls: list[Call]
    subgraphs: int
    inferences: int  # 0 where the calls follow no fixed order
    wrapped: bool
    clock_mhz: float | None
    created_ms: float | None
    date: str | None

    @property
    def layers(self) -> dict[int, int]:
        """Each recorded layer's subgraph."""
        return {span.layer: call.subgraph for call in self.calls for span in call.spans}


def read_timers(source: Source) -> Timers:
    file = read_json(source, _File)
    records, header, name = file.record_timer_ts, file.header, source.path.name
    if not records:
        raise ProfileError(f"{name} has no records. Run the model on the NPU with ai_analyzer_profiling on.")
    if all(record.id >> KIND_SHIFT == 0 for record in records):
        raise UndocumentedTimersError(
            f"{name} holds timers of the BF16 compiler, whose ids are not documented. Open it in AMD's AI Analyzer, "
            "and the cache folder here for the placement."
        )
    is_full = 0 < header.buffer_size // _RECORD_BYTES <= len(records)
    stretches = _stretches(records)
    rotated = len(stretches) == 2 and records[-1].cycle <= records[0].cycle
    if rotated:
        stretches = [stretches[1] + stretches[0]]
    calls = [call for stretch in stretches for call in _calls(stretch)]
    if not calls:
        raise ProfileError(f"{name} holds no complete NPU call. Let at least one inference finish.")
    wrapped = is_full or rotated
    subgraphs = _number_subgraphs(calls, wrapped)
    clock = header.clock_mhz if 0 < header.clock_mhz < float("inf") else None
    return Timers(calls, subgraphs, _number_runs(calls, subgraphs), wrapped, clock, header.time_created, header.date)


def _stretches(records: list[_Record]) -> list[list[_Record]]:
    """The counter jumps back at the ring's oldest record, and between a buffer's segments."""
    jumps = [index for index in range(1, len(records)) if records[index].cycle < records[index - 1].cycle]
    return [records[start:end] for start, end in pairwise([0, *jumps, len(records)])]


def _calls(records: list[_Record]) -> Iterator[Call]:
    call: Call | None = None
    started: dict[int, int] = {}
    for record in records:
        kind, layer = record.id >> KIND_SHIFT, record.id & LAYER_MASK
        if kind == _CALL_OPENS:
            call, started = Call(record.cycle), {}
        elif call is None:
            continue
        elif kind == _LAYER_STARTS:
            started[layer] = record.cycle
        elif kind == _LAYER_ENDS and layer in started:
            start = started.pop(layer)
            call.spans.append(Span(layer, start, record.cycle - start))
        elif kind == _CALL_CLOSES:
            call.cycles = record.cycle - call.start
            if call.spans and not started:
                yield call
            call = None


def _number_subgraphs(calls: list[Call], wrapped: bool) -> int:
    """In running order. A ring that wrapped may begin within an inference, but it ends with one."""
    layer_sets = [frozenset(span.layer for span in call.spans) for call in calls]
    order = list(dict.fromkeys(reversed(layer_sets)))[::-1] if wrapped else list(dict.fromkeys(layer_sets))
    numbers = {layers: number for number, layers in enumerate(order)}
    for call, layers in zip(calls, layer_sets, strict=True):
        call.subgraph = numbers[layers]
    return len(order)


def _number_runs(calls: list[Call], subgraphs: int) -> int:
    """An inference is one call of each subgraph in turn. Only a part of one may be left over at either end."""
    if any(after.subgraph != (before.subgraph + 1) % subgraphs for before, after in pairwise(calls)):
        return 0
    first = -calls[0].subgraph % subgraphs
    runs = (len(calls) - first) // subgraphs
    for position, call in enumerate(calls[first : first + runs * subgraphs]):
        call.run = position // subgraphs
    return runs
