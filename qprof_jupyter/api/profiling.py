"""Profile a model, or whatever runs inside a block of code."""

import inspect
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import onnxruntime as ort

from qprof_jupyter.api.progress import progress_bar
from qprof_jupyter.capture.artifacts import artifacts_folder
from qprof_jupyter.capture.assemble import scratch_folder
from qprof_jupyter.capture.direct import (
    DEFAULT_TIMEOUT_S,
    Task,
    Where,
    explain_failure,
    feeds_for,
    open_model,
    profile_model,
)
from qprof_jupyter.capture.inputs import Shapes
from qprof_jupyter.capture.observer import Observer
from qprof_jupyter.capture.ports import ports_of_session
from qprof_jupyter.capture.remote.target import reach
from qprof_jupyter.capture.replay import profile_observed
from qprof_jupyter.capture.runtime import RUNTIME_ERRORS
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.torch_export import export, is_torch_module
from qprof_jupyter.capture.worker import Progress
from qprof_jupyter.core.arguments import positive_number, whole_number
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.report import Report


class Profiler:
    """Observes every ONNX Runtime call made while it is on. Results accumulate until `clear()`."""

    def __init__(
        self, level: str = "detailed", *, runs: int | None = None, warmup: int | None = None, memory_hz: float = 200
    ) -> None:
        self._settings = Settings(level, runs, warmup, memory_hz)
        self._observer = Observer()
        self._report: Report | None = None

    def start(self) -> Self:
        self._report = None
        self._observer.start()
        return self

    def stop(self) -> None:
        self._observer.stop()

    def clear(self) -> None:
        self._report = None
        self._observer.clear()

    def report(self) -> Report:
        """Replay a sample of the calls seen so far, to find where their time went."""
        if self._report is not None:
            return self._report
        with progress_bar() as progress:
            report = Report(profile_observed(self._observer, self._settings, progress))
        self._report = None if self._observer.running else report
        return report

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()


def profile(
    model: Any,
    inputs: Any = None,
    *,
    shapes: Shapes | None = None,
    backend: str | None = None,
    level: str = "detailed",
    runs: int | None = None,
    warmup: int | None = None,
    threads: int | None = None,
    options: Mapping[str, Any] | None = None,
    target: str | None = None,
    soc: str | None = None,
    compile_only: bool = False,
    artifacts: str | os.PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT_S,
    memory_hz: float = 200,
) -> Report:
    """Run a model and report where its time goes.

    `model` is a path, bytes, a ModelProto, an InferenceSession or a torch.nn.Module.
    `inputs` is a feed dict or a list of them.
    Without it they are generated from `shapes`,
    by dimension name (`{"batch_size": 1}`) or by input (`{"x": (1, 3, 224, 224)}`).
    Unless `runs` and `warmup` are given, runs fill a time budget and warm-up is detected.

    `target` is another machine to measure on: `ssh://user@host:22` or `adb://SERIAL`.
    `options` go to the backend. For `htp`, `soc` names the chipset and `compile_only` partitions with no run.
    `artifacts` is a folder to keep the raw files in. A backend that gets no further for `timeout` seconds is stopped.
    """
    placing = {"backend": backend, "threads": threads, "options": options, "soc": soc, "artifacts": artifacts}
    measuring: dict[str, Any] = {"level": level, "runs": runs, "warmup": warmup, "memory_hz": memory_hz}
    if isinstance(model, ort.InferenceSession):
        if target is not None:
            raise ProfileError("A session cannot leave this machine. To profile on a target, pass the model.")
        if any(placing.values()) or compile_only:
            raise ProfileError("A session has its own backend, threads and options. To change them, pass the model.")
        return _profile_session(model, inputs, shapes, Profiler(**measuring))
    arguments = placing | measuring | {"compile_only": compile_only, "timeout": timeout, "target": target}
    with progress_bar() as progress, scratch_folder() as folder:
        return Report(profile_model(plan(model, folder, progress, inputs=inputs, shapes=shapes, **arguments), progress))


def plan(model: Any, folder: Path, progress: Progress, **arguments: Any) -> Task:
    """Check the arguments of `profile`, and prepare the model and its inputs. An export goes to `folder`."""
    try:
        bound = inspect.signature(profile).bind(model, **{k: v for k, v in arguments.items() if v is not None})
    except TypeError as error:
        raise ProfileError(f"qp.profile {error}.") from error
    bound.apply_defaults()
    given = SimpleNamespace(**bound.arguments)
    settings = Settings(given.level, given.runs, given.warmup, given.memory_hz)
    if given.timeout != math.inf:
        positive_number("timeout", given.timeout, "of seconds")
    where = Where(
        given.backend or ("htp" if given.soc else None),
        None if given.threads is None else whole_number("threads", given.threads, least=1),
        {**(given.options or {}), **({"soc": given.soc} if given.soc else {})},
        given.compile_only,
        given.artifacts and artifacts_folder(given.artifacts),
        given.timeout,
        None if given.target is None else reach(given.target, progress, given.timeout),
    )
    where.find_backend()
    inputs = given.inputs
    if is_torch_module(model):
        progress("Exporting to ONNX", 0)
        model, inputs = export(model, inputs, folder)
    opened = open_model(model)
    feeds = [] if where.compile_only else feeds_for(opened.ports, inputs, given.shapes)
    return Task(opened, feeds, inputs is None, given.shapes or {}, settings, where)


def _profile_session(session: Any, inputs: Any, shapes: Shapes | None, profiler: Profiler) -> Report:
    feeds = feeds_for(ports_of_session(session), inputs, shapes)
    with profiler:
        try:
            for feed in feeds:
                session.run(None, feed)
        except RUNTIME_ERRORS as error:
            raise explain_failure(error, "the session", generated=inputs is None) from error
    observed = profiler.report().profile
    models = observed.models.assign(inputs="generated" if inputs is None else "given", share=None)
    return Report(replace(observed, models=models))
