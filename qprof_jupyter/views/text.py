"""The report as plain text."""

import unicodedata

from qprof_jupyter.views.summary.parts import NOTHING_PROFILED, Advice, Row, Summary, Table

LONGEST_LABEL = 96


def render_text(summary: Summary) -> str:
    blocks = [[f"! {alert}"] for alert in summary.alerts] if summary.sections else [[NOTHING_PROFILED]]
    if summary.overview:
        blocks.append(_table_lines(summary.overview))
    for section in summary.sections:
        blocks.append([f"{section.title}: {section.headline}", *(f"  {fact}" for fact in section.facts)])
        if section.findings:
            blocks.append(_finding_lines(section.findings))
        blocks.extend(map(_table_lines, section.tables))
    if summary.phases:
        blocks.append(_table_lines(summary.phases))
    if summary.notes:
        blocks.append(["Notes", *(f"  - {note}" for note in summary.notes)])
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def printable(text: str) -> str:
    """Spell out control characters, with which a name could forge lines or drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _finding_lines(findings: tuple[Advice, ...]) -> list[str]:
    lines = ["Findings"]
    for finding in findings:
        lines.append(f"  - {finding.message}")
        if finding.remedy:
            lines.append(f"    {finding.remedy}")
    return lines


def _table_lines(table: Table) -> list[str]:
    grid = [_cells(row) for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*grid, strict=True)]
    lines = [f"{table.title} ({table.caption})"]
    for cells in grid:
        line = ""
        for index, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            padding = " " * (width - _width(cell))
            line += f"  {cell}{padding}" if index < len(table.header.labels) else f"  {padding}{cell}"
        lines.append(line)
    return lines


def _cells(row: Row) -> list[str]:
    return [*(_shorten(printable(label)) for label in row.labels), *row.figures]


def _shorten(label: str) -> str:
    """Keep the end, which is where ops of one model differ."""
    return label if len(label) <= LONGEST_LABEL else "…" + label[1 - LONGEST_LABEL :]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
