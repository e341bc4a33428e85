"""How a report, a comparison or a sweep shows itself: as text, in a cell, and as a page."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

from qprof_jupyter.core.files import write_file
from qprof_jupyter.views.static_html import render_fragment, render_page
from qprof_jupyter.views.summary.parts import Summary
from qprof_jupyter.views.text import render_text
from qprof_jupyter.views.viewer.payload import IN_CELL, IN_FULL, REPORT_MIME
from qprof_jupyter.views.viewer.timelines import Budget


class Displayed(ABC):
    @abstractmethod
    def _summary(self) -> Summary: ...

    @abstractmethod
    def _payload(self, budget: Budget) -> dict[str, Any] | None:
        """None where the viewer would have nothing to show."""

    def to_html(self, path: str | PathLike[str]) -> Path:
        """Write the whole viewer as one page that needs no network."""
        return write_file(path, self._page().encode())

    def _page(self) -> str:
        return render_page(self._summary(), self._payload(IN_FULL))

    def __str__(self) -> str:
        return render_text(self._summary())

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        summary, payload = self._summary(), self._payload(IN_CELL)
        forms = {"text/plain": render_text(summary), "text/html": render_fragment(summary)}
        return forms | ({REPORT_MIME: payload} if payload else {})
