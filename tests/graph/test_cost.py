import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper

from qprof_jupyter.graph.cost import bytes_moved, element_bits, node_macs, precision
from qprof_jupyter.graph.structure import Node
from tests.models import build, session

MS = "com.microsoft"


def macs(op_type, inputs, outputs=(None,), domain="", **attributes):
    """A shape of None is unknown, and "" is an absent input."""
    names = [f"i{at}" if shape != "" else "" for at, shape in enumerate(inputs)]
    results = [f"o{at}" for at in range(len(outputs))]
    shapes = {n: s for n, s in zip(names + results, [*inputs, *outputs], strict=True) if isinstance(s, tuple)}
    return node_macs(Node("", op_type, names, results, attributes, domain), shapes)


@given(st.sampled_from(["Conv", "ConvTranspose"]), *[st.integers(1, 3)] * 5)
def test_convolutions_count_the_products_that_the_runtime_sums(op_type, rank, group, stride, dilation, kernel):
    image = (2, 2 * group, *[8] * rank)
    weight = (2 * group, 2, *[kernel] * rank)
    attributes = {"group": group, "strides": [stride] * rank, "dilations": [dilation] * rank}
    model = build(f"g (float{list(image)} x) => (float[] y) {{ y = {op_type}(x, w) }}", w=np.ones(weight, np.float32))
    model.graph.node[0].attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    (ones_summed,) = session(model).run(None, {"x": np.ones(image, np.float32)})
    for known_input, known_output in [(image, None), (None, ones_summed.shape)]:
        assert macs(op_type, [known_input, weight], [known_output], **attributes) == ones_summed.sum()


def test_padding_counts():
    assert macs("Conv", [(1, 3, 9, 9), (4, 3, 3, 3)], pads=[1, 1, 1, 1]) == 81 * 108
    assert macs("Conv", [(1, 3, 9, 9), (4, 3, 3, 3)], auto_pad="SAME_UPPER", strides=[2, 2]) == 25 * 108


@pytest.mark.parametrize("left", [(4,), (3, 4), (2, 1, 3, 4)])
@pytest.mark.parametrize("right", [(4,), (4, 5), (6, 4, 5)])
def test_matmul_broadcasts_and_needs_any_two_shapes(left, right):
    result = np.ones(left) @ np.ones(right)
    assert macs("MatMul", [left, right]) == result.sum()
    assert macs("MatMul", [None, right], [result.shape]) == result.sum()
    assert macs("MatMul", [left, None], [result.shape]) == result.sum()


@pytest.mark.parametrize(
    ("counted", "expected"),
    [
        (macs("Gemm", [(4, 3), (5, 4)], transA=1, transB=1), 60),
        (macs("QGemm", [(3, 4), (), (), (5, 4)], domain=MS, transB=1), 60),
        (macs("FusedMatMul", [(3, 2, 4), (4, 2, 5)], domain=MS, transBatchA=1, transBatchB=1), 120),
        (macs("MatMulNBits", [(2, 3, 32), None], domain=MS, K=32, N=5), 960),
        (macs("Einsum", [(2, 3, 4), (2, 4, 5)], equation="...ij,...jk->...ik"), 120),
        (macs("Einsum", [(3, 4), (4, 5), (5, 2)], equation="ij,jk,kl"), 60 + 30),
        (macs("Einsum", [(3,), (4,)], equation="i,j->ij"), 0),
        (macs("LSTM", [(7, 2, 3), (2, 20, 3), (2, 20, 5)]), 7 * 2 * 2 * 4 * 5 * (3 + 5)),
        (macs("GRU", [None, (1, 15, 3), (1, 15, 5)], [(2, 7, 1, 5)], layout=1), 7 * 2 * 3 * 5 * (3 + 5)),
        (macs("Attention", [(1, 3, 8)] + [(1, 5, 4)] * 2, q_num_heads=4, kv_num_heads=2), 3 * 5 * 16),
        (macs("Attention", [(1, 4, 3, 2)] + [(1, 2, 5, 2)] * 2), 3 * 5 * 16),
        (macs("Attention", [(1, 3, 8), (8, 24)], domain=MS), 3 * 8 * 24 + 3 * 3 * 16),
        (macs("MultiHeadAttention", [(1, 3, 4, 3, 2)], domain=MS), 3 * 3 * 16),
        (macs("MultiHeadAttention", [(1, 1, 8)] * 3 + [""] * 3 + [(1, 4, 9, 2)], domain=MS), 10 * 16),
        (macs("GroupQueryAttention", [(1, 1, 16), "", "", (1, 2, 9, 2)], domain=MS, num_heads=4, kv_num_heads=2), 160),
        (macs("LinearRegressor", [(6, 4)], domain="ai.onnx.ml", targets=2), 48),
        (macs("Relu", [None]), 0),
        (macs("BiasGelu", [None], domain=MS), 0),
    ],
)
def test_ops_match_counts_made_by_hand(counted, expected):
    assert counted == expected


def test_what_cannot_be_known_is_missing():
    cache = (1, 2, 99, 2)
    assert macs("GroupQueryAttention", [(1, 1, 8), (1, 1, 4), (1, 1, 4), cache], [None, cache], MS) is None
    assert macs("MatMul", [None, (4, 5)]) is None
    assert macs("Relu", [(1,)], domain="custom") is None
    assert macs("EPContext", [(1,)], domain=MS) is None


def test_precision_is_what_gets_multiplied():
    assert precision("Conv", ["float", "float"], {}) == "float32"
    assert precision("QLinearConv", ["uint8", "float"], {}) == "int8"
    assert precision("DynamicQuantizeMatMul", ["float"], {}) == "int8"
    assert precision("MatMul", ["int64"], {}) is None


def test_only_bytes_that_are_touched_count():
    assert bytes_moved("Conv", 10, 20, 30) == (60, 20)
    assert bytes_moved("Gather", 8, 10_000, 30) == (60, 30)
    assert bytes_moved("Slice", 10_000, 16, 30) == (60, 0)
    assert bytes_moved("Shape", 10_000, 0, 16) == (16, 0)
    assert bytes_moved("Reshape", 10, 16, 10) == (0, 0)


def test_element_sizes_include_packed_types():
    assert list(map(element_bits, ["uint4", "float8e4m3fn", "bfloat16", "float", "string"])) == [4, 8, 16, 32, None]
