"""Charts of whole inferences and of phases."""

import math

import altair as alt
import numpy as np
import pandas as pd

from qprof_jupyter.core import units
from qprof_jupyter.views.drawing.parts import HEIGHT, MAX_ROWS, WIDTH, labelled_bars, title, value_axis
from qprof_jupyter.views.palette import BLUE, GREY, ORANGE
from qprof_jupyter.views.subject import Subject

MAX_BINS = 60


def runs(subject: Subject) -> alt.LayerChart:
    series = _thinned(subject.latencies)
    unit = units.unit_for(_steady(subject).median(), units.TIME_UNITS)
    stages = series["warmup"].map({False: "steady", True: "warm-up"})
    points = pd.DataFrame({"inference": series["number"], "latency": series["latency_us"] / unit.size, "stage": stages})
    base = alt.Chart(points).encode(
        x=alt.X("inference:Q", axis=alt.Axis(tickMinStep=1, format=",d", grid=False), scale=alt.Scale(nice=False)),
        y=alt.Y("latency:Q", axis=value_axis(f"latency ({unit.name})")),
    )
    domain = ["steady", "warm-up"]
    marks = base.mark_point(filled=True, opacity=1, size=40 if len(points) < 200 else 12).encode(
        color=alt.Color("stage:N", title=None, scale=alt.Scale(domain=domain, range=[BLUE, ORANGE])),
        shape=alt.Shape("stage:N", title=None, scale=alt.Scale(domain=domain, range=["circle", "diamond"])),
        tooltip=["inference:Q", alt.Tooltip("latency:Q", title=f"latency ({unit.name})", format=".4~r"), "stage:N"],
    )
    thinning = " · fastest and slowest of each stretch" if len(series) < len(subject.latencies) else ""
    heading = title("Latency per inference", _subtitle(subject) + thinning)
    line = base.mark_line(color=GREY, strokeWidth=1, opacity=0.6)
    return alt.LayerChart(layer=[line, marks], title=heading, width=WIDTH, height=HEIGHT)


def histogram(subject: Subject) -> alt.Chart:
    steady = _steady(subject).round(3)  # numpy cannot bin values that differ only by rounding error
    unit = units.unit_for(steady.median(), units.TIME_UNITS)
    counts, edges = np.histogram(steady / unit.size, bins=min(MAX_BINS, math.ceil(2 * math.sqrt(len(steady)))))
    bins = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "inferences": counts})
    heading = title("Latency distribution", f"{_subtitle(subject)} · warm-up left out")
    chart = alt.Chart(bins, title=heading, width=WIDTH, height=HEIGHT)
    bars: alt.Chart = chart.mark_rect(color=BLUE, stroke="white", strokeWidth=0.5).encode(
        x=alt.X("from:Q", axis=value_axis(f"latency ({unit.name})"), scale=alt.Scale(zero=False)),
        x2="to:Q",
        y=alt.Y("inferences:Q", axis=value_axis("inferences")),
        y2=alt.datum(0),
        tooltip=[alt.Tooltip("from:Q", format=".4~r"), alt.Tooltip("to:Q", format=".4~r"), "inferences:Q"],
    )
    return bars


def phases(subject: Subject) -> alt.LayerChart:
    shown = subject.phases.nlargest(MAX_ROWS, "time_us").sort_index()
    unit = units.unit_for(shown["time_us"].max(), units.TIME_UNITS)
    when = shown["per_inference"].map({False: "set-up", True: "per inference"})
    labels = shown["path"].mask(shown["path"].duplicated(keep=False), shown["path"] + " (" + when + ")")
    times = shown["time_us"]
    bars = pd.DataFrame({"label": labels, "when": when, "value": times / unit.size, "text": times.map(units.duration)})
    colour = alt.Color("when:N", title=None, scale=alt.Scale(domain=["set-up", "per inference"], range=[ORANGE, BLUE]))
    heading = title("Phases", f"{subject.title} · a phase includes those within it")
    return labelled_bars(bars, value_axis(f"time ({unit.name})"), colour, heading)


def _steady(subject: Subject) -> "pd.Series[float]":
    return subject.latencies.loc[~subject.latencies["warmup"], "latency_us"]


def _subtitle(subject: Subject) -> str:
    source = subject.latencies["source"].iloc[0]
    return f"{subject.title} · {source} · steady median {units.duration(_steady(subject).median())}"


def _thinned(series: pd.DataFrame) -> pd.DataFrame:
    """Keep each stretch's extremes, so that no spike is lost."""
    if len(series) <= MAX_ROWS:
        return series
    stretch = np.arange(len(series)) * (MAX_ROWS // 2) // len(series)
    stretches = series.assign(stretch=stretch).groupby(["stretch", "warmup"])["latency_us"]
    return series.loc[np.union1d(stretches.idxmin(), stretches.idxmax())]
