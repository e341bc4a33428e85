"""Profile a model that we run ourselves, rather than one seen in the user's code."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import pandas as pd

from qprof_jupyter.capture import hooks, htp, worker
from qprof_jupyter.capture.artifacts import keep_artifacts
from qprof_jupyter.capture.assemble import Measured, assemble, cpu_clock_mhz, describe, scratch_folder
from qprof_jupyter.capture.backends import Backend, find_backend, on_backend
from qprof_jupyter.capture.child import measure_in_child
from qprof_jupyter.capture.chipsets import find_chipset
from qprof_jupyter.capture.inputs import Shapes, check_feeds, dimension_sizes, generate_feed, resolve_shapes
from qprof_jupyter.capture.ports import Port, ports_of_graph, ports_of_session
from qprof_jupyter.capture.remote.target import Target
from qprof_jupyter.capture.runtime import RUNTIME_ERRORS
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.values import shape_of
from qprof_jupyter.capture.worker import Feed, Job, Progress, Request, Result
from qprof_jupyter.capture.worker.protocol import OUTPUTS
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.model_names import UNNAMED, name_of_model
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.core.workloads import Signature, find_workloads, size
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.weightless import ModelData, external_files, is_ort_format, model_data, read_weightless

DEFAULT_TIMEOUT_S = 900
MAX_FEEDS = 25  # per workload; a longer list is thinned evenly by size


@dataclass(frozen=True)
class Model:
    name: str
    data: ModelData
    ports: list[Port]

    @property
    def for_runtime(self) -> str | bytes:
        return str(self.data) if isinstance(self.data, Path) else self.data


def open_model(model: Any) -> Model:
    data = model_data(model)
    name = name_of_model(data) if isinstance(data, Path) else UNNAMED
    if is_ort_format(data):
        with hooks.unobserved():
            try:
                session = ort.InferenceSession(data, providers=[worker.CPU])
            except RUNTIME_ERRORS as error:
                raise ProfileError(f"ONNX Runtime cannot load {name}: {error}") from error
        return Model(name, data, ports_of_session(session))
    proto = read_weightless(data)
    for weights in sorted(external_files(proto)):
        if not ((data.parent if isinstance(data, Path) else Path()) / weights).is_file():
            remedy = "Put it beside the model" if isinstance(data, Path) else "Pass the model's path"
            raise ProfileError(f"{name} keeps its weights in {weights}, which is missing. {remedy}.")
    return Model(name if isinstance(data, Path) else proto.graph.name or name, data, ports_of_graph(proto.graph))


def feeds_for(ports: Sequence[Port], inputs: Any, shapes: Shapes | None) -> list[Feed]:
    if inputs is None:
        return [generate_feed(ports, shapes or {})]
    feeds = check_feeds(inputs, ports)
    for name, shape in resolve_shapes(ports, shapes, partial=True).items() if shapes else ():
        if any(name in feed and shape_of(feed[name]) != shape for feed in feeds):
            raise ProfileError(
                f"shapes gives {name!r} the shape {list(shape)}, but inputs differ. Drop one of the two."
            )
    return feeds


@dataclass(frozen=True)
class Where:
    """What a model is to run on."""

    backend: str | None = None
    threads: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    compile_only: bool = False
    artifacts: Path | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S
    target: Target | None = None  # None is this machine

    def find_backend(self) -> Backend:
        return self.target.find_backend(self.backend) if self.target else find_backend(self.backend)

    def clock_mhz(self) -> float | None:
        return self.target.survey.clock_mhz if self.target else cpu_clock_mhz()


@dataclass(frozen=True)
class Task:
    """A model with everything that is needed to measure it."""

    model: Model
    feeds: list[Feed]  # none, for a model that is only compiled
    generated: bool
    shapes: Shapes
    settings: Settings
    where: Where


def outputs_of(task: Task, progress: Progress) -> dict[str, Any]:
    """The numeric outputs for the first feed, by name."""
    backend = task.where.find_backend()
    request, _ = _request(task, backend)
    request = replace(request, jobs=[Job(task.feeds[:1])], trace=False, time=True, runs=1, warmup=0, keep_outputs=True)
    with scratch_folder() as folder, hooks.unobserved():
        _runner(task, backend, progress)(request, folder)
        with np.load(folder / OUTPUTS, allow_pickle=False) as saved:
            names, *values = saved.values()
    return dict(zip(names.tolist(), values, strict=True))


def profile_model(task: Task, progress: Progress) -> Profile:
    model, settings, where = task.model, task.settings, task.where
    backend = where.find_backend()
    jobs, described = _jobs(task.feeds) if task.feeds else ({}, {DEFAULT_WORKLOAD: None})
    request, chipset = _request(task, backend)
    run = _runner(task, backend, progress)
    with scratch_folder() as folder, hooks.unobserved():
        result = run(replace(request, jobs=list(jobs.values())), folder)
        if result.providers[0] != backend.provider:
            raise ProfileError(f"{backend.provider} did not start. Check that its drivers and libraries are installed.")
        models = pd.DataFrame({"workload": list(described), "shapes": list(described.values())}).assign(
            model=model.name, providers=", ".join(result.providers), threads=request.threads, scope="static"
        )
        if jobs:
            calls = [len(series.latency_us) for series in result.timed or result.traced]
            origin = "generated" if task.generated else "given"
            models = models.assign(inputs=origin, calls=calls, scope="inference", clock_mhz=where.clock_mhz())
        phases = pd.DataFrame([{"model": model.name, "phase": "create session", "time_us": result.creation_us}])
        metadata = describe(settings, result.machine, backend.provider) | _provider_metadata(request, chipset)
        fixed = {
            name: Type(None, shape) for name, shape in resolve_shapes(model.ports, task.shapes, partial=True).items()
        }
        place = repr(where.target.address) if where.target else None
        progress("Reading the trace", 0)
        profile = assemble(
            Profile(models, phases=phases, metadata=metadata),
            Measured(result, folder, model.data, jobs, settings, run, fixed, place),
        )
        if where.artifacts:
            keep_artifacts(folder, where.artifacts)
        return profile.with_notes(where.target.note) if where.target else profile


def _jobs(feeds: list[Feed]) -> tuple[dict[str, Job], dict[str, str | None]]:
    """Each workload's job, and its shapes in words."""
    signatures = [_signature(feed) for feed in feeds]
    workloads = find_workloads(Counter(signatures), signatures)
    jobs = {w.name: Job(_thinned([feed for feed in feeds if _signature(feed) in w.signatures])) for w in workloads}
    return jobs, {workload.name: workload.shapes for workload in workloads}


def _request(task: Task, backend: Backend) -> tuple[Request, Any]:
    """A request that lacks only its jobs, and the chipset that it compiles for."""
    model, settings, where = task.model, task.settings, task.where
    request = replace(settings.plan(), model=model.for_runtime, threads=where.threads)
    if backend.provider != htp.PROVIDER:
        if where.compile_only:
            raise ProfileError("compile_only is for the backend htp. For a model's structure and MACs, use qp.load.")
        return on_backend(request, backend, where.options), None
    target, options = where.target, dict(where.options)
    emulated = htp.is_emulated(target.survey.machine.architecture if target else None)
    soc = (target and target.soc) or (htp.EMULATED_SOC if emulated else None)
    if soc and "soc_model" not in options:
        options.setdefault("soc", soc)
    request = htp.for_htp(on_backend(request, backend, options), settings.level, emulated)
    request = replace(request, dimensions=dimension_sizes(model.ports, task.shapes))  # the compiler needs fixed shapes
    return replace(request, time=False, probes=[]) if where.compile_only else request, options.get("soc")


def _runner(task: Task, backend: Backend, progress: Progress) -> Callable[[Request, Path], Result]:
    def run(request: Request, folder: Path) -> Result:
        try:
            if task.where.target:
                return task.where.target.measure(request, folder, progress, task.where.timeout_s)
            if backend.provider == worker.CPU:
                return worker.measure(request, folder, progress)
            return measure_in_child(request, folder, progress, task.where.timeout_s)
        except RUNTIME_ERRORS as error:
            raise explain_failure(error, task.model.name, task.generated) from error

    return run


def _provider_metadata(request: Request, soc: Any) -> dict[str, Any]:
    options = {key: value for key, value in request.providers[0][1].items() if not re.search(r"[/\\]", value)}
    return ({"options": options} if options else {}) | ({"chipset": find_chipset(soc)._asdict()} if soc else {})


def explain_failure(error: Exception, model: str, generated: bool) -> ProfileError:
    at_run_time = "while running" in str(error)
    remedy = "Check that the model is valid and that this ONNX Runtime supports its ops."
    if at_run_time:
        remedy = "Its inputs were generated: pass real ones, or other shapes." if generated else "Check its inputs."
    return ProfileError(f"ONNX Runtime could not run {model}: {str(error).strip()}\n{remedy}")


def _signature(feed: Feed) -> Signature:
    return tuple(sorted((name, shape_of(value)) for name, value in feed.items()))


def _thinned(feeds: list[Feed]) -> list[Feed]:
    ascending = sorted(feeds, key=lambda feed: size(_signature(feed)))
    count = min(len(feeds), MAX_FEEDS)
    return [ascending[int((index + 0.5) * len(feeds) / count)] for index in range(count)]
