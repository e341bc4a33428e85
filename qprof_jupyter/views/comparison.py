"""What a comparison says, for the text, the static HTML and the viewer's first tab."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.comparison.pairing import Differences
from qprof_jupyter.analysis.keys import keys_of, label, rows_of
from qprof_jupyter.core import units
from qprof_jupyter.core.profile import Profile, merge, renamed
from qprof_jupyter.views.summary.parts import Row, Section, Summary, Table
from qprof_jupyter.views.viewer.blocks import Block, Page, Tile, chart, sheet, tiles

SHEET_ROWS = 200
NOTICEABLE_COSINE = 0.99


def summarise_comparison(found: Differences, outputs: pd.DataFrame, top: int) -> Summary:
    sections = []
    for key in keys_of(found.models):
        model = rows_of(found.models, key).iloc[0]
        times = f"{units.duration(model['time_us_a'])} in a, {units.duration(model['time_us_b'])} in b"
        tables = _tables(rows_of(found.modules, key), rows_of(found.ops, key), top)
        facts = (
            f"{times} · {_interval(model)}",
            *(f"{tile.label}: {tile.value}, {tile.detail}" for tile in _accuracy(outputs)),
        )
        sections.append(Section(label(key, found.models), _headline(model), facts, tuple(tables)))
    return Summary(tuple(sections), None, found.notes, tuple(_alerts(outputs)))


def comparison_page(found: Differences, outputs: pd.DataFrame) -> Page:
    from qprof_jupyter.views.drawing.waterfall import waterfall

    blocks: list[Block] = []
    for key, (key_a, key_b) in zip(keys_of(found.models), found.pairs, strict=True):
        model, modules, ops = rows_of(found.models, key).iloc[0], rows_of(found.modules, key), rows_of(found.ops, key)
        workload = f", {key.workload}" if len(found.pairs) > 1 else ""
        blocks.append(
            tiles(
                Tile(f"b against a{workload}", _headline(model), _interval(model)),
                Tile("a", units.duration(model["time_us_a"]), key_a.model),
                Tile("b", units.duration(model["time_us_b"]), key_b.model),
                *_accuracy(outputs),
            )
        )
        parts = (
            modules.rename(columns={"module": "part"})
            if modules["change_us"].count() > 1
            else ops.rename(columns={"op": "part"})
        )
        if parts["change_us"].notna().all() and len(parts):
            blocks.append(chart(waterfall(parts, label(key, found.models))))
        blocks += map(sheet, reversed(_tables(modules, ops, SHEET_ROWS)))
    return Page("Comparison", blocks)


def both_sides(a: Profile, b: Profile, found: Differences, outputs: pd.DataFrame) -> Profile:
    """One profile for the viewer, in which b's ops carry their change for the graph to colour."""
    changes: dict[tuple[str, ...], float] = {}
    for key, (_, key_b) in zip(keys_of(found.models), found.pairs, strict=True):
        for row in rows_of(found.ops, key).dropna(subset="speedup").to_dict("records"):
            change = 1 / row["speedup"] if row["verdict"] in ("faster", "slower") else 1.0
            changes |= {(*key_b, op): change for op in row["ops_b"]}
    keys = zip(b.ops["model"], b.ops["workload"], b.ops["op"], strict=True)
    b = replace(b, ops=b.ops.assign(change=pd.Series([changes.get(key, math.nan) for key in keys], dtype=float)))
    return replace(
        merge([renamed(b, "b: {}".format), renamed(a, "a: {}".format)]),
        metadata=b.metadata,
        notes=(*_alerts(outputs), *found.notes),
    )


def _headline(model: "pd.Series[Any]") -> str:
    speedup, verdict = model["speedup"], model["verdict"]
    if pd.isna(speedup):
        return "not comparable"
    if verdict in ("faster", "slower"):
        return f"{max(speedup, 1 / speedup):.2f}× {verdict}"
    return "the same" if verdict == "same" else "no clear difference"


def _interval(model: "pd.Series[Any]") -> str:
    if pd.isna(model["speedup"]):
        return "see the notes"
    basis = "one session a side" if model["sessions"] == 1 else f"{model['sessions']} pairs of sessions"
    speedup, low, high = model[["speedup", "speedup_low", "speedup_high"]]
    return f"speed-up {speedup:.2f}, 95 % interval {low:.2f} to {high:.2f}; {basis}"


def _accuracy(outputs: pd.DataFrame) -> list[Tile]:
    known = outputs.dropna(subset="max_error")
    if known.empty:
        return []
    detail = f"least cosine similarity {known['cosine'].min(skipna=False):.4f}"
    return [Tile("Largest output error", f"{known['max_error'].max():.3g}", detail)]


def _alerts(outputs: pd.DataFrame) -> list[str]:
    differing = outputs.loc[
        ~outputs["same_shape"].astype(bool)
        | (outputs["max_error"].notna() & ~(outputs["cosine"] >= NOTICEABLE_COSINE)),
        "output",
    ]
    if differing.empty:
        return []
    return [f"The two give different results for {', '.join(differing.head(3))}. Check the accuracy before the speed."]


def _tables(modules: pd.DataFrame, ops: pd.DataFrame, top: int) -> list[Table]:
    tables = [_table("Modules", modules, ["module"], top)] if len(modules) > 1 else []
    return [*tables, _table("Ops", ops, ["op", "op_type_a", "op_type_b"], top)] if len(ops) else tables


def _table(title: str, table: pd.DataFrame, labels: list[str], top: int) -> Table:
    rows = []
    for row in table.head(top).to_dict("records"):
        names = tuple(units.MISSING if pd.isna(row[column]) else row[column] for column in labels)
        verdict = row["verdict"] if row["side"] == "both" else f"only in {row['side']}"
        speedup = units.MISSING if pd.isna(row["speedup"]) else f"{row['speedup']:.2f}×"
        bar = 0.0 if pd.isna(row["change_us"]) else abs(row["change_us"])
        rows.append(
            Row((*names, verdict), (_cost(row, "a"), _cost(row, "b"), speedup), bar, ops=tuple(row.get("ops_b", ())))
        )
    header = Row((*(column.replace("_", " ") for column in labels), "b is"), ("a", "b", "speed-up"))
    return Table(title, f"largest change first; {len(rows)} of {len(table):,}", header, tuple(rows))


def _cost(row: Any, side: str) -> str:
    if pd.notna(row[f"time_us_{side}"]) or pd.isna(row[f"cycles_{side}"]):
        return units.duration(row[f"time_us_{side}"])
    return f"{units.quantity(row[f'cycles_{side}'])} cycles"
