"""Charts of how cycles are distributed over ops."""

import altair as alt
import numpy as np
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import HEIGHT, MAX_ROWS, WIDTH, labelled_bars, title, value_axis
from qprof_jupyter.views.levels import Level, figure
from qprof_jupyter.views.palette import BLUE, GREY, OTHER_TYPES, colours_for
from qprof_jupyter.views.subject import Subject


def cycles(subject: Subject) -> alt.LayerChart:
    assert subject.level
    return _distribution(subject, subject.level, subject.level.ops, "op")


def cycles_by_type(subject: Subject) -> alt.LayerChart:
    assert subject.level
    return _distribution(subject, subject.level, subject.level.op_types, "op_type")


def cumulative(subject: Subject) -> alt.Chart:
    level = subject.level
    assert level
    costs = level.ops[level.cycles_column].dropna().sort_values(ascending=False)
    shares = np.concatenate([[0], costs.cumsum() / costs.sum()])
    ranks = np.unique(np.linspace(0, len(costs), MAX_ROWS).round().astype(int))
    name = level.name(level.cycles_column)
    heading = _heading(subject, level, f"Cumulative share of {name}")
    chart = alt.Chart(pd.DataFrame({"ops": ranks, "share": shares[ranks]}), title=heading, width=WIDTH, height=HEIGHT)
    area: alt.Chart = chart.mark_area(color=BLUE, opacity=0.2, line={"color": BLUE}).encode(
        x=alt.X("ops:Q", axis=alt.Axis(title="ops, costliest first", tickMinStep=1, format=",d", grid=False)),
        y=alt.Y("share:Q", axis=value_axis(f"share of {name}", ".0%"), scale=alt.Scale(domain=[0, 1])),
        tooltip=["ops:Q", alt.Tooltip("share:Q", format=".1%")],
    )
    return area


def _distribution(subject: Subject, level: Level, table: pd.DataFrame, by: str) -> alt.LayerChart:
    column = level.cycles_column
    colours = colours_for(level.op_types["op_type"])
    kinds = table["op_type"].where(table["op_type"].isin(colours), OTHER_TYPES)
    bars = pd.DataFrame({"label": table[by], "op_type": kinds, "cost": table[column]}).dropna()
    bars = _with_rest(bars.sort_values("cost", ascending=False, kind="stable"), min(subject.top, MAX_ROWS))

    shares = bars["cost"] / bars["cost"].sum()
    texts = [
        f"{figure(column, cost)} · {units.percent(share)}" for cost, share in zip(bars["cost"], shares, strict=True)
    ]
    if column == "time_us":
        unit = units.unit_for(bars["cost"].max(), units.TIME_UNITS)
        values, axis = bars["cost"] / unit.size, value_axis(f"time {level.scope} ({unit.name})")
    else:
        values, axis = bars["cost"], value_axis(f"{level.name(column)} {level.scope}", "~s")

    shown = {kind: colour for kind, colour in (colours | {OTHER_TYPES: GREY}).items() if kind in set(bars["op_type"])}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    colour = alt.Color("op_type:N", scale=scale, legend=alt.Legend(title="op type")) if by == "op" else alt.value(BLUE)
    heading = _heading(subject, level, f"{level.name(column).capitalize()} by {by.replace('_', ' ')}")
    return labelled_bars(bars.assign(value=values, text=texts), axis, colour, heading)


def _with_rest(bars: pd.DataFrame, top: int) -> pd.DataFrame:
    rest = bars.iloc[top:]
    if rest.empty:
        return bars
    total = pd.DataFrame([{"label": f"{len(rest):,} more", "op_type": OTHER_TYPES, "cost": rest["cost"].sum()}])
    return pd.concat([bars.head(top), total], ignore_index=True)


def _heading(subject: Subject, level: Level, text: str) -> alt.Title:
    column = level.cycles_column
    subtitle = f"{subject.title} · {level.name(column)} {level.basis(column)}"
    if column == "time_us":
        subtitle += " · cycles are not known, so this shows time"
    return title(text + level.place, subtitle)
