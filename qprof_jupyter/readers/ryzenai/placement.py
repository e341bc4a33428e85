"""The placement report, and the cache folder's `context.json` and DPU report."""

import math
import re
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import NamedTuple

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.ryzenai.nodes import NPU, Node, consumers, device_named, in_running_order, model_inputs
from qprof_jupyter.readers.source import Source

_ABSENT = "VAIP_NOT_EXISTS"
_TYPED = re.compile(r":\(ty=(\d{1,3}),shape=(?:\[([-\d,]*)\])?")
# By ONNX's number for the type: its name and size.
_DTYPES = {
    1: ("float", 4), 2: ("uint8", 1), 3: ("int8", 1), 4: ("uint16", 2), 5: ("int16", 2), 6: ("int32", 4),
    7: ("int64", 8), 9: ("bool", 1), 10: ("float16", 2), 11: ("double", 8), 12: ("uint32", 4), 13: ("uint64", 8),
    16: ("bfloat16", 2),
}  # fmt: skip


class _NodeStat(msgspec.Struct, rename="camel"):
    op_type: str
    output: list[str]
    input: list[str] = []
    device: str = ""
    comment: str = ""
    op_domain: str | None = None


class _Shape(msgspec.Struct, rename="camel"):
    name: str = ""
    shape: list[int] = []
    is_scalar: bool = False


class _Count(msgspec.Struct):
    device: str = ""
    count: int = 0


class _Report(msgspec.Struct, rename="camel"):
    node_stat: list[_NodeStat] = []
    shape_info: list[_Shape] = []
    subgraph_stat: list[_Count] = []


class _Version(msgspec.Struct, rename="camel"):
    package_name: str = ""
    version: str = ""


class _Versions(msgspec.Struct, rename="camel"):
    version_infos: list[_Version] = []


class _Config(msgspec.Struct, rename="camel"):
    onnx_path: str = ""
    version: _Versions = msgspec.field(default_factory=_Versions)


class _MetaDef(msgspec.Struct):
    device: str = ""
    nodes: list[str] = []


class _Context(msgspec.Struct, rename="camel"):
    config: _Config = msgspec.field(default_factory=_Config)
    meta_def: list[_MetaDef] = []
    stat: _Report | None = None


class _Fusion(msgspec.Struct):
    body: list[str] = []


class _DpuSubgraph(msgspec.Struct, rename="camel"):
    status: str = ""
    try_fuse: _Fusion = msgspec.field(default_factory=_Fusion)


class _DpuReport(msgspec.Struct):
    subgraphs: list[_DpuSubgraph]


class Placement(NamedTuple):
    nodes: list[Node]
    types: dict[str, tuple[int | None, list[int] | None]]  # by tensor: ONNX's element type, and the shape
    subgraphs: int | None
    unknown_devices: list[str]


class Context(NamedTuple):
    nodes: list[Node]  # only those that were offloaded
    model: str | None = None
    versions: dict[str, str] | None = None
    placement: Placement | None = None


def read_placement(source: Source) -> Placement:
    return _placement(read_json(source, _Report), source.path.name)


def read_context(source: Source) -> Context:
    """Its `events` are left out: they time compilations, and pile up over every session that used the cache."""
    context = read_json(source, _Context)
    path = PureWindowsPath(context.config.onnx_path)  # splits at either kind of slash
    packages = context.config.version.version_infos
    return Context(
        _offloaded([entry.nodes for entry in context.meta_def if device_named(entry.device) == NPU]),
        path.stem if path.suffix.lower() == ".onnx" else None,
        {package.package_name.replace("onnxrutnime", "onnxruntime"): package.version for package in packages},
        _placement(context.stat, source.path.name) if context.stat and context.stat.node_stat else None,
    )


def read_dpu_report(source: Source) -> Context:
    subgraphs = read_json(source, _DpuReport).subgraphs
    return Context(_offloaded([subgraph.try_fuse.body for subgraph in subgraphs if subgraph.status == "OK"]))


def tensor_table(placement: Placement, varying: Collection[str]) -> pd.DataFrame:
    nodes = placement.nodes
    inputs, readers, rows = model_inputs(nodes), consumers(nodes), []
    for tensor in dict.fromkeys(tensor for node in nodes for tensor in (*node.inputs, *node.outputs) if tensor):
        if tensor not in varying:
            role = "constant"
        else:
            role = "input" if tensor in inputs else "activation" if tensor in readers else "output"
        code, dims = placement.types.get(tensor, (None, None))
        dtype, width = _DTYPES.get(code or 0, (None, None))
        shape = None if dims is None else "×".join("?" if dim < 0 else str(dim) for dim in dims)
        size = math.prod(dims) * width if width and dims is not None and min(dims, default=0) >= 0 else None
        rows.append(("original", tensor, role, dtype, shape, size if size is None or size < 2**63 else None))
    return pd.DataFrame(rows, columns=["graph", "tensor", "role", "dtype", "shape", "bytes"], dtype=object)


def _offloaded(subgraphs: list[list[str]]) -> list[Node]:
    numbers = {tensor: number for number, tensors in enumerate(subgraphs) for tensor in tensors}
    return [Node(tensor, device=NPU, outputs=[tensor], subgraph=number) for tensor, number in numbers.items()]


def _placement(report: _Report, file_name: str) -> Placement:
    if not report.node_stat:
        raise ProfileError(f"{file_name} lists no nodes. Clear the cache folder and create the session again.")
    types: dict[str, tuple[int | None, list[int] | None]] = {
        info.name: (None, info.shape) for info in report.shape_info if info.shape or info.is_scalar
    }
    nodes = []
    for position, stat in enumerate(report.node_stat):
        inputs, outputs = (["" if name == _ABSENT else name for name in names] for names in (stat.input, stat.output))
        label = next(filter(None, outputs), f"{stat.op_type}_{position}")
        nodes.append(Node(label, stat.op_type, device_named(stat.device), inputs, outputs, domain=stat.op_domain))
        tensors, typed = list(filter(None, (*outputs, *inputs))), list(_TYPED.finditer(stat.comment))
        for tensor, match in zip(tensors, typed, strict=False):
            if stat.comment.endswith(tensor, 0, match.start()):
                dims = None if match[2] is None else [int(dim) for dim in re.findall(r"-?\d{1,18}", match[2])]
                types[tensor] = (int(match[1]), dims)
    # "NPU" and "Actually running on NPU" count the same subgraphs.
    counts = [entry.count for entry in report.subgraph_stat if device_named(entry.device.rpartition(" ")[2]) == NPU]
    unknown = sorted({stat.device for stat in report.node_stat if not device_named(stat.device)})
    return Placement(in_running_order(nodes, file_name), types, min(counts, default=None), unknown)
