"""Keep copies of a few calls' inputs that represent all the shapes seen."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np

from qprof_jupyter.capture.hooks import Outputs
from qprof_jupyter.capture.values import as_array, snapshot
from qprof_jupyter.capture.worker import Digest, Feed, digest
from qprof_jupyter.core.workloads import Signature, pattern, size

PER_STRATUM = 3  # several, because a model's work can depend on the values too
EXACT_STRATA = 16  # later shapes share a stratum with those of about their size
MAX_SAMPLES = 64
MAX_BYTES = 256 * 2**20
HEAVY_BYTES = 2**21  # copying this much disturbs the caches and threads of the call that follows
REST_CALLS = 8  # after a heavy copy, so that the median call is an undisturbed one
REPLAYED = 5  # per workload; odd, so that one of them is the median


@dataclass(eq=False)
class Sample:
    signature: Signature
    feed: Feed
    output_names: list[str] | None
    skip_unneeded: bool
    plain: bool  # passed as arrays, exactly as a replay passes them
    outputs: list[Digest] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in self.feed.values())


@dataclass(slots=True)
class Stratum:
    """A uniform sample of the calls with similar shapes."""

    seen: int = 0
    samples: list[Sample] = field(default_factory=list)

    def wants_next(self, draw: float) -> bool:
        self.seen += 1
        return draw * self.seen < PER_STRATUM


class SamplePool:
    def __init__(self) -> None:
        self.problem: str | None = None
        self._strata: dict[Signature, Stratum] = {}
        self._random = Random(0)
        self._lock = threading.Lock()

    def stratum(self, signature: Signature) -> Stratum:
        key = signature if len(self._strata) < EXACT_STRATA else coarsen(signature)
        return self._strata.setdefault(key, Stratum())

    def copy(
        self, signature: Signature, feed: Mapping[str, Any], outputs: list[str] | None, run_options: Any
    ) -> Sample | None:
        try:
            copied = {name: snapshot(value) for name, value in feed.items()}
        except Exception as error:  # the call is still counted and timed
            self.problem = str(error)
            return None
        skip_unneeded = bool(run_options and run_options.only_execute_path_to_fetches)
        plain = outputs is not None and all(isinstance(value, np.ndarray) for value in feed.values())
        return Sample(signature, copied, outputs and list(outputs), skip_unneeded, plain)

    def keep(self, stratum: Stratum, sample: Sample, outputs: Outputs) -> None:
        sample.outputs = digest([as_array(output) for output in outputs()])
        with self._lock:
            if len(stratum.samples) >= PER_STRATUM:
                stratum.samples.pop(self._random.randrange(PER_STRATUM))
            stratum.samples.append(sample)
            while self._is_full() and self._drop_most_redundant():
                pass

    def all(self) -> list[Sample]:
        return [sample for stratum in list(self._strata.values()) for sample in stratum.samples]

    def _is_full(self) -> bool:
        samples = self.all()
        return len(samples) > MAX_SAMPLES or sum(sample.bytes for sample in samples) > MAX_BYTES

    def _drop_most_redundant(self) -> bool:
        """Drop the sample closest in size to another of its kind. The only one of a kind stays, however large."""
        ordered = sorted(self.all(), key=lambda sample: (pattern(sample.signature), size(sample.signature)))
        pairs = [(a, b) for a, b in pairwise(ordered) if pattern(a.signature) == pattern(b.signature)]
        if not pairs:
            return False
        closest = min(pairs, key=lambda pair: (size(pair[1].signature) + 1) / (size(pair[0].signature) + 1))
        dropped = self._random.choice(closest)
        for stratum in list(self._strata.values()):
            if dropped in stratum.samples:
                stratum.samples.remove(dropped)
        return True


def is_next_step(before: Signature, after: Signature) -> bool:
    """Whether some dimensions grew by one and the inputs by little, as a decoder's cache does."""
    if pattern(before) != pattern(after) or size(after) > 1.25 * size(before):
        return False
    shapes = zip(before, after, strict=True)
    return {new - old for (_, a), (_, b) in shapes for old, new in zip(a, b, strict=True)} - {0} == {1}


def coarsen(signature: Signature) -> Signature:
    """Round each dimension down to 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on."""

    def round_down(dim: int) -> int:
        dropped_bits = max(dim.bit_length() - 2, 0)
        return dim >> dropped_bits << dropped_bits

    return tuple((name, tuple(map(round_down, shape))) for name, shape in signature)


def representatives(samples: Sequence[Sample], counts: Mapping[Signature, int]) -> list[Sample]:
    """The samples nearest to evenly spaced quantiles of a workload's calls, smallest first."""
    candidates = [sample for sample in samples if sample.signature in counts]
    if not candidates:
        return []
    if len(counts) == 1:
        return candidates[:REPLAYED]
    ascending = sorted(counts, key=size)
    reached = np.cumsum([counts[signature] for signature in ascending])
    quantiles = (np.arange(REPLAYED) + 0.5) / REPLAYED * reached[-1]
    wanted = [size(ascending[index]) for index in np.searchsorted(reached, quantiles)]
    return [min(candidates, key=lambda sample: abs(size(sample.signature) - target)) for target in wanted]
