"""The converter's `_net.json` and the HTP graph, which share one layout, as tables."""

from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.qualcomm.htp_ops import Count, HexId, plain_id
from qprof_jupyter.readers.qualcomm.net_graph import read_net_graph
from qprof_jupyter.readers.source import Source


class _Timing(msgspec.Struct):
    id: HexId
    qnn_op_name: str = ""
    cycles_start: Count | None = None
    cycles_duration: Count | None = None


def read_graph_file(source: Source) -> tuple[Graph, dict[str, Type]]:
    with source.open() as stream:
        content = stream.read()
    try:
        graph, types = read_net_graph(content)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ProfileError(f"{source.path.name} is cut off or damaged ({error}). Export it again.") from error
    if not graph.nodes:
        raise ProfileError(f"{source.path.name} has no nodes. Export it again.")
    return graph, types


def htp_op_marks(source: Source) -> frozenset[tuple[str, float, float]]:
    """Each HTP op's id, start and cycles."""
    rows = [{**node.attributes, "id": node.name} for node in read_graph_file(source)[0].nodes]
    timings = read_json(source, list[_Timing], msgspec.json.encode(rows))
    return frozenset(
        (plain_id(row.id), row.cycles_start, row.cycles_duration)
        for row in timings
        if row.cycles_start and row.cycles_duration
    )


def static_profile(source: Source, note: str) -> Profile:
    """The file's `macs_per_inference` is left out: it says 0 for real convolutions."""
    graph, types = read_graph_file(source)
    key: dict[str, Any] = {"model": source.stem.removesuffix("_net"), "workload": DEFAULT_WORKLOAD}
    names = [node.name for node in graph.nodes]
    return Profile(
        models=pd.DataFrame([{**key, "scope": "static"}]),
        nodes=_structure(graph.nodes).assign(model=key["model"], node=names, name=names, fate="unknown"),
        tensors=_tensor_table(graph, types).assign(**key, graph="original"),
        notes=(note,),
    )


def with_net(profile: Profile, source: Source) -> Profile:
    graph, types = read_graph_file(source)
    op_types = {node.name: node.op_type for node in graph.nodes}
    ops, events = (
        table.assign(op_type=table["op_type"].astype("str").fillna(table["op"].astype("str").map(op_types)))
        for table in (profile.ops, profile.events)
    )
    return _with_graph(replace(profile, ops=ops, events=events), graph, types)


def with_htp_graph(profile: Profile, source: Source) -> Profile:
    """Draw the QNN ops, with the edges that pass between their HTP ops."""
    graph, types = read_graph_file(source)
    op_types = profile.ops.set_index("op")["op_type"].dropna()
    owner = {node: str(node.attributes.get("qnn_op_name", "")) for node in graph.nodes}
    ops: dict[str, Node] = {}
    for node, name in owner.items():
        op = ops.setdefault(name, Node(name, op_types.get(name, "")))
        op.inputs += [t for t in node.inputs if t not in graph.producers or owner[graph.producers[t]] != name]
        op.outputs += [t for t in node.outputs if {owner[n] for n in graph.consumers.get(t, ())} != {name}]
    for op in ops.values():
        op.inputs = list(dict.fromkeys(op.inputs))
    joined = _with_graph(profile, replace(graph, nodes=list(ops.values())), types)
    # Tiles of several QNN ops are interleaved, so sizes along this graph would give a false peak of memory.
    return replace(joined, tensors=joined.tensors.assign(bytes=None))


def _with_graph(profile: Profile, graph: Graph, types: dict[str, Type]) -> Profile:
    model = profile.models["model"].iloc[0]
    return replace(
        profile,
        graph=_structure(graph.nodes).assign(model=model, op=[node.name for node in graph.nodes]),
        tensors=_tensor_table(graph, types).assign(model=model, workload=DEFAULT_WORKLOAD, graph="optimized"),
    )


def _structure(nodes: list[Node]) -> pd.DataFrame:
    rows = [
        (n.op_type or None, n.inputs, n.outputs, msgspec.json.encode(n.attributes).decode() if n.attributes else None)
        for n in nodes
    ]
    return pd.DataFrame(rows, columns=["op_type", "inputs", "outputs", "attributes"])


def _tensor_table(graph: Graph, types: dict[str, Type]) -> pd.DataFrame:
    roles = dict.fromkeys(graph.weights, "constant") | dict.fromkeys(graph.inputs, "input")
    roles |= dict.fromkeys(graph.outputs, "output")
    rows = [
        (name, roles.get(name, "activation"), known.dtype, "×".join(map(str, known.dims or ())), _size(known))
        for name, known in types.items()
    ]
    return pd.DataFrame(rows, columns=["tensor", "role", "dtype", "shape", "bytes"], dtype=object)


def _size(known: Type) -> int | None:
    """Dimensions that no tensor could have give no size."""
    try:
        size = known.bytes
    except OverflowError:
        return None
    return size if size is not None and size < 2**63 else None
