"""`%%profile` and `%profile`."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

import qprof_jupyter as qp
from qprof_jupyter import flags
from qprof_jupyter.core.files import MODEL_SUFFIXES, has_model_suffix
from qprof_jupyter.magics.cell import Cell
from qprof_jupyter.magics.shared import Parser, show, show_report, usage_errors, variable
from qprof_jupyter.magics.tracebacks import users_traceback, without_traceback

if TYPE_CHECKING:
    from qprof_jupyter.report import Report

NAMES = ("profile", "qprof")


def _refuse_target(_: str) -> None:
    raise UsageError(
        "--target cannot apply to a cell, whose code runs on this machine. "
        "Send the model instead: %profile model.onnx --inputs feed --target URL."
    )


_CELL = Parser("%%profile", "Profile every ONNX Runtime call that the cell makes.")
_CELL.add_argument("--target", type=_refuse_target, help=argparse.SUPPRESS)
_LINE = Parser("%profile", "Profile a model, or open a recorded profile.")
_LINE.add_argument("model", help="a model file, a variable that holds a model or a session, or a recorded profile")
_LINE.add_argument("--inputs", metavar="NAME", type=variable, help="a variable that holds a feed or a list of feeds")
flags.add_model(_LINE)
flags.add_recorded(_LINE)
_LINE.add_argument("--vs", metavar="OTHER", help="compare with this model, report or recorded profile")
flags.add_second_side(_LINE)


def _open(recording: str | Path, arguments: argparse.Namespace) -> "Report":
    if unusable := flags.needing_a_model(arguments):
        raise UsageError(
            f"{', '.join(unusable)} cannot apply to {recording}: it is neither a variable that holds a model nor a "
            f"model file ({', '.join(MODEL_SUFFIXES)}), so it is read as a recorded profile. "
            "Check the name, or drop the flag."
        )
    return qp.load(recording, model=arguments.source_model, warmup=arguments.warmup)


class ProfileMagics:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell

    def profile(self, line: str, body: str | None = None) -> Any:
        if body is None:
            return self._profile_model(_LINE.parse_line(line))
        arguments = _CELL.parse_line(line)
        cell = Cell(self.shell, body)
        if cell.is_async:
            return self._profile_async(arguments, cell)
        with self._profiling(arguments), users_traceback(self.shell):
            return cell.run()

    profile.__doc__ = f"{_CELL.format_help()}\n{_LINE.format_help()}"

    async def _profile_async(self, arguments: argparse.Namespace, cell: Cell) -> Any:
        with self._profiling(arguments), users_traceback(self.shell):
            return await cell.run_async()

    def _profile_model(self, arguments: argparse.Namespace) -> None:
        model = self.shell.user_ns.get(arguments.model, arguments.model)
        is_recording = isinstance(model, str | Path) and not has_model_suffix(model)
        with usage_errors():
            if arguments.vs or arguments.vs_backend or arguments.vs_threads or arguments.vs_target:
                other = self.shell.user_ns.get(arguments.vs, arguments.vs) if arguments.vs else model
                comparison = qp.compare(
                    model, other, inputs=self._inputs(arguments), **flags.compare_arguments(arguments)
                )
                comparison.top = arguments.top
                show(self.shell, comparison, arguments)
            else:
                show_report(
                    self.shell, _open(model, arguments) if is_recording else self._measure(model, arguments), arguments
                )

    def _measure(self, model: Any, arguments: argparse.Namespace) -> "Report":
        if arguments.source_model:
            raise UsageError(f"--model is for a recorded profile, and {arguments.model} is a model itself. Drop it.")
        return qp.profile(model, self._inputs(arguments), **flags.profile_arguments(arguments))

    def _inputs(self, arguments: argparse.Namespace) -> Any:
        inputs = self.shell.user_ns.get(arguments.inputs)
        if arguments.inputs and inputs is None:
            raise UsageError(f"--inputs names the variable {arguments.inputs!r}, which does not exist or is None.")
        if arguments.inputs and arguments.shape:
            raise UsageError("--shape sizes generated inputs, and --inputs have their own shapes. Drop one of them.")
        return inputs

    @contextlib.contextmanager
    def _profiling(self, arguments: argparse.Namespace) -> Iterator[None]:
        with usage_errors():
            profiler = qp.Profiler(**flags.measuring_arguments(arguments))
        import_module("qprof_jupyter.views.drawing.offline")  # Altair: wait for it now, not once the cell is done
        try:
            with profiler:
                yield
        finally:
            try:
                self._finish(profiler, arguments)
            except KeyboardInterrupt:
                raise without_traceback(self.shell, KeyboardInterrupt("while qprof replayed the calls")) from None
            except Exception as error:  # the cell's own value, or its own error, matters more
                print(f"The cell ran, but its report failed. {type(error).__name__}: {error}", file=sys.stderr)

    def _finish(self, profiler: "qp.Profiler", arguments: argparse.Namespace) -> None:
        from qprof_jupyter.capture.replay import Interrupted

        try:
            show_report(self.shell, profiler.report(), arguments)
        except Interrupted as interrupt:
            show_report(self.shell, qp.Report(interrupt.profile), arguments)
            raise
