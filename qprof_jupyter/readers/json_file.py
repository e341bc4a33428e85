"""Read a whole JSON file into typed records."""

from typing import Any, Generic, TypeVar

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.source import Source

_T = TypeVar("_T")


def read_json(source: Source, kind: type[_T], content: bytes | None = None) -> _T:
    """`content` stands in for the file's, for a reader that has had to mend it. Numbers may be written as text."""
    if content is None:
        with source.open() as stream:
            content = stream.read()
    try:
        return msgspec.json.decode(content, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise ProfileError(f"{source.path.name} is not as its tool writes it ({error}). Export it again.") from error
    except RecursionError as error:
        raise ProfileError(f"{source.path.name} nests deeper than any profile does. Check the file.") from error
    except (msgspec.DecodeError, ValueError) as error:
        raise ProfileError(f"{source.path.name} is cut off or damaged ({error}). Copy it again.") from error


class _Trace(msgspec.Struct, Generic[_T], rename="camel"):
    trace_events: list[_T]


def read_trace_events(source: Source, event: type[_T], content: bytes | None = None) -> list[_T]:
    """A Chrome trace is an array of events, bare or under `traceEvents`."""
    kind: Any = _Trace[event] | list[event]  # type: ignore[valid-type]
    file = read_json(source, kind, content)
    events: list[_T] = file if isinstance(file, list) else file.trace_events
    return events
