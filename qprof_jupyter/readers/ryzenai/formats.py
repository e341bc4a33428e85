"""Ryzen AI's rows in the table of formats. Any one file opens the capture that it belongs to."""

from functools import partial

from qprof_jupyter.readers.format import Format
from qprof_jupyter.readers.ryzenai.capture import read_capture
from qprof_jupyter.readers.ryzenai.kinds import Kind, files_in, kind_of, leading_file
from qprof_jupyter.readers.source import Source


def _is_capture_folder(source: Source) -> bool:
    return source.is_folder and leading_file(files_in(source.path)) is not None


def _is_kind(kind: Kind, source: Source) -> bool:
    return bool(source.head) and kind_of(source) is kind


FORMATS: tuple[Format, ...] = (
    Format("Ryzen AI folder", _is_capture_folder, read_capture),
    *(Format(kind.value, partial(_is_kind, kind), read_capture) for kind in Kind if kind is not Kind.TRACE),
)
