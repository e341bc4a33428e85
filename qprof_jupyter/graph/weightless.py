"""Parse an ONNX file without reading its weights.

The protobuf library can only load a whole message, and refuses one over 2 GB. So we copy the file field by field,
seeking past large tensor payloads, and hand it the small remainder. Small constants stay: shapes depend on them.
"""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import onnx
from google.protobuf.message import DecodeError

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.wire import FIXED32, FIXED64, SIZED, VARINT, read_varint, varint

SMALL_BYTES = 1024  # fields up to this size are copied without looking inside
MAX_DEPTH = 90  # of nested messages, three per subgraph; the protobuf library stops at 100

_CONTAINERS = {"ModelProto", "GraphProto", "FunctionProto", "NodeProto", "AttributeProto", "SparseTensorProto"}
_TENSOR_PAYLOAD = {"raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data", "string_data"}
_ATTRIBUTE_LISTS = {"floats", "ints", "strings"}

ModelData = Path | bytes


def model_data(model: Any) -> ModelData:
    if isinstance(model, onnx.ModelProto):
        return bytes(model.SerializeToString())
    if not isinstance(model, str | os.PathLike | bytes):
        raise ProfileError(f"A {type(model).__name__} is not an ONNX model. Pass a path, bytes or a ModelProto.")
    return model if isinstance(model, bytes) else Path(model).expanduser().absolute()


def is_ort_format(model: ModelData) -> bool:
    with open_model_data(model) as file:
        return file.read(8)[4:] == b"ORTM"


def read_weightless(model: ModelData) -> onnx.ModelProto:
    label = model.name if isinstance(model, Path) else "The model"
    if is_ort_format(model):
        raise ProfileError(
            f"{label} is in the .ort format, whose graph cannot be read. Use the .onnx it was made from."
        )
    try:
        with open_model_data(model) as file:
            end = file.seek(0, io.SEEK_END)
            file.seek(0)
            proto = onnx.ModelProto.FromString(slim(file, end, onnx.ModelProto.DESCRIPTOR, 0))
        if not proto.HasField("graph"):
            raise DecodeError("it holds no graph")
    except DecodeError as error:
        raise ProfileError(
            f"{label} is corrupt or not an ONNX model ({error}). Export or download it again; "
            "if it is a Git LFS pointer, run `git lfs pull`."
        ) from error
    return proto


def external_files(proto: onnx.ModelProto) -> set[str]:
    """The files that hold the model's weights, relative to its folder."""
    tensors = [tensor for graph in with_bodies(proto.graph) for tensor in graph.initializer]
    return {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}


def with_bodies(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                yield from with_bodies(attribute.g)


def open_model_data(model: ModelData) -> BinaryIO:
    if isinstance(model, bytes):
        return io.BytesIO(model)
    try:
        return model.open("rb")
    except OSError as error:
        raise ProfileError(f"Cannot open the model {model}: {error.strerror}. Check the path.") from error


def slim(file: BinaryIO, end: int, message: Any, depth: int) -> bytes:
    if depth > MAX_DEPTH:
        raise DecodeError("its subgraphs nest too deeply")
    is_tensor = message.name == "TensorProto"
    is_huge_attribute = message.name == "AttributeProto" and end - file.tell() > 64 * SMALL_BYTES
    kept = bytearray()
    while file.tell() < end:
        tag = read_varint(file)
        field, wire_type = message.fields_by_number.get(tag >> 3), tag & 7
        name = field.name if field else ""
        if is_huge_attribute and name in _ATTRIBUTE_LISTS:  # a tree ensemble's weights, one tiny field per number
            file.seek(end)
            break
        if wire_type == VARINT:
            kept += varint(tag) + varint(read_varint(file))
        elif wire_type in (FIXED32, FIXED64):
            kept += varint(tag) + file.read(4 if wire_type == FIXED32 else 8)
        elif wire_type == SIZED:
            size = read_varint(file)
            if file.tell() + size > end:
                raise DecodeError("it is cut off")
            if field is None or (is_tensor and name in _TENSOR_PAYLOAD and size > SMALL_BYTES):
                file.seek(size, io.SEEK_CUR)
                continue
            inner = field.message_type
            if size > SMALL_BYTES and inner and (inner.name in _CONTAINERS or inner.name == "TensorProto"):
                body = slim(file, file.tell() + size, inner, depth + 1)
            else:
                body = file.read(size)
            kept += varint(tag) + varint(len(body)) + body
        else:
            raise DecodeError("it is not a protobuf message")
    return bytes(kept)
