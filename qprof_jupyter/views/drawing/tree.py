"""The tree of modules as an icicle: each module lies under its parent, as wide as its share."""

import altair as alt
import pandas as pd

from qprof_jupyter.analysis.modules import NOT_MODULES
from qprof_jupyter.views.drawing.parts import BAR_STEP, MAX_ROWS, WIDTH, title, value_axis
from qprof_jupyter.views.palette import CATEGORIES, GREY
from qprof_jupyter.views.subject import Subject

LETTER_WIDTH = 6  # pixels
LEAST_LETTERS = 3


def modules(subject: Subject) -> alt.LayerChart:
    table, level = subject.modules, subject.level
    if level:
        shares, cost = table["share"], f"{level.name(level.cost_column)} {level.basis(level.cost_column)}{level.place}"
    else:
        shares, cost = table["macs"].astype(float) / table.loc[table["depth"] == 1, "macs"].sum(), "MACs"
    base = alt.Chart(_boxes(table.assign(share=shares))).encode(
        x=alt.X("start:Q", axis=value_axis("share", ".0%"), scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("depth:O", axis=None),
        tooltip=["module:N", alt.Tooltip("share:Q", format=".1%")],
    )
    boxes = base.mark_rect(stroke="white", fillOpacity=0.5).encode(x2="end:Q", color=alt.Color("colour:N", scale=None))
    labels = base.mark_text(align="left", dx=3, fontSize=10).encode(text="label:N")
    heading = title("Modules", f"{subject.title} · {cost}")
    return alt.LayerChart(layer=[boxes, labels], title=heading, width=WIDTH, height=alt.Step(BAR_STEP))


def _boxes(table: pd.DataFrame) -> pd.DataFrame:
    """Parents are placed first, and each child takes the next free stretch of its parent."""
    widest = table[table["share"] > 0].sort_values(["share", "depth"], ascending=[False, True]).head(MAX_ROWS)
    free = {"": 0.0}
    colours: dict[str, str] = {}
    rows = []
    for row in widest.sort_values("depth", kind="stable").fillna({"parent": ""}).to_dict("records"):
        module, parent, share = row["module"], row["parent"], row["share"]
        if parent not in free:
            continue
        start = free[module] = free[parent]
        free[parent] += share
        name = module.rpartition(".")[2]
        # Repeated layers have the same parts, and these look alike.
        colour = GREY if module in NOT_MODULES else colours.setdefault(name, CATEGORIES[len(colours) % len(CATEGORIES)])
        rows.append((module, row["depth"], share, start, start + share, _fitted(name, share), colour))
    return pd.DataFrame(rows, columns=["module", "depth", "share", "start", "end", "label", "colour"])


def _fitted(name: str, share: float) -> str:
    room = int(share * WIDTH / LETTER_WIDTH)
    if len(name) <= room:
        return name
    return name[: room - 1] + "…" if room > LEAST_LETTERS else ""
