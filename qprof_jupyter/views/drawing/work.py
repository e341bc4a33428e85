"""Charts of the work that ops did: against the roofline, and against the time it took."""

import altair as alt
import numpy as np
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import HEIGHT, MAX_ROWS, WIDTH, title, value_axis
from qprof_jupyter.views.palette import BLUE, GREY, ORANGE, OTHER_TYPES, colours_for
from qprof_jupyter.views.subject import Subject

MARGIN = 3  # the factor by which the roofline's axes reach past the ops


def roofline(subject: Subject) -> alt.LayerChart:
    assert subject.level
    ops = subject.level.ops.query("gmacs_per_s > 0 and intensity > 0").head(MAX_ROWS)
    colours = colours_for(ops["op_type"])
    points = ops[["op", "intensity", "gmacs_per_s", "time_us", "efficiency", "bound"]].assign(
        op_type=ops["op_type"].where(ops["op_type"].isin(colours), OTHER_TYPES)
    )
    if (points["op_type"] == OTHER_TYPES).any():
        colours[OTHER_TYPES] = GREY
    reach = [ops["intensity"].min() / MARGIN, ops["intensity"].max() * MARGIN]
    x = alt.X("intensity:Q", axis=value_axis("MACs per byte", "~g"), scale=alt.Scale(type="log", nice=False))
    y = alt.Y("gmacs_per_s:Q", axis=value_axis("GMAC/s", ",~g"), scale=alt.Scale(type="log", padding=12, nice=False))
    dots = alt.Chart(points).mark_circle(opacity=0.6)
    dots = dots.encode(
        x=x,
        y=y,
        size=alt.Size("time_us:Q", legend=None, scale=alt.Scale(range=[15, 300])),
        color=alt.Color("op_type:N", title="op type", scale=alt.Scale(domain=[*colours], range=[*colours.values()])),
        tooltip=["op:N", "bound:N", alt.Tooltip("time_us:Q", format=",.1f"), alt.Tooltip("efficiency:Q", format=".0%")],
    )
    layers, roofs = [dots], _roofs(subject.peaks, ops, reach)
    if len(roofs):
        lines = alt.Chart(roofs).mark_line(color=GREY)
        layers.insert(0, lines.encode(x=x, y=y, detail="line:N", strokeDash=alt.StrokeDash("roof:N", title="peak")))
    caveat = "a slope for each memory peak" if len(roofs) else "no peaks: see with_peaks()"
    heading = title("Roofline", f"{subject.title} · time {subject.level.basis('time_us')}, as area · {caveat}")
    return alt.LayerChart(layer=layers, title=heading, width=WIDTH, height=HEIGHT)


def macs(subject: Subject) -> alt.Chart:
    level = subject.level
    assert level
    types = level.op_types
    cost = "time" if level.share_basis == "time" else level.name(level.cycles_column)
    shares = pd.DataFrame({"MACs": types["macs"].astype(float) / types["macs"].sum(), cost: types["share"]})
    shown = shares.max(axis=1).nlargest(min(subject.top, MAX_ROWS // 2)).index
    bars = shares[shares.index.isin(shown)].assign(op_type=types["op_type"]).melt("op_type", var_name="of").dropna()
    subtitle = f"{subject.title} · {units.quantity(types['macs'].sum())} MACs · {cost} "
    heading = title(f"MACs against {cost}{level.place}", subtitle + level.basis(level.cost_column))
    chart = alt.Chart(bars, title=heading, width=WIDTH, height=alt.Step(11))
    paired: alt.Chart = chart.mark_bar().encode(
        x=alt.X("value:Q", axis=value_axis("share", ".0%")),
        y=alt.Y("op_type:N", sort=list(types["op_type"][types.index.isin(shown)]), title=None),
        yOffset=alt.YOffset("of:N", sort=[cost, "MACs"]),
        color=alt.Color("of:N", title="share of", scale=alt.Scale(domain=[cost, "MACs"], range=[BLUE, ORANGE])),
        tooltip=["op_type:N", "of:N", alt.Tooltip("value:Q", format=".1%")],
    )
    return paired


def _roofs(peaks: pd.DataFrame, ops: pd.DataFrame, reach: list[float]) -> pd.DataFrame:
    """A bent line for each pair of a compute peak that the ops use and a memory peak of its device."""
    peaks = peaks[peaks["device"].isin(ops["device"])]
    used = peaks["precision"].isna() | peaks["precision"].isin(ops["precision"])
    compute, memory = peaks[(peaks["kind"] == "compute") & used], peaks[peaks["kind"] == "memory"]
    pairs = compute.fillna({"precision": ""}).merge(memory[["device", "rate"]], on="device", suffixes=("", "_memory"))
    rows = []
    for line, pair in enumerate(pairs.to_dict("records")):
        name = f"{pair['device']} {pair['precision']}".strip() + f", {pair['basis']}"
        for intensity in (reach[0], np.clip(pair["rate"] / pair["rate_memory"], reach[0], reach[1]), reach[1]):
            rows.append((line, name, intensity, min(pair["rate"], intensity * pair["rate_memory"])))
    return pd.DataFrame(rows, columns=["line", "roof", "intensity", "gmacs_per_s"])
