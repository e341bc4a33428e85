"""The pieces of a page, ready to draw."""

from typing import TYPE_CHECKING, Any, NamedTuple

from qprof_jupyter.views.summary.parts import Table

if TYPE_CHECKING:
    import altair as alt

Block = dict[str, Any]


class Tile(NamedTuple):
    label: str
    value: str
    detail: str = ""


class Page(NamedTuple):
    """A tab ahead of a report's own."""

    name: str
    blocks: list[Block]


def tiles(*items: Tile) -> Block:
    return {"tiles": [item._asdict() for item in items]}


def sheet(table: Table) -> Block:
    rows = [
        {"cells": row.labels + row.figures, "share": None if row.is_rest else row.share, "ops": row.ops}
        for row in table.rows
    ]
    header = table.header
    layout = {"header": header.labels + header.figures, "first_figure": len(header.labels)}
    return {"sheet": {"title": table.title, "caption": table.caption, "rows": rows, **layout}}


def chart(drawn: "alt.Chart | alt.LayerChart") -> Block:
    from qprof_jupyter.views.drawing.offline import specification

    return {"chart": specification(drawn)}
