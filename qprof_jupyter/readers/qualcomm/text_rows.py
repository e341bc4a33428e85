"""The lines of Qualcomm's text reports, and the event that each stands for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import Call, backend_identifier, netrun_event
from qprof_jupyter.readers.source import Source

_FIGURE = re.compile(r"(\d{1,20}(?:\.\d+)?(?:e\+?\d\d?)?)\s*(us|cycles|count|bytes)", re.IGNORECASE | re.ASCII)
_SHARE = re.compile(r"\s*(?:[\d.]+|-?nan)\s*%\s*\|")


@dataclass(slots=True)
class Block:
    """The lines of one call."""

    call: Call
    rows: list[tuple[int, tree.Event]] = field(default_factory=list)
    margin: int | None = None

    def add(self, line: str) -> None:
        share = _SHARE.match(line)
        event = parse_event(line[share.end() :] if share else line, self.call.phase)
        if event is None:
            return
        indent = len(line) - len(line.lstrip())
        self.margin = indent if self.margin is None else self.margin
        self.rows.append((tree.depth_of(event.identifier, int(bool(share) or indent > self.margin)), event))

    def finished(self) -> Call:
        self.call.roots = tree.nest(self.rows)
        return self.call


def read_lines(source: Source) -> Iterator[str]:
    with source.open_text() as text:
        for line in text:
            if line.strip():
                yield line.rstrip()


def parse_event(line: str, phase: str) -> tree.Event | None:
    """Names may hold colons, so the figure is taken from the right."""
    label, _, rest = (part.strip() for part in line.rpartition(":"))
    if label.startswith("Backend (") and label.endswith(")"):
        label = backend_identifier(label.removeprefix("Backend (")[:-1], phase)
    if label == tree.RESOURCES:
        return tree.Event(label, None, "", text=rest)
    if figure := _FIGURE.fullmatch(rest):
        value = float(figure[1])
        return netrun_event(phase, value) if label == "NetRun" else tree.Event(label, value, figure[2].lower())
    is_overlapping_op = tree.depth_of(line.strip(), 0) == 3
    return tree.Event(line.strip(), None, "") if is_overlapping_op else None
