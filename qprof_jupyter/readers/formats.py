"""The table of formats, and the choice among them. A new format is a reader and one more row."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers import ort_trace, qprof
from qprof_jupyter.readers.ascend import formats as ascend
from qprof_jupyter.readers.format import Format
from qprof_jupyter.readers.onnxruntime.json_array import empty_trace
from qprof_jupyter.readers.qualcomm import htp_formats, log_formats
from qprof_jupyter.readers.ryzenai import formats as ryzenai
from qprof_jupyter.readers.source import Source, entries

LISTED_CAPTURES = 20
MAX_ENTRIES = 20_000


class Capture(NamedTuple):
    source: Source
    format: Format


FORMATS = (
    Format("qprof", qprof.is_saved_profile, qprof.read_saved_profile),
    *ryzenai.FORMATS,
    *ascend.FORMATS,
    *htp_formats.FORMATS,
    *log_formats.FORMATS,
    Format("ONNX Runtime trace", ort_trace.is_trace, lambda source: ort_trace.read_trace(source, source.stem)),
)


def read_profile(path: str | os.PathLike[str]) -> Profile:
    """Read a file in any known format, or a folder that holds one capture."""
    source = Source(path)
    capture = _only_capture(source.path) if source.is_folder else _recognise(source)
    if capture is None:
        raise _unknown_file(source)
    profile = capture.format.read(capture.source)
    origin = {"format": capture.format.name, "source": capture.source.path.name}
    # A saved profile goes on naming the file that it was first read from.
    return replace(profile, metadata={**origin, **profile.metadata})


def captures_in(folder: Path) -> list[Capture]:
    """The capture that `folder` is, or else those beneath it. Hidden entries and links to folders are passed over."""
    if whole := _recognise(Source(folder)):
        return [whole]
    captures: list[Capture] = []
    pending, looked_at = [folder], 0
    while pending:
        visible = [path for path in entries(pending.pop()) if not path.name.startswith(".")]
        looked_at += len(visible)
        if looked_at > MAX_ENTRIES:
            raise ProfileError(
                f"{folder} holds over {MAX_ENTRIES:,} files, which is the limit. Name a folder within it."
            )
        found: dict[Path, Capture] = {}
        for path in visible:
            with suppress(ProfileError):  # an unreadable neighbour must not hide a good capture
                if capture := _recognise(Source(path)):
                    found[path] = capture
        pending += [path for path in visible if path not in found and path.is_dir() and not path.is_symlink()]
        captures += _without_companions(found.values())
    return sorted(captures, key=lambda capture: capture.source.path)


def _without_companions(captures: Iterable[Capture]) -> list[Capture]:
    leaders: dict[object, Capture] = {}
    for capture in sorted(captures, key=lambda capture: FORMATS.index(capture.format)):
        key = None
        with suppress(ProfileError):
            key = capture.format.capture_key(capture.source)
        leaders.setdefault(key or capture.source.path, capture)
    return [capture for capture in leaders.values() if not capture.format.is_accessory] or list(leaders.values())


def _recognise(source: Source) -> Capture | None:
    return next((Capture(source, format) for format in FORMATS if format.recognise(source)), None)


def _only_capture(folder: Path) -> Capture:
    captures = captures_in(folder)
    if not captures:
        raise ProfileError(f"The folder {folder} holds no profile in a known format. {_known_formats()}")
    if len(captures) > 1:
        names = [capture.source.path.relative_to(folder).as_posix() for capture in captures[:LISTED_CAPTURES]]
        more = f" and {len(captures) - len(names)} more" if len(captures) > len(names) else ""
        raise ProfileError(f"The folder {folder} holds {len(captures)} captures. Open one: {', '.join(names)}{more}.")
    return captures[0]


def _unknown_file(source: Source) -> ProfileError:
    if not source.head.strip():
        return empty_trace(source)
    return ProfileError(f"{source.path.name} is not a profile in a known format, or is cut off. {_known_formats()}")


def _known_formats() -> str:
    return f"Give one of these: {', '.join(format.name for format in FORMATS)}."
