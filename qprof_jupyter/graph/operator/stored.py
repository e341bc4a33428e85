"""Read chosen nodes and weights of an ONNX file in full, seeking past all the others."""

import io
from collections.abc import Callable, Collection, Iterator
from typing import Any, BinaryIO

import onnx

from qprof_jupyter.graph.weightless import ModelData, open_model_data, slim
from qprof_jupyter.graph.wire import FIXED32, SIZED, VARINT, read_varint


def read_stored(model: ModelData, tensors: Collection[str]) -> onnx.GraphProto:
    """The main graph's initializers of these names, and its nodes that write any of them."""
    found = onnx.GraphProto()
    add: Callable[[], Any]
    with open_model_data(model) as file:
        file_end = file.seek(0, io.SEEK_END)
        file.seek(0)
        for graph_end in (
            end for number, end in _messages(file, file_end) if number == onnx.ModelProto.GRAPH_FIELD_NUMBER
        ):
            for number, end in _messages(file, graph_end):
                start = file.tell()
                if number == onnx.GraphProto.NODE_FIELD_NUMBER:
                    names = list(onnx.NodeProto.FromString(slim(file, end, onnx.NodeProto.DESCRIPTOR, 0)).output)
                    add = found.node.add
                elif number == onnx.GraphProto.INITIALIZER_FIELD_NUMBER:
                    names = [onnx.TensorProto.FromString(slim(file, end, onnx.TensorProto.DESCRIPTOR, 0)).name]
                    add = found.initializer.add
                else:
                    continue
                if any(name in tensors for name in names):
                    file.seek(start)
                    add().ParseFromString(file.read(end - start))
    return found


def _messages(file: BinaryIO, end: int) -> Iterator[tuple[int, int]]:
    """The number and the end of each sized field, with the file at its start."""
    while file.tell() < end:
        tag = read_varint(file)
        if tag & 7 == VARINT:
            read_varint(file)
        elif tag & 7 == SIZED:
            field_end = read_varint(file) + file.tell()
            yield tag >> 3, field_end
            file.seek(field_end)
        else:
            file.seek(4 if tag & 7 == FIXED32 else 8, io.SEEK_CUR)
