import contextlib

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.structure import read_graph
from qprof_jupyter.graph.weightless import external_files, read_weightless
from tests.models import decoder, mlp


def field_head(number, size):
    """A sized field's tag, and its length as a five-byte varint."""
    return bytes([number << 3 | 2, *(size >> shift & 127 | 128 for shift in (0, 7, 14, 21)), size >> 28])


def test_large_weights_keep_their_shape_and_lose_their_data():
    weight = read_weightless(mlp(width=64).SerializeToString()).graph.initializer[0]
    assert (weight.dims, weight.raw_data) == ([64, 64], b"")


def test_external_data_may_be_absent(tmp_path):
    onnx.save(mlp(width=64), tmp_path / "m.onnx", save_as_external_data=True, location="weights.bin")
    (tmp_path / "weights.bin").unlink()
    assert external_files(read_weightless(tmp_path / "m.onnx")) == {"weights.bin"}


def test_a_file_over_2_gb_is_read(tmp_path):
    size = 2**31 + 8
    head = onnx.TensorProto(name="huge", dims=[size], data_type=2).SerializeToString() + field_head(9, size)
    for number in (5, 7):  # the graph's initializer, in the model's graph
        head = field_head(number, len(head) + size) + head
    with (tmp_path / "m.onnx").open("wb") as file:
        file.write(mlp().SerializeToString() + head)
        file.truncate(file.tell() + size)
    graph = read_graph(tmp_path / "m.onnx")
    assert (len(graph.nodes), graph.weights["huge"].dims) == (3, [size])


@pytest.mark.parametrize("data", [b"", b"version https://git-lfs", mlp().SerializeToString()[:200]])
def test_other_data_is_refused(data):
    with pytest.raises(ProfileError, match="corrupt"):
        read_weightless(data)


@given(st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=3))
def test_a_damaged_file_gives_a_sound_graph_or_a_profile_error(damage):
    data = bytearray(decoder().SerializeToString())
    for position, byte in damage.items():
        data[position] = byte
    with contextlib.suppress(ProfileError):
        for node in read_graph(bytes(data)).nodes:
            assert all(isinstance(text, str) for text in (node.label, node.op_type, *node.inputs, *node.outputs))
