"""Profile alone an op of a report, as it is in the model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.operator import own_ops
from qprof_jupyter.api.operators import measure_operator
from qprof_jupyter.capture.copies import outputs_on_cpu
from qprof_jupyter.capture.inputs import generate_feed
from qprof_jupyter.capture.ports import ports_of_graph
from qprof_jupyter.capture.runtime import RUNTIME_ERRORS
from qprof_jupyter.capture.worker import CPU
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.operator.lifting import Lifter
from qprof_jupyter.graph.operator.record import Operator
from qprof_jupyter.graph.operator.schema import suggestion
from qprof_jupyter.graph.shapes import Type, weight_types
from qprof_jupyter.graph.structure import Graph, read_graph
from qprof_jupyter.graph.weightless import ModelData, model_data
from qprof_jupyter.report import Report


def _profile_lifted(
    report: Report, name: str, model: str | None, workload: str | None, source: Any, arguments: Mapping[str, Any]
) -> Report:
    op = _find(report, name, {"model": model, "workload": workload})
    operator = _lift(report, op, model_data(source) if source is not None else _origin(report, op["model"]))
    alone = measure_operator(operator, **_placement(report, op, arguments) | dict(arguments))
    ran = own_ops(alone.ops)
    if op["provider"] != CPU or not ran["provider"].eq(CPU).all() or list(ran["op_type"]) in ([], [op["op_type"]]):
        return alone
    note = f"In the model this was one {op['op_type']}. Without its neighbours it runs as {', '.join(ran['op_type'])}."
    return Report(alone.profile.with_notes(note))


def _find(report: Report, name: str, choice: Mapping[str, str | None]) -> "pd.Series[Any]":
    ops, nodes = report.ops, report.nodes
    if ops.empty or nodes.empty:
        raise ProfileError("This report has no ops traced to a model. Use level 'detailed', or qp.load with model=.")
    found = ops[ops["op"] == name]
    if found.empty:
        found = ops[(ops["name"] == name) | ops["sources"].map(lambda sources: name in sources)]
        found = found.sort_values("nested", ascending=False, kind="stable")  # an op, rather than its partition
    if found.empty:
        if len(fates := nodes.loc[nodes["node"] == name, "fate"]):
            raise ProfileError(f"No op ran the node {name!r} (its fate: {fates.iloc[0]}). Choose one of report.ops.")
        near = suggestion(str(name), [*ops["op"], *nodes["node"]], "Choose one of report.ops.")
        raise ProfileError(f"There is no op or node {name!r}. {near}")
    for column, wanted in choice.items():
        known = list(found[column].unique())
        if wanted not in known and (wanted is not None or len(known) > 1):
            raise ProfileError(f"Say which {name!r} is meant: pass {column}= one of {', '.join(map(repr, known))}.")
        found = found[found[column] == (wanted or known[0])]
    op = found.iloc[0]
    if not op["sources"]:
        raise ProfileError(f"{name!r} computes no known node of the model, so it cannot be lifted. Choose another op.")
    if pd.notna(op["inside"]):
        raise ProfileError(f"{name!r} is in the body of {op['inside']!r}. Lift that, or build it with qp.profile_op.")
    return op


def _origin(report: Report, model: str) -> ModelData:
    origin = report.profile.origins.get(model)
    if origin is None:
        raise ProfileError(f"A stored report holds no weights. Pass source= the path of the model {model}.")
    if changed := origin.changed_files():
        raise ProfileError(f"{changed[0].name} has changed or gone since it was profiled. Profile it again.")
    return origin.model


def _lift(report: Report, op: "pd.Series[Any]", data: ModelData) -> Operator:
    graph, tensors, nodes = read_graph(data), report.profile.tensors, report.nodes
    nodes = nodes[nodes["model"] == op["model"]]
    tensors = tensors[(tensors["model"] == op["model"]) & (tensors["workload"] == op["workload"])]
    tensors = tensors[tensors["graph"] == "original"]
    types = {name: _type(dtype, shape) for name, dtype, shape in tensors[["tensor", "dtype", "shape"]].to_numpy()}
    if not _is_same_model(graph, nodes, types):
        raise ProfileError(f"source is not the model {op['model']} that was profiled: its nodes or weights differ.")
    constants = {*graph.weights, *tensors.loc[tensors["role"] == "constant", "tensor"]}
    fates = dict(zip(nodes["node"], nodes["fate"], strict=True))
    lifter = Lifter(data, graph, types, constants, fates, _model_inputs(graph, types), outputs_on_cpu)
    try:
        operator = lifter.lift(op["op"], set(op["sources"]))
        outputs = outputs_on_cpu(operator) if op["provider"] == CPU else []
    except RUNTIME_ERRORS as error:
        raise ProfileError(f"{op['op']} does not run on generated values: {error}\nUse qp.profile_op.") from error
    for port, value in zip(operator.model.graph.output, outputs, strict=False):
        if (shape := types[port.name].shape) not in (None, getattr(value, "shape", None)):
            raise ProfileError(
                f"The work of {op['op']} depends on the data: it gave the shape {shape} in the model, and gives "
                f"{value.shape} on generated values. Pass real arrays to qp.profile_op."
            )
    return operator


def _type(dtype: Any, shape: Any) -> Type:
    dims = None if pd.isna(shape) else tuple(int(dim) if dim.isdigit() else dim for dim in shape.split("×") if dim)
    return Type(None if pd.isna(dtype) else dtype, dims)


def _is_same_model(graph: Graph, nodes: pd.DataFrame, types: Mapping[str, Type]) -> bool:
    same_weights = all(types.get(name, known) == known for name, known in weight_types(graph).items())
    profiled = set(zip(nodes["node"], nodes["op_type"], strict=True))
    return same_weights and profiled == {(node.label, node.op_type) for node in graph.nodes}


def _model_inputs(graph: Graph, types: Mapping[str, Type]) -> dict[str, Any]:
    shapes = {name: shape for name in graph.inputs if name in types and (shape := types[name].shape) is not None}
    ports = [port for port in ports_of_graph(graph.proto.graph) if port.name in shapes and port.dtype is not None]
    return generate_feed(ports, {port.name: shapes[port.name] for port in ports})


def _placement(report: Report, op: "pd.Series[Any]", arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Where the op ran, unless the user says otherwise."""
    model = report.models.set_index("model").loc[[op["model"]]].iloc[0]
    placement: dict[str, Any] = {"threads": None if pd.isna(model["threads"]) else int(model["threads"]) or None}
    if "backend" in arguments or pd.isna(op["provider"]) or op["provider"] == CPU:
        return placement
    return placement | {"backend": op["provider"], "soc": report.metadata.get("chipset", {}).get("soc")}
