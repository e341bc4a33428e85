"""The kinds of file that Ascend's tools write, and how each is told by its content."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from qprof_jupyter.readers.header import Header, find_header
from qprof_jupyter.readers.source import Source

Columns = Mapping[str, str]  # our name for a column, and its titles in the files, with | between them


class Kind(StrEnum):
    """Where several describe the same kernels, the earlier says more."""

    TASKS = "op_summary or kernel_details"
    TASK_TIME = "task_time"
    TIMELINE = "timeline"
    STATISTIC = "op_statistic"
    LAUNCH = "msprof op"
    CORES = "msprof op metrics"
    ITERATIONS = "step_trace"
    ITERATION_TIMELINE = "step_trace timeline"
    STAGES = "step_trace_time"
    FUSIONS = "fusion_op"
    API = "API statistics"
    MEMORY = "memory samples"
    BANDWIDTH = "memory bandwidth"


class _Signature(NamedTuple):
    kind: Kind
    titles: tuple[str, ...]


_SIGNATURES = (
    _Signature(Kind.TASKS, ("op name", "task duration(us)", "task type")),
    _Signature(Kind.TASKS, ("name", "duration(us)", "accelerator core")),
    _Signature(Kind.TASK_TIME, ("kernel_name", "kernel_type", "task_time(us)")),
    _Signature(Kind.STATISTIC, ("op type", "core type", "count", "total time(us)")),
    _Signature(Kind.STATISTIC, ("op name", "time(us)", "count", "waiting(us)")),
    _Signature(Kind.LAUNCH, ("op name", "task duration(us)", "current freq")),
    _Signature(Kind.CORES, ("block_id", "sub_block_id")),
    _Signature(Kind.ITERATIONS, ("iteration id", "iteration end(us)", "iteration time(us)")),
    _Signature(Kind.STAGES, ("step", "computing", "communication(not overlapped)", "free", "stage")),
    _Signature(Kind.FUSIONS, ("fusion op", "original ops")),
    _Signature(Kind.API, ("level", "api name", "time(us)", "count")),
    _Signature(Kind.API, ("name", "type", "time(us)", "count", "process id")),
    _Signature(Kind.API, ("name", "type", "start time", "duration(us)", "process id")),
    _Signature(Kind.MEMORY, ("component", "timestamp(us)")),
    _Signature(Kind.MEMORY, ("event", "memory(kb)", "timestamp(us)")),
    _Signature(Kind.BANDWIDTH, ("metric", "read(mb/s)", "write(mb/s)")),
)
# torch_npu writes megabytes of host events before it names a track. Only it writes those with times as text.
_TIMELINE = re.compile(rb'"name":\s*"(Ascend Hardware|CANN)"|"Task Type":|"ts":\s*"\d[^{}]*"cat":\s*"(cpu_op|enqueue)"')
_ITERATION_TIMELINE = re.compile(rb'"name":\s*"Step Trace"')
_JSON_ARRAY = re.compile(rb"\s*\[\s*\{")


class Recognised(NamedTuple):
    kind: Kind
    header: Header | None


def recognise(source: Source) -> Recognised | None:
    if _JSON_ARRAY.match(source.head):
        if _TIMELINE.search(source.head):
            return Recognised(Kind.TIMELINE, None)
        return Recognised(Kind.ITERATION_TIMELINE, None) if _ITERATION_TIMELINE.search(source.head) else None
    for kind, titles in _SIGNATURES:
        if header := find_header(source, titles):
            return Recognised(kind, header)
    return None
