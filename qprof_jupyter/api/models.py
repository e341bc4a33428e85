"""Bring a model to a report without running it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from qprof_jupyter.capture.inputs import Shapes, resolve_shapes
from qprof_jupyter.capture.ports import ports_of_graph
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.model_names import name_of_model
from qprof_jupyter.core.origin import Origin
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.graph.join import check_match, join_model
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, read_graph
from qprof_jupyter.graph.weightless import external_files, is_ort_format, model_data
from qprof_jupyter.readers.ryzenai.capture import VENDOR as RYZEN_AI
from qprof_jupyter.readers.ryzenai.with_model import with_model


def describe_model(path: Path, shapes: Shapes | None) -> Profile:
    graph = read_graph(path)
    inputs = _input_types(graph, shapes)
    ports = [port for port in ports_of_graph(graph.proto.graph) if not port.optional]
    text = "; ".join(f"{name} {'×'.join(map(str, known.dims or ()))}" for name, known in inputs.items())
    models = pd.DataFrame(
        [{"model": name_of_model(path), "workload": DEFAULT_WORKLOAD, "scope": "static", "shapes": text or None}]
    )
    outline = Profile(models, metadata={"format": "ONNX model", "source": path.name})
    profile = join_model(outline, graph, inputs={DEFAULT_WORKLOAD: inputs})
    if profile.models["macs"].notna().all():
        return profile
    if free := [str(port) for port in ports if port.name not in inputs]:
        return profile.with_notes(f"MACs are unknown while dimensions are free: {', '.join(free[:4])}. Pass shapes=.")
    return profile.with_notes("MACs are unknown, because some shapes or branches depend on the data. Run the model.")


def join_recorded(profile: Profile, model: Any, shapes: Shapes | None) -> Profile:
    data = model_data(model)
    label = data.name if isinstance(data, Path) else "the model"
    if is_ort_format(data):
        return profile.with_notes(f"{label} is in the .ort format, so there are no sources, modules or MACs.")
    if profile.models["model"].nunique() != 1:
        raise ProfileError("model= needs a profile of exactly one model. Load this one without it.")
    if profile.metadata.get("vendor") == RYZEN_AI and profile.models["parameters"].isna().all():
        return _replace_listed_nodes(profile, read_graph(data), shapes, label)
    if not profile.nodes.empty:
        raise ProfileError("This profile already holds its model's graph. Load it without model=.")
    graph = read_graph(data)
    joined = join_model(profile, graph, inputs=dict.fromkeys(profile.models["workload"], _input_types(graph, shapes)))
    check_match(joined, label)
    return replace(joined, origins={joined.models["model"].iloc[0]: Origin.of(data, external_files(graph.proto))})


def _replace_listed_nodes(profile: Profile, graph: Graph, shapes: Shapes | None, label: str) -> Profile:
    inputs = dict.fromkeys(profile.models["workload"], _input_types(graph, shapes))
    return with_model(profile, join_model(Profile(profile.models), graph, inputs=inputs), label)


def _input_types(graph: Graph, shapes: Shapes | None) -> dict[str, Type]:
    ports = [port for port in ports_of_graph(graph.proto.graph) if port.dtype is not None and not port.optional]
    return {name: Type(None, shape) for name, shape in resolve_shapes(ports, shapes or {}, partial=True).items()}
