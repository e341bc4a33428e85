"""A form for profiling a model without writing code."""

import argparse
import html
import os
import threading
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from qprof_jupyter import flags
from qprof_jupyter.api.profiling import profile
from qprof_jupyter.api.progress import redirected
from qprof_jupyter.capture.backends import backends
from qprof_jupyter.capture.settings import LEVELS
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.report import Report

_EXPORTS = {".html": Report.to_html, ".qprof": Report.save, ".csv": Report.to_csv, ".json": Report.to_chrome_trace}


class ProfilerPanel(widgets.VBox):  # type: ignore[misc]
    """Choose a model and press Run. The last result is in `report`."""

    def __init__(self, model: str | os.PathLike[str] = "") -> None:
        self.report: Report | None = None
        nearby = sorted(str(path) for pattern in ("*.onnx", "*/*.onnx") for path in Path().glob(pattern))
        self.model = widgets.Combobox(os.fspath(model), options=nearby, description="Model", placeholder="model.onnx")
        self.shapes = widgets.Text(description="Shapes", placeholder="batch_size=1 sequence_length=128")
        self.backend = widgets.Dropdown(options=backends()["backend"].tolist(), description="Backend")
        self.level = widgets.Dropdown(options=LEVELS, value="detailed", description="Level")
        self.destination = widgets.Text("report.html", description="Save as", tooltip=", ".join(_EXPORTS))
        self.run_button = widgets.Button(description="Run", button_style="primary")
        self.cancel_button = widgets.Button(description="Cancel", disabled=True)
        self.export_button = widgets.Button(description="Export", disabled=True)
        self.status = widgets.HTML()
        self._bar = widgets.FloatProgress(max=1, layout={"display": "none"})
        self._view = widgets.VBox()
        self._cancelled = threading.Event()
        self._thread: threading.Thread | None = None
        self.run_button.on_click(self._start)
        self.cancel_button.on_click(lambda _: self._cancelled.set())
        self.export_button.on_click(self._export)
        rows = [
            [self.model, self.shapes],
            [self.backend, self.level],
            [self.run_button, self.cancel_button, self.destination, self.export_button],
            [self._bar, self.status],
        ]
        super().__init__([*(widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows), self._view])

    def wait(self) -> None:
        """Block until the run under way has ended."""
        if self._thread:
            self._thread.join()

    def _start(self, _: Any) -> None:
        """The run has a thread of its own, because a busy kernel would not hear Cancel."""
        self._cancelled.clear()
        self._set_running(True)
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self) -> None:
        try:
            if not self.model.value.strip():
                raise ProfileError("Choose a model.")
            shapes = dict(map(flags.shape, self.shapes.value.replace(", ", " ").split()))
            with redirected(self._show_progress):
                report = profile(
                    self.model.value.strip(), shapes=shapes, backend=self.backend.value, level=self.level.value
                )
            previous, self._view.children, self.report = self._view.children, [report.widget()], report
            for view in previous:
                view.close()
            self._say("")
        except KeyboardInterrupt:
            self._say("Cancelled.")
        except (ProfileError, argparse.ArgumentTypeError) as error:
            self._say(str(error))
        except Exception as error:  # a thread's traceback would show nowhere
            self._say(f"qprof failed. {type(error).__name__}: {error}")
        finally:
            self._set_running(False)

    def _show_progress(self, stage: str, fraction: float) -> None:
        if self._cancelled.is_set():
            raise KeyboardInterrupt
        self._bar.value = round(fraction, 1)  # each change is a message, which takes time from the model
        self._say(f"{stage}…")

    def _export(self, _: Any) -> None:
        path = Path(self.destination.value.strip()).expanduser()
        write = _EXPORTS.get(path.suffix.lower())
        try:
            if write is None or self.report is None:
                raise ProfileError(f"End the file's name with one of: {', '.join(_EXPORTS)}.")
            if path.exists():
                raise ProfileError(f"{path} exists. Choose another name, or delete it.")
            self._say(f"Saved {write(self.report, path)}.")
        except ProfileError as error:
            self._say(str(error))

    def _set_running(self, running: bool) -> None:
        self.run_button.disabled, self.cancel_button.disabled = running, not running
        self.export_button.disabled = running or self.report is None
        self._bar.value, self._bar.layout.display = 0, "flex" if running else "none"

    def _say(self, text: str) -> None:
        self.status.value = html.escape(text)
