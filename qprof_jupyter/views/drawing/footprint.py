"""Memory over time where it was sampled, or else over the order of the ops."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import HEIGHT, MAX_ROWS, WIDTH, title, value_axis
from qprof_jupyter.views.palette import CATEGORIES
from qprof_jupyter.views.subject import Subject


def memory(subject: Subject) -> alt.Chart:
    ticks: dict[str, Any] = {}
    if len(subject.memory_samples):
        samples = subject.memory_samples.sort_values("time_us")
        elapsed = samples["time_us"] - samples["time_us"].min()
        time_unit = units.unit_for(elapsed.max(), units.TIME_UNITS)
        points = pd.DataFrame({"x": elapsed / time_unit.size, "bytes": samples["value"]})
        points["series"] = samples["counter"].astype("str")
        across, basis = f"time ({time_unit.name})", "measured; process memory includes the profiler's growing record"
    else:
        steps = subject.memory
        points = pd.DataFrame({"x": steps["step"], "bytes": steps["known_bytes"], "op": steps["op"]})
        points["series"] = "live activations"
        ticks = {"tickMinStep": 1, "format": ",d"}
        across, basis = "ops in order", "derived from the tensors' sizes"
        if steps["unknown_tensors"].any():
            basis = "at least this much: some sizes are unknown"
    unit = units.unit_for(points["bytes"].max(), units.BYTE_UNITS)
    points = _highest(points).assign(bytes=lambda kept: kept["bytes"] / unit.size).rename(columns={"bytes": "memory"})
    chart = alt.Chart(points, title=title("Memory", f"{subject.title} · {basis}"), width=WIDTH, height=HEIGHT)
    lines: alt.Chart = chart.mark_line(interpolate="step-after", strokeWidth=1.5).encode(
        x=alt.X("x:Q", axis=alt.Axis(title=across, grid=False, **ticks), scale=alt.Scale(nice=False)),
        y=alt.Y("memory:Q", axis=value_axis(unit.name)),
        color=alt.Color("series:N", title=None, scale=alt.Scale(range=list(CATEGORIES))),
        tooltip=["op:N" if "op" in points else "series:N", alt.Tooltip("memory:Q", title=unit.name, format=",.2f")],
    )
    return lines


def _highest(points: pd.DataFrame) -> pd.DataFrame:
    """Thin each series to the highest point of each stretch, so that no peak is lost."""
    series = points.groupby("series")
    stretch = np.floor(series.cumcount() / series["x"].transform("size") * (MAX_ROWS // series.ngroups))
    return points.loc[points.groupby(["series", stretch])["bytes"].idxmax()]
