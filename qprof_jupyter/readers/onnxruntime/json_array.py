"""Stream a trace's JSON array in batches of events, mending what ONNX Runtime is known to write wrongly."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO, Generic, TypeVar

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.source import Source

CHUNK_BYTES = 2**20  # small enough that a batch is still in the processor's cache when its columns are taken
MAX_EVENT_BYTES = 32 * 2**20

# The comma between two events. `args` comes first where a tool has sorted the keys.
_BOUNDARY = re.compile(rb'\}\s*(,)\s*\{\s*"(?:cat|args)"')
# These match the runtime's own spacing: a file that a tool has rewritten is valid JSON already.
_NAME = re.compile(r'("name" :")(.{0,4096}?)(?=","args" : \{)', re.DOTALL)
_PARENT_NAME = re.compile(r'("parent_name" : ")(.{0,4096}?)(?="(?:,"\w+" : |\}\}))', re.DOTALL)
_SHAPE_LIST = re.compile(r'(put_type_shape" : \[)((?:,|\{"\w+":\[[-\d,]*\]\})*+)(?=\])')

_Event = TypeVar("_Event")


class EventArray(Generic[_Event]):
    """Iterates over lists of events. Afterwards, `has_leftovers` says whether anything followed the array."""

    def __init__(self, source: Source, decoder: msgspec.json.Decoder[list[_Event]]) -> None:
        self._source = source
        self._decoder = decoder
        self.has_leftovers = False

    def __iter__(self) -> Iterator[list[_Event]]:
        with self._source.open() as stream:
            for chunk in self._chunks(stream):
                try:
                    events = self._decoder.decode(chunk)
                except (ValueError, msgspec.DecodeError, RecursionError):
                    events = self._decode_mended(chunk)
                yield events
                if self.has_leftovers:
                    return

    def _chunks(self, stream: BinaryIO) -> Iterator[bytes]:
        """Cut the array into smaller arrays. The last keeps the file's own ending, so a cut-off file fails."""
        opening, pending = b"", stream.read(CHUNK_BYTES)
        while more := stream.read(max(CHUNK_BYTES, len(pending))):
            comma = _last_boundary(more)
            if comma is None:
                pending += more
                if len(pending) > MAX_EVENT_BYTES:
                    raise self._damaged(f"an event is longer than the limit of {MAX_EVENT_BYTES // 2**20} MiB")
                continue
            yield b"".join((opening, pending, memoryview(more)[:comma], b"]"))
            opening, pending = b"[", more[comma + 1 :]
        yield opening + pending

    def _decode_mended(self, chunk: bytes) -> list[_Event]:
        text = _mend(chunk.decode(errors="replace")).strip()
        if not text:
            raise empty_trace(self._source)
        try:
            _, end = json.JSONDecoder().raw_decode(text)
            events = self._decoder.decode(text[:end])
        except msgspec.ValidationError as error:
            raise self._damaged(f"an event is not as ONNX Runtime writes it: {error}") from error
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise self._damaged("its JSON array breaks off or is invalid") from error
        self.has_leftovers = end < len(text)
        return events

    def _damaged(self, cause: str) -> ProfileError:
        return ProfileError(
            f"{self._source.path.name} is cut off or damaged: {cause}. "
            "Copy it again, or record it again and let end_profiling() finish."
        )


def empty_trace(source: Source) -> ProfileError:
    return ProfileError(
        f"{source.path.name} is empty. Copy or export it again. If it is an ONNX Runtime trace, its profiling was "
        "never ended: call session.end_profiling() before the process exits."
    )


def _last_boundary(data: bytes) -> int | None:
    for window in (4096, len(data)):
        commas = [match.start(1) for match in _BOUNDARY.finditer(data, max(0, len(data) - window))]
        if commas:
            return commas[-1]
    return None


def _mend(text: str) -> str:
    """Up to 1.30 names are written unescaped, and around 1.11 shape lists can hold stray commas."""
    text = _NAME.sub(_escape, text)
    text = _PARENT_NAME.sub(_escape, text)
    return _SHAPE_LIST.sub(lambda match: match[1] + re.sub(",,+", ",", match[2]).strip(","), text)


def _escape(match: re.Match[str]) -> str:
    # A valid name is left alone, so that it reads the same here as in chunks that needed no mending.
    try:
        msgspec.json.decode(f'"{match[2]}"')
    except msgspec.DecodeError:
        return match[1] + json.dumps(match[2])[1:-1]
    return match[0]
