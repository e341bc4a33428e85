"""The report as HTML that needs no script: what a cell shows where no extension runs."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from qprof_jupyter.views.palette import BLUE
from qprof_jupyter.views.summary.parts import NOTHING_PROFILED, Summary
from qprof_jupyter.views.viewer.bundles import bundle

_TEMPLATES = Environment(
    loader=PackageLoader("qprof_jupyter.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_fragment(summary: Summary) -> str:
    return _render("report.html", summary)


def render_capture_list(folder: str, captures: Sequence[tuple[str, str]]) -> str:
    """`captures` are paths within the folder, with their formats."""
    return _TEMPLATES.get_template("captures.html").render(folder=folder, captures=captures)


def render_page(summary: Summary, payload: Mapping[str, Any] | None) -> str:
    """The whole viewer in one file, over the static form."""
    title = " · ".join([*(section.title for section in summary.sections[:1]), "qprof report"])
    # The bundler has escaped the end tag, but a comment's opening would also change how the script is parsed.
    script = bundle("standalone").replace("<!--", "\\x3c!--")
    return _render("page.html", summary, title=title, payload=payload, script=script)


def _render(template: str, summary: Summary, **values: Any) -> str:
    page = _TEMPLATES.get_template(template)
    return page.render(summary=summary, accent=BLUE, nothing_profiled=NOTHING_PROFILED, **values)
