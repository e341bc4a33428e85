"""Profile a model that we run ourselves, rather than one seen in the user's code."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import onnxruntime as ort
import pandas as pd

from qprof_jupyter.capture import hooks, worker
from qprof_jupyter.capture.assemble import Measured, assemble, cpu_clock_mhz, describe, scratch_folder
from qprof_jupyter.capture.backends import providers_for
from qprof_jupyter.capture.inputs import Shapes, check_feeds, generate_feed, resolve_shapes
from qprof_jupyter.capture.ports import Port, ports_of_graph, ports_of_session
from qprof_jupyter.capture.runtime import RUNTIME_ERRORS
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.values import shape_of
from qprof_jupyter.capture.worker import Feed, Job, Progress
from qprof_jupyter.core.arguments import whole_number
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.workloads import Signature, find_workloads, size
from qprof_jupyter.graph.weightless import ModelData, external_files, is_ort_format, model_data, read_weightless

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
    name = data.stem if isinstance(data, Path) else "model"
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


def profile_model(
    model: Model,
    inputs: Any,
    shapes: Shapes | None,
    settings: Settings,
    progress: Progress,
    *,
    backend: str | None,
    threads: int | None,
    options: Mapping[str, Any] | None,
) -> Profile:
    threads = None if threads is None else whole_number("threads", threads, least=1)
    providers = providers_for(backend, options)
    feeds = feeds_for(model.ports, inputs, shapes)
    signatures = [_signature(feed) for feed in feeds]
    workloads = find_workloads(Counter(signatures), signatures)
    jobs = {w.name: Job(_thinned([feed for feed in feeds if _signature(feed) in w.signatures])) for w in workloads}
    request = replace(
        settings.plan(), model=model.for_runtime, jobs=list(jobs.values()), providers=providers, threads=threads
    )
    with scratch_folder() as folder, hooks.unobserved():
        try:
            result = worker.measure(request, folder, progress)
        except RUNTIME_ERRORS as error:
            raise explain_failure(error, model.name, generated=inputs is None) from error
        if result.providers[0] != providers[0][0]:
            raise ProfileError(f"{providers[0][0]} did not start. Check that its drivers and libraries are installed.")
        models = pd.DataFrame({"workload": list(jobs), "shapes": [w.shapes for w in workloads]}).assign(
            model=model.name,
            inputs="generated" if inputs is None else "given",
            calls=[len(series.latency_us) for series in result.timed],
            scope="inference",
            clock_mhz=cpu_clock_mhz(),
            providers=", ".join(result.providers),
            threads=threads,
        )
        phases = pd.DataFrame([{"model": model.name, "phase": "create session", "time_us": result.creation_us}])
        outline = Profile(models, phases=phases, metadata=describe(settings, result.machine, providers[0][0]))
        progress("Reading the trace", 0)
        return assemble(outline, Measured(result, folder, model.data, jobs, settings))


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
