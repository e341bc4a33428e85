"""From one side's op time to the other's, module by module."""

import altair as alt
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import BAR_STEP, WIDTH, name_axis, title, value_axis
from qprof_jupyter.views.palette import BLUE, GREY, ORANGE

STEPS = 10
_COLOURS = {"total": GREY, "less in b": BLUE, "more in b": ORANGE}


def waterfall(parts: pd.DataFrame, subtitle: str) -> alt.LayerChart:
    """`parts` has `part`, `time_us_a` and `time_us_b`. Repeated layers make one step: `layer.*.attention`."""
    names = parts["part"].str.replace(r"(?<=\.)\d+(?=\.|$)", "*", regex=True)
    totals = parts[["time_us_a", "time_us_b"]].groupby(names).sum()
    changes = (totals["time_us_b"] - totals["time_us_a"]).sort_values(key=abs, ascending=False)
    if len(changes) > STEPS:
        changes = pd.concat(
            [changes.head(STEPS), pd.Series({f"{len(changes) - STEPS} more": changes.iloc[STEPS:].sum()})]
        )
    first, last = totals.sum()
    ends = first + changes.cumsum()
    rows = [("op time in a", 0, first, "total", units.duration(first))]
    for (name, change), end in zip(changes.items(), ends, strict=True):
        kind, sign = ("less in b", "−") if change < 0 else ("more in b", "+")
        rows.append((str(name), end - change, end, kind, sign + units.duration(abs(change))))
    rows.append(("op time in b", 0, last, "total", units.duration(last)))
    bars = pd.DataFrame(rows, columns=["step", "start", "end", "kind", "text"])
    unit = units.unit_for(bars["end"].max(), units.TIME_UNITS)
    bars[["start", "end"]] = bars[["start", "end"]] / unit.size
    bars["right"] = bars[["start", "end"]].max(axis=1)
    base = alt.Chart(bars).encode(y=alt.Y("step:N", sort=None, axis=name_axis()), tooltip=["step:N", "text:N"])
    room_for_text = alt.Scale(domainMax=1.15 * bars["right"].max() or 1, nice=False)
    colour = alt.Color("kind:N", title=None, scale=alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values())))
    marks = base.mark_bar().encode(
        x=alt.X("start:Q", axis=value_axis(f"time ({unit.name})"), scale=room_for_text), x2="end:Q", color=colour
    )
    texts = base.mark_text(align="left", dx=4, fontSize=10).encode(x="right:Q", text="text:N")
    heading = title("Where the difference comes from", subtitle)
    return alt.LayerChart(layer=[marks, texts], title=heading, width=WIDTH, height=alt.Step(BAR_STEP))
