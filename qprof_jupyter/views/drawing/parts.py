"""What the charts have in common."""

from typing import Any

import altair as alt
import pandas as pd

from qprof_jupyter.views.palette import GREY

WIDTH, HEIGHT, BAR_STEP = 520, 240, 22
MAX_ROWS = 2000  # well under the 5,000 that Altair accepts, and more than a chart has pixels for
LONGEST_LABEL = 44


def title(text: str, subtitle: str) -> alt.Title:
    return alt.Title(text, subtitle=subtitle, anchor="start", fontSize=14, offset=10)


def value_axis(text: str, number_format: str = ",~f") -> alt.Axis:
    return alt.Axis(title=text, format=number_format, tickCount=6, gridColor=GREY, gridOpacity=0.25, domain=False)


def name_axis() -> alt.Axis:
    """Long names keep their end, which is where those of one model differ."""
    shortened = f"truncate(datum.label, {LONGEST_LABEL}, 'left')"
    return alt.Axis(title=None, labelExpr=shortened, labelLimit=320, ticks=False, domain=False, labelPadding=6)


def labelled_bars(bars: pd.DataFrame, axis: alt.Axis, colour: Any, heading: alt.Title) -> alt.LayerChart:
    """Horizontal bars in the order given. Needs the columns `label`, `value` and `text`."""
    room_for_text = alt.Scale(domainMax=1.5 * float(bars["value"].max()) or 1, nice=False)
    base = alt.Chart(bars).encode(
        x=alt.X("value:Q", axis=axis, scale=room_for_text, stack=None),
        y=alt.Y("label:N", sort=None, axis=name_axis()),
        tooltip=[alt.Tooltip("label:N", title="name"), alt.Tooltip("text:N", title="cost")],
    )
    marks = base.mark_bar(cornerRadiusEnd=2).encode(color=colour)
    texts = base.mark_text(align="left", dx=4, fontSize=10).encode(text="text:N")
    frameless = alt.ViewBackground(stroke=None)
    return alt.LayerChart(layer=[marks, texts], title=heading, width=WIDTH, height=alt.Step(BAR_STEP), view=frameless)
