"""How latency or throughput follows one of a sweep's settings."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import HEIGHT, MAX_ROWS, WIDTH, title, value_axis
from qprof_jupyter.views.palette import CATEGORIES


def scaling(table: pd.DataFrame, columns: Sequence[str], figure: str, x: str | None = None) -> alt.Chart:
    """Along `x`, by default the setting with the most values, with a line for each combination of the others."""
    along = x or max(columns, key=lambda name: table[name].nunique())
    others = [name for name in columns if name != along]
    table = table.head(MAX_ROWS)
    if figure == "latency":
        unit = units.unit_for(table["latency_us"].max(), units.TIME_UNITS)
        values, axis = table["latency_us"] / unit.size, value_axis(f"latency ({unit.name})")
    else:
        values, axis = table["throughput_per_s"], value_axis("items per second", "~s")
    texts = table[[along, *others]].astype("str").fillna("default")
    lines = texts[others].agg(", ".join, axis=1) if others else "all"
    points = pd.DataFrame({"setting": texts[along], "value": values, "line": lines})
    legend = alt.Legend(title=", ".join(others)) if others else None
    drawn = alt.Chart(
        points, title=title(f"{figure.capitalize()} by {along}", "steady median"), width=WIDTH, height=HEIGHT
    )
    chart: alt.Chart = drawn.mark_line(point=True).encode(
        x=alt.X("setting:O", sort=None, axis=alt.Axis(title=along, labelAngle=0, labelOverlap=True)),
        y=alt.Y("value:Q", axis=axis),
        color=alt.Color("line:N", sort=None, legend=legend, scale=alt.Scale(range=list(CATEGORIES))),
        tooltip=["setting:O", "line:N", alt.Tooltip("value:Q", format=".4~r")],
    )
    return chart
