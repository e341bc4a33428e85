"""A progress bar that appears only when work is long, and leaves nothing behind."""

import contextlib
import html
import sys
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

from qprof_jupyter.capture.worker import Progress

DELAY_S = 1.5
INTERVAL_S = 1.0  # drawing takes the CPU from what is being measured

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


class _NotebookBar:
    """Plain HTML, because a widget would be saved in the notebook and show an error when it is reopened."""

    def __init__(self) -> None:
        from IPython.display import display

        self._handle: Any = display({}, raw=True, display_id=True)

    def show(self, stage: str, fraction: float) -> None:
        # With no value the bar would be animated, which keeps the browser on a core.
        bar = f'<progress value="{fraction:.2f}"></progress> {html.escape(stage)}…'
        self._handle.update({"text/html": bar, "text/plain": f"{stage}…"}, raw=True)

    def close(self) -> None:
        self._handle.update({}, raw=True)


class _TerminalBar:
    def __init__(self) -> None:
        self._bar = tqdm(total=1, leave=False, disable=None, bar_format="{desc} {percentage:3.0f}%|{bar}|")

    def show(self, stage: str, fraction: float) -> None:
        self._bar.n = fraction
        self._bar.set_description_str(stage)

    def close(self) -> None:
        self._bar.close()


@contextlib.contextmanager
def redirected(progress: Progress) -> Iterator[None]:
    """Have all work within report to `progress`, and show no bar of its own."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    if listener := _listener.get():
        yield listener
        return
    bar: _NotebookBar | _TerminalBar | None = None
    due = time.monotonic() + DELAY_S
    shown_stage = ""

    def report(stage: str, fraction: float) -> None:
        nonlocal bar, due, shown_stage
        if time.monotonic() >= due or (bar and stage != shown_stage):
            bar = bar or (_NotebookBar() if _in_kernel() else _TerminalBar())
            bar.show(stage, fraction)
            due, shown_stage = time.monotonic() + INTERVAL_S, stage

    try:
        yield report
    finally:
        if bar:
            bar.close()


def _in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
