"""The table of formats, and the choice among them. A new format is a reader and one more row."""

import os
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
from qprof_jupyter.readers.source import Source

LISTED_CAPTURES = 20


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
    capture = _recognise(source)
    if capture is None and source.is_folder:
        capture = _only_capture(source.path)
    if capture is None:
        raise _unknown_file(source)
    profile = capture.format.read(capture.source)
    origin = {"format": capture.format.name, "source": capture.source.path.name}
    # A saved profile goes on naming the file that it was first read from.
    return replace(profile, metadata={**origin, **profile.metadata})


def find_captures(folder: Path) -> list[Capture]:
    """The entries of `folder` that some format recognises, by name."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.is_file() or path.is_dir())
    except OSError as error:
        raise ProfileError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from error
    captures = []
    for path in paths:
        with suppress(ProfileError):  # an unreadable neighbour must not hide a good capture
            captures.append(_recognise(Source(path)))
    return [capture for capture in captures if capture]


def _recognise(source: Source) -> Capture | None:
    return next((Capture(source, format) for format in FORMATS if format.recognise(source)), None)


def _only_capture(folder: Path) -> Capture:
    captures = find_captures(folder)
    if not captures:
        raise ProfileError(f"The folder {folder} holds no profile in a known format. {_known_formats()}")
    if len(captures) > 1:
        names = [capture.source.path.name for capture in captures[:LISTED_CAPTURES]]
        more = f" and {len(captures) - len(names)} more" if len(captures) > len(names) else ""
        raise ProfileError(f"The folder {folder} holds {len(captures)} captures. Open one: {', '.join(names)}{more}.")
    return captures[0]


def _unknown_file(source: Source) -> ProfileError:
    if not source.head.strip():
        return empty_trace(source)
    return ProfileError(f"{source.path.name} is not a profile in a known format, or is cut off. {_known_formats()}")


def _known_formats() -> str:
    return f"Give one of these: {', '.join(format.name for format in FORMATS)}."
