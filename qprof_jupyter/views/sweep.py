"""What a sweep says, for the text, the static HTML and the viewer's first tab."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.sweep import NOT_RUN, measured
from qprof_jupyter.core import units
from qprof_jupyter.views.summary.parts import Row, Section, Summary, Table
from qprof_jupyter.views.viewer.blocks import Page, Tile, chart, sheet, tiles

SHOWN_ROWS = 500


def varied(table: pd.DataFrame, settings: Sequence[str]) -> list[str]:
    """The columns that tell configurations apart. A target's address is a host name, so its machine stands in."""
    columns = ["machine" if name == "target" else name for name in settings if table[name].nunique(dropna=False) > 1]
    return columns or ["model"]


def describe(row: "pd.Series[Any]", columns: Sequence[str]) -> str:
    return ", ".join(
        _text(row[name]) if name in ("model", "machine") else f"{name} {_text(row[name])}" for name in columns
    )


def summarise_sweep(table: pd.DataFrame, columns: Sequence[str]) -> Summary:
    facts = tuple(f"{tile.label}: {tile.value} with {tile.detail}" for tile in _best(table, columns))
    section = Section("Sweep", units.counted(len(table), "configuration"), facts, (_table(table, columns),))
    return Summary((section,), None, sweep_notes(table), ())


def sweep_page(table: pd.DataFrame, columns: Sequence[str]) -> Page:
    from qprof_jupyter.views.drawing.scaling import scaling

    good = measured(table)
    charts = [chart(scaling(good, columns, figure)) for figure in ("latency", "throughput")] if len(good) > 1 else []
    return Page("Sweep", [tiles(*_best(table, columns)), *charts, sheet(_table(table, columns))])


def sweep_notes(table: pd.DataFrame) -> tuple[str, ...]:
    undone, failed = (table["error"] == NOT_RUN).sum(), (table["error"].notna() & (table["error"] != NOT_RUN)).sum()
    notes = {
        f"The sweep was interrupted, with {undone} of {len(table)} configurations to go.": undone,
        f"{failed} of {len(table)} configurations failed. The column `error` of to_dataframe() says why.": failed,
        "Emulated times say nothing about speed, and are never the best.": table["latency_source"].eq("emulated").any(),
    }
    return tuple(note for note, applies in notes.items() if applies)


def _best(table: pd.DataFrame, columns: Sequence[str]) -> list[Tile]:
    good = measured(table)
    if good.empty:
        return []
    quickest, busiest = good.iloc[good["latency_us"].argmin()], good.iloc[good["throughput_per_s"].argmax()]
    return [
        Tile("Best latency", units.duration(quickest["latency_us"]), describe(quickest, columns)),
        Tile("Best throughput", f"{units.quantity(busiest['throughput_per_s'])} items/s", describe(busiest, columns)),
    ]


def _table(table: pd.DataFrame, columns: Sequence[str]) -> Table:
    rows = []
    for number, row in enumerate(table.head(SHOWN_ROWS).to_dict("records")):
        # An error may quote a path or a host, which stored output must not hold.
        status = "not run" if row["error"] == NOT_RUN else "failed" if pd.notna(row["error"]) else row["latency_source"]
        figures = (
            units.duration(row["latency_us"]),
            units.duration(row["latency_p95_us"]),
            units.quantity(row["throughput_per_s"]),
        )
        bar = 0.0 if pd.isna(row["throughput_per_s"]) else row["throughput_per_s"]
        rows.append(Row((str(number), *(_text(row[name]) for name in columns), _text(status)), figures, bar))
    header = Row(("", *columns, "source"), ("latency", "p95", "items per s"))
    return Table("Configurations", f"{len(rows)} of {len(table):,}", header, tuple(rows))


def _text(value: Any) -> str:
    return units.MISSING if pd.isna(value) else f"{value:g}" if isinstance(value, float) else str(value)
