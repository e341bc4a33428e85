"""The table of charts. Altair is slow to import, so the modules that draw are loaded only to draw."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.views.subject import Subject, choose_subject

if TYPE_CHECKING:
    import altair as alt


class _Chart(NamedTuple):
    module: str  # under `views.drawing`, with a function of the chart's name
    has_data: Callable[[Subject], bool]


def _some_op_has(subject: Subject, *columns: str) -> bool:
    return subject.level is not None and bool((subject.level.ops[list(columns)].astype(float) > 0).all(axis=1).any())


def _has_tree(subject: Subject) -> bool:
    return bool(subject.modules["share" if subject.level else "macs"].sum() > 0)


def _has_memory(subject: Subject) -> bool:
    return len(subject.memory_samples) > 0 or bool(subject.memory["known_bytes"].any())


CHARTS = {
    "cycles": _Chart("costs", lambda subject: subject.level is not None),
    "cycles_by_type": _Chart("costs", lambda subject: subject.level is not None),
    "cumulative": _Chart("costs", lambda subject: subject.level is not None),
    "runs": _Chart("timing", lambda subject: not subject.latencies.empty),
    "histogram": _Chart("timing", lambda subject: not subject.latencies.empty),
    "phases": _Chart("timing", lambda subject: not subject.phases.empty),
    "roofline": _Chart("work", lambda subject: _some_op_has(subject, "gmacs_per_s", "intensity")),
    "modules": _Chart("tree", _has_tree),
    "macs": _Chart("work", lambda subject: _some_op_has(subject, "macs")),
    "memory": _Chart("footprint", _has_memory),
}


def chart_names(results: Results, **choice: Any) -> list[str]:
    """The charts that have data. `choice` is as for `choose_subject`."""
    return [] if results.models.empty else _available(choose_subject(results, **choice))


def draw_chart(results: Results, name: str, **choice: Any) -> "alt.Chart | alt.LayerChart":
    if results.models.empty:
        raise ProfileError("This report has no inference to chart. Profile code that runs a model.")
    subject = choose_subject(results, **choice)
    available = _available(subject)
    if name not in available:
        cause = (
            f"{subject.title} has no data for the chart {name!r}" if name in CHARTS else f"There is no chart {name!r}"
        )
        raise ProfileError(f"{cause}. Charts with data: {', '.join(available) or 'none'}.")
    from qprof_jupyter.views.drawing.offline import offline

    return offline(_draw(subject, name))


def draw_available(subject: Subject, names: Sequence[str]) -> "list[alt.Chart | alt.LayerChart]":
    from qprof_jupyter.views.drawing.offline import unchecked

    with unchecked():
        return [_draw(subject, name) for name in names if CHARTS[name].has_data(subject)]


def _draw(subject: Subject, name: str) -> "alt.Chart | alt.LayerChart":
    drawing = import_module(f"qprof_jupyter.views.drawing.{CHARTS[name].module}")
    chart: alt.Chart | alt.LayerChart = getattr(drawing, name)(subject)
    return chart


def _available(subject: Subject) -> list[str]:
    return [name for name, chart in CHARTS.items() if chart.has_data(subject)]
