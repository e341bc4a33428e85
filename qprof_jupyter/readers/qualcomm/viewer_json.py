"""The JSON of `qnn-profile-viewer`, and of the SDK's Python reports."""

import re
from typing import Annotated

import msgspec

from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import (
    EXECUTE,
    MAX_VALUE,
    Call,
    Log,
    backend_identifier,
    netrun_event,
    separate_by_ops,
)
from qprof_jupyter.readers.source import Source

_METHOD = re.compile(rb'"method"\s*:\s*"(?:BACKEND|APP)_')
_PHASES = {
    "BACKEND_EXECUTE": EXECUTE,
    "BACKEND_EXECUTE_ASYNC": EXECUTE,
    "BACKEND_CREATE_FROM_BINARY": "init",
    "APP_CONTEXT_CREATE": "init",
}
_RATE = "APP_EXECUTE_IPS"  # its events have the type EXECUTE too, but it is no inference
_UNITS = {"MICROSEC": tree.MICROSECONDS, "CYCLES": tree.CYCLES}
_DEPTH = 3  # ops, their linting rows, and the ops that those name

_Number = Annotated[float, msgspec.Meta(ge=0, le=MAX_VALUE * 2)]


class _Event(msgspec.Struct, gc=False):
    identifier: str = ""
    unit: str = ""
    value: _Number | str | None = None
    children: tuple["_Event", ...] = msgspec.field(default=(), name="sub-events")


class _Span(msgspec.Struct, rename="camel"):
    start_time: _Number | None = None
    stop_time: _Number | None = None


class _Message(msgspec.Struct, rename="camel"):
    method: str
    graph_name: str | None = None
    app_metrics: _Span | None = None
    profiling_events: list[_Event] = []


class _Metadata(msgspec.Struct, rename="camel"):
    app_name: str | None = None
    app_version: str | None = None
    backend_version: str | None = None
    qnn_net_run_version: str | None = None
    qnn_profile_viewer_version: str | None = None


class _File(msgspec.Struct):
    messages: list[_Message]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def is_viewer_json(source: Source) -> bool:
    return source.head.lstrip().startswith(b"{") and b'"messages"' in source.head and bool(_METHOD.search(source.head))


def parse_viewer_json(source: Source) -> Log:
    file = read_json(source, _File)
    calls = [_call(message) for message in file.messages if message.method != _RATE]
    separate_by_ops([call for call in calls if call.phase == EXECUTE and call.graph is None])
    return Log(calls, {name: value for name, value in msgspec.structs.asdict(file.metadata).items() if value})


def _call(message: _Message) -> Call:
    phase = _PHASES.get(message.method) or message.method.partition("_")[2].replace("_", " ").lower()
    roots = [_event(event, _DEPTH) for event in message.profiling_events]
    for root in roots:
        root.identifier = backend_identifier(root.identifier, phase)
    span = message.app_metrics
    if span and span.start_time is not None and span.stop_time and span.stop_time >= span.start_time:
        roots.insert(0, netrun_event(phase, span.stop_time - span.start_time))
    return Call(phase, roots, message.graph_name)


def _event(event: _Event, depth: int) -> tree.Event:
    children = [_event(child, depth - 1) for child in event.children] if event.children and depth else []
    unit, value = _UNITS.get(event.unit, event.unit), event.value
    if not isinstance(value, str):
        return tree.Event(event.identifier, value, unit, children)
    if value.isdecimal() and len(value) <= 20:
        return tree.Event(event.identifier, float(value), unit, children)
    return tree.Event(event.identifier.strip(), None, unit, children, value)
