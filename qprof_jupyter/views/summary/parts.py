"""What a summary is made of: plain values, which the text and HTML forms only lay out."""

from dataclasses import dataclass

from qprof_jupyter.views.palette import GREY

NOTHING_PROFILED = "No inference was profiled."


@dataclass(frozen=True)
class Row:
    labels: tuple[str, ...]
    figures: tuple[str, ...]
    share: float = 0.0  # the length of the row's bar
    colour: str = GREY
    ops: tuple[str, ...] = ()  # that a click on the row selects
    is_rest: bool = False  # the sum of all that was not listed


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Row
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Advice:
    message: str
    remedy: str = ""


@dataclass(frozen=True)
class Section:
    """One model and workload."""

    title: str
    headline: str
    facts: tuple[str, ...]
    tables: tuple[Table, ...]
    findings: tuple[Advice, ...] = ()


@dataclass(frozen=True)
class Summary:
    sections: tuple[Section, ...]
    phases: Table | None
    notes: tuple[str, ...]
    alerts: tuple[str, ...]
    overview: Table | None = None  # of the sections, where there are several
