"""The report as HTML that needs no script: what a cell shows where no extension runs."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.views.palette import BLUE
from qprof_jupyter.views.summary import NOTHING_PROFILED, summarise

_TEMPLATES = Environment(
    loader=PackageLoader("qprof_jupyter.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_fragment(results: Results, top: int) -> str:
    return _render("report.html", results, top)


def render_page(results: Results, top: int) -> str:
    return _render("page.html", results, top)


def _render(template: str, results: Results, top: int) -> str:
    summary = summarise(results, top)
    return _TEMPLATES.get_template(template).render(summary=summary, accent=BLUE, nothing_profiled=NOTHING_PROFILED)
