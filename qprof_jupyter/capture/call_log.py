"""Count and time one model's calls in bounded memory. This runs inside the user's loop, so every step is cheap."""

import threading
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from time import perf_counter_ns
from typing import Any, NamedTuple

from numpy import ndarray

from qprof_jupyter.capture.hooks import Outputs
from qprof_jupyter.capture.samples import (
    HEAVY_BYTES,
    PER_STRATUM,
    REST_CALLS,
    Sample,
    SamplePool,
    Stratum,
    coarsen,
    is_next_step,
)
from qprof_jupyter.capture.values import shape_of
from qprof_jupyter.core.workloads import Signature, pattern

OPENING_CALLS = 128  # always kept, in order: they show warm-up and growing shapes
MAX_TIMINGS = 4096  # past this, the later calls are a uniform sample
MAX_SIGNATURES = 1024  # past this, new shapes are counted with similar ones

_FeedKey = tuple[Any, ...]  # a call's input names and then their shapes, which is the quickest key to make


class Timing(NamedTuple):
    start_ns: int
    latency_ns: int
    call: int
    thread: int
    queued: bool
    signature: Signature


@dataclass
class Calls:
    """What a log held at one moment. Logs of the same model add up."""

    counts: Counter[Signature] = field(default_factory=Counter)
    time_ns: Counter[Signature] = field(default_factory=Counter)
    timings: list[Timing] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    busy_ns: int = 0  # with at least one call under way
    sampling_problem: str | None = None
    copying_ns: int = 0  # our own time, which the user's code would not have taken

    def __add__(self, other: "Calls") -> "Calls":
        renumbered = [timing._replace(call=timing.call + self.counts.total()) for timing in other.timings]
        return Calls(
            self.counts + other.counts,
            self.time_ns + other.time_ns,
            self.timings + renumbered,
            self.samples + other.samples,
            self.busy_ns + other.busy_ns,
            self.sampling_problem or other.sampling_problem,
            self.copying_ns + other.copying_ns,
        )


@dataclass(slots=True)
class _Tally:
    """The calls with one signature. It doubles as the ticket of a call whose inputs are not sampled."""

    log: "CallLog"
    signature: Signature
    stratum: Stratum
    count: int = 0
    time_ns: int = 0

    def finish(self, start_ns: int, end_ns: int, outputs: Outputs, queued: bool = False) -> None:
        self.log.record(self, start_ns, end_ns, queued)


@dataclass(slots=True)
class _SampledCall:
    tally: _Tally
    sample: Sample

    def finish(self, start_ns: int, end_ns: int, outputs: Outputs, queued: bool = False) -> None:
        self.tally.finish(start_ns, end_ns, outputs, queued)
        self.tally.log.samples.keep(self.tally.stratum, self.sample, outputs)


class CallLog:
    def __init__(self) -> None:
        self.samples = SamplePool()
        self._tallies: dict[Signature, _Tally] = {}
        self._similar: dict[Signature, _Tally] = {}
        self._by_feed_order: dict[_FeedKey, _Tally] = {}
        self._timings: list[tuple[int, int, int, int, bool, Signature]] = []
        self._busy_spans: deque[tuple[int, int]] = deque(maxlen=256)
        self._busy_ns = 0
        self._copying_ns = 0
        self._count = 0
        self._previous: Signature = ()
        self._rest_until = 0  # a count of calls
        self._random = Random(0).random  # our own, so that the user's sequence is untouched
        self._lock = threading.Lock()

    def begin(self, feed: Mapping[str, Any], outputs: list[str] | None, run_options: Any) -> _Tally | _SampledCall:
        key = (*feed, *[value.shape if type(value) is ndarray else shape_of(value) for value in feed.values()])
        tally = self._by_feed_order.get(key) or self._tally(key)
        previous, self._previous = self._previous, tally.signature
        if tally.stratum.wants_next(self._random()) and not self._rests(tally, previous):
            start_ns = perf_counter_ns()
            sample = self.samples.copy(tally.signature, feed, outputs, run_options)
            self._copying_ns += perf_counter_ns() - start_ns
            if sample:
                self._rest_until = self._count + REST_CALLS * (sample.bytes >= HEAVY_BYTES)
                return _SampledCall(tally, sample)
        return tally

    def record(self, tally: _Tally, start_ns: int, end_ns: int, queued: bool) -> None:
        with self._lock:
            index = self._count
            self._count += 1
            tally.count += 1
            tally.time_ns += end_ns - start_ns
            slot = index if index < MAX_TIMINGS else OPENING_CALLS + int(self._random() * (index + 1 - OPENING_CALLS))
            if slot < MAX_TIMINGS:
                timing = (start_ns, end_ns - start_ns, index, threading.get_ident(), queued, tally.signature)
                self._timings[slot : slot + 1] = [timing]
            spans = self._busy_spans
            while spans and spans[-1][1] > start_ns:  # calls on other threads overlapped this one
                earlier_start, earlier_end = spans.pop()
                self._busy_ns -= earlier_end - earlier_start
                start_ns, end_ns = min(start_ns, earlier_start), max(end_ns, earlier_end)
            spans.append((start_ns, end_ns))
            self._busy_ns += end_ns - start_ns

    def calls(self) -> Calls:
        with self._lock:
            tallies = [tally for tally in self._tallies.values() if tally.count]
            return Calls(
                Counter({tally.signature: tally.count for tally in tallies}),
                Counter({tally.signature: tally.time_ns for tally in tallies}),
                sorted(map(Timing._make, self._timings), key=lambda timing: timing.call),
                self.samples.all(),
                self._busy_ns,
                self.samples.problem,
                self._copying_ns,
            )

    def _rests(self, tally: _Tally, previous: Signature) -> bool:
        """Soon after a heavy copy, only a call that the samples so far cannot stand for is copied."""
        if self._count >= self._rest_until:
            return False
        return len(tally.stratum.samples) >= PER_STRATUM or is_next_step(previous, tally.signature)

    def _tally(self, key: _FeedKey) -> _Tally:
        signature = tuple(sorted(zip(key[: len(key) // 2], key[len(key) // 2 :], strict=True)))
        with self._lock:
            tally = self._tallies.get(signature)
            if tally is None and len(self._tallies) >= MAX_SIGNATURES:
                similar = coarsen(signature) if len(self._tallies) < 2 * MAX_SIGNATURES else pattern(signature)
                tally = self._similar.get(similar) or self._similar.setdefault(similar, self._add(signature))
            tally = tally or self._add(signature)
            if len(self._by_feed_order) < 4 * MAX_SIGNATURES:
                self._by_feed_order[key] = tally
            return tally

    def _add(self, signature: Signature) -> _Tally:
        self._tallies[signature] = _Tally(self, signature, self.samples.stratum(signature))
        return self._tallies[signature]
