"""The rows of a QNN profiling CSV. `qnn-profile-viewer` and ONNX Runtime write the same seven columns."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.header import Header, column_name, find_header
from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.source import Source

COLUMNS = ("message", "time", "unit of measurement", "timing source", "event level", "event identifier")
RATE = "inf/sec"
_SOURCE_OPS = "onnx source ops"
# Times and counts are whole numbers, so a separator before three digits can only group thousands.
_WHOLE = re.compile(r"(\d{1,20}|\d{1,3}(?:[,.' \xa0\u202f]\d{3}){1,6})(?:[.,]00?)?", re.ASCII)
_DECIMAL = re.compile(r"\d{1,20}(?:[.,]\d+)?", re.ASCII)


class Row(NamedTuple):
    message: str  # lower case
    is_netrun: bool
    depth: int
    event: tree.Event


def log_header(source: Source) -> Header | None:
    return find_header(source, COLUMNS) if b"identifier" in source.head.lower() else None


def read_rows(source: Source, notes: list[str]) -> Iterator[Row]:
    """Adds to `notes` if the file ends within a row."""
    header = log_header(source)
    if header is None:
        raise ProfileError(f"{source.path.name} has no header row. Export it again.")
    positions = [header.names.index(name) for name in COLUMNS]
    broken_line = None
    with source.open_text() as text:
        lines = islice(text, header.line + 1, None)
        # Split line by line: nothing is quoted in a name, so a stray quote must not swallow the rows after it.
        for number, line in enumerate(lines, header.line + 2):
            where = f"Line {number} of {source.path.name}"
            cells = _cells(line, header.delimiter, where)
            if not "".join(cells[1:]).strip() and line.endswith(("\n", "\r")):
                continue
            if broken_line:
                raise ProfileError(f"{broken_line} lacks columns. Export the file again.")
            if len(cells) <= max(positions):
                broken_line = where
            elif "".join(cells).strip() and column_name(cells[positions[0]]) != COLUMNS[0]:
                yield _row(cells, header, positions, where)
    if broken_line:
        notes.append("The file is cut off within its last row.")


def _cells(line: str, delimiter: str, where: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter), [])
    except csv.Error as error:
        raise ProfileError(f"{where} is damaged ({error}). Export the file again.") from error


def _row(cells: list[str], header: Header, positions: list[int], where: str) -> Row:
    message, time, unit, origin, level, identifier = (cells[position].strip() for position in positions)
    if not message:
        raise ProfileError(f"{where} has nothing in its Message column. Export the file again.")
    named = [name for name in header.names[positions[-1] + 1 :] if name]
    text = ""
    if named in ([], [_SOURCE_OPS]):
        identifier, text = _rejoin(cells[positions[-1] :], has_sources=bool(named))
    unit, depth = unit.lower(), tree.depth_of(identifier, level.upper().count("SUB"))
    if identifier == tree.RESOURCES:
        event = tree.Event(identifier, None, unit, text=time)
    else:
        event = tree.Event(identifier, _number(time, unit, where) if depth < 3 else None, unit, text=text)
    return Row(message.lower(), origin.upper() == "NETRUN", depth, event)


def _rejoin(cells: list[str], has_sources: bool) -> tuple[str, str]:
    """A comma in a name spills it into further cells."""
    tail = ",".join(cells).rstrip(", ").strip()
    if not has_sources:
        return tail, ""
    name, ending, sources = tail.partition(" (cycles),")
    return (name + ending[:-1], sources) if tail.endswith(" (cycles)") or ending else (cells[0].strip(), "")


def _number(text: str, unit: str, where: str) -> float | None:
    if text.upper() in ("", "UNKNOWN") or unit == "object":
        return None
    if unit == RATE:
        return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None
    if match := _WHOLE.fullmatch(text):
        return float(re.sub(r"\D", "", match[1]))
    raise ProfileError(
        f"{where} has {text[:40]!r} in its Time column, not a whole number. "
        "If a spreadsheet reformatted it, use the file as it was exported."
    )
