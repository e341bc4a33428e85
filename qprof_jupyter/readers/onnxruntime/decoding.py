"""Decode a trace into columns.

A trace repeats a few hundred nodes up to a million times. Each distinct node and set of tensors is kept once, and
events refer to them by number. Nothing here loops over events in Python unless detail is asked for.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.core.shapes import TensorType
from qprof_jupyter.readers.onnxruntime.json_array import EventArray
from qprof_jupyter.readers.source import Source

NODE_SUFFIX = "_kernel_time"

_Instant = Annotated[float, msgspec.Meta(ge=-1e19, le=1e19)]
_Duration = Annotated[float, msgspec.Meta(ge=0, le=1e19)]
_Count = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Arguments(msgspec.Struct, gc=False, frozen=True):
    op_name: str | None = None
    provider: str | None = None
    node_index: _Count | None = None
    graph_index: _Count | None = None
    parent_name: str | None = None
    parent_ort_event_name: str | None = None
    stream: str | int | None = None
    qnn_event_type: str | int | None = None
    activation_size: _Count | None = None
    parameter_size: _Count | None = None
    output_size: _Count | None = None
    input_type_shape: msgspec.Raw = msgspec.Raw()
    output_type_shape: msgspec.Raw = msgspec.Raw()


class _MainThread(msgspec.Struct, gc=False, rename="pascal"):
    distribution: float = math.nan
    run: float = math.nan
    wait: float = math.nan
    wait_revoke: float = math.nan


class _Worker(msgspec.Struct, gc=False):
    num_run: int = 0


class _Pool(msgspec.Struct, gc=False):
    main_thread: _MainThread = msgspec.field(default_factory=_MainThread)
    sub_threads: dict[str, _Worker] = {}


class _DetailedArguments(_Arguments, gc=False, frozen=True):
    mem_bytes_in_use: _Count | None = None
    mem_bytes_requested_in_use: _Count | None = None
    mem_requested_in_use_delta: _Count | None = None
    thread_scheduling_stats: _Pool | str = ""  # an empty string where there is no pool


class _Event(msgspec.Struct, gc=False):
    cat: str
    name: str
    ts: _Instant
    dur: _Duration
    tid: int | str = 0
    args: _Arguments = _Arguments()


class _DetailedEvent(_Event, gc=False):
    args: _DetailedArguments = _DetailedArguments()


class Subject(NamedTuple):
    """What an event is about: a node, a device kernel or a step of the session."""

    cat: str
    name: str
    op_name: str | None
    provider: str | None
    node_index: int | None
    graph_index: int | None
    parent_name: str | None
    parent_ort_event_name: str | None
    stream: str | int | None
    qnn_event_type: str | int | None

    @property
    def is_node(self) -> bool:
        return self.cat == "Node" and self.name.endswith(NODE_SUFFIX)

    @property
    def is_kernel(self) -> bool:
        return self.cat == "Kernel" and self.qnn_event_type is None

    @property
    def op(self) -> str:
        return self.name.removesuffix(NODE_SUFFIX) if self.is_node else self.name


class Tensors(NamedTuple):
    """What one execution read and wrote. Shapes stay JSON, for `decode_shapes`, since few are ever looked at."""

    inputs: bytes
    outputs: bytes
    activation_bytes: int | None
    parameter_bytes: int | None
    output_bytes: int | None


@dataclass(frozen=True)
class Trace:
    events: pd.DataFrame  # start_us, span_us; subject, tensors and thread as positions in the lists below
    subjects: list[Subject]
    tensors: list[Tensors]
    threads: list[str]
    has_leftovers: bool

    def select(self, wanted: Sequence[bool]) -> pd.DataFrame:
        """The events of the subjects marked in `wanted`, by start. On ties: empty spans first, then the longest."""
        rows = np.flatnonzero(np.array(wanted, bool)[self.events["subject"].to_numpy()])
        start, span = self.events["start_us"].to_numpy()[rows], self.events["span_us"].to_numpy()[rows]
        order = np.lexsort((np.where(span == 0, -np.inf, -span), start))
        return self.events.take(rows[order]).reset_index(drop=True)

    def session_events(self, prefix: str) -> pd.DataFrame:
        return self.select([subject.cat == "Session" and subject.name.startswith(prefix) for subject in self.subjects])


DETAIL_COLUMNS = {
    "arena_bytes": "Int64",
    "requested_bytes": "Int64",
    "arena_delta_bytes": "Int64",
    "pool_run_us": "float64",
    "pool_wait_us": "float64",
    "pool_distribution_us": "float64",
    "pool_workers": "Int64",
}

_SHAPES = msgspec.json.Decoder(list[dict[str, tuple[_Count, ...]]], strict=False)
_subject_of = attrgetter("cat", "name", *(f"args.{field}" for field in Subject._fields[2:]))
_memory_of = attrgetter("mem_bytes_in_use", "mem_bytes_requested_in_use", "mem_requested_in_use_delta")
_Key = TypeVar("_Key", bound=Hashable)


def decode_trace(source: Source, detail: bool) -> Trace:
    decoder: msgspec.json.Decoder[list[Any]]
    decoder = msgspec.json.Decoder(list[_DetailedEvent] if detail else list[_Event], strict=False)
    array = EventArray(source, decoder)
    subjects, tensors, threads = _Numbering[Any](), _Numbering[Any](), _Numbering[int | str]()
    columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
    details: list[pd.DataFrame] = []
    tasks_done: dict[str, int] = {}
    for batch in array:
        columns["start_us"].append(np.fromiter(map(attrgetter("ts"), batch), np.float64, len(batch)))
        columns["span_us"].append(np.fromiter(map(attrgetter("dur"), batch), np.float64, len(batch)))
        columns["thread"].append(threads.number(map(attrgetter("tid"), batch)))
        columns["subject"].append(subjects.number(map(_subject_of, batch)))
        columns["tensors"].append(tensors.number(_tensors_of(batch)))
        if detail:
            details.append(_details_of(batch, tasks_done))
    events = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()}, copy=False)
    return Trace(
        events=events.join(pd.concat(details, ignore_index=True)) if detail else events,
        subjects=list(map(Subject._make, subjects.keys)),
        tensors=list(map(Tensors._make, tensors.keys)),
        threads=list(map(str, threads.keys)),
        has_leftovers=array.has_leftovers,
    )


def decode_shapes(raw: bytes) -> list[TensorType] | None:
    """None where the runtime recorded no shapes."""
    try:
        return [TensorType(dtype, shape) for tensor in _SHAPES.decode(raw) for dtype, shape in tensor.items()]
    except (ValueError, msgspec.DecodeError):
        return None


class _Numbering(Generic[_Key]):
    """Numbers distinct keys in the order in which they first appear."""

    def __init__(self) -> None:
        self.keys: dict[_Key, int] = defaultdict(count().__next__)

    def number(self, keys: Iterable[_Key]) -> NDArray[np.int32]:
        return np.fromiter(map(self.keys.__getitem__, keys), np.int32)


def _tensors_of(batch: list[_Event]) -> Iterable[tuple[Any, ...]]:
    arguments = list(map(attrgetter("args"), batch))
    return zip(
        map(bytes, map(attrgetter("input_type_shape"), arguments)),
        map(bytes, map(attrgetter("output_type_shape"), arguments)),
        map(attrgetter("activation_size"), arguments),
        map(attrgetter("parameter_size"), arguments),
        map(attrgetter("output_size"), arguments),
        strict=True,
    )


def _details_of(batch: list[_DetailedEvent], tasks_done: dict[str, int]) -> pd.DataFrame:
    rows = [(*_memory_of(event.args), *_pool_use(event.args.thread_scheduling_stats, tasks_done)) for event in batch]
    return pd.DataFrame(rows, columns=list(DETAIL_COLUMNS), dtype=object).astype(DETAIL_COLUMNS)


def _pool_use(pool: _Pool | str, tasks_done: dict[str, int]) -> tuple[float, float, float, int | None]:
    """Each worker's count of tasks is a running total, which `tasks_done` carries from event to event."""
    if isinstance(pool, str):
        return math.nan, math.nan, math.nan, None
    workers = 0
    for thread, worker in pool.sub_threads.items():
        workers += worker.num_run > tasks_done.get(thread, 0)
        tasks_done[thread] = worker.num_run
    main = pool.main_thread
    return main.run, main.wait + main.wait_revoke, main.distribution, workers
