from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter import ProfileError
from qprof_jupyter.capture.copies import outputs_on_cpu
from qprof_jupyter.graph.operator.building import build_operator

build = partial(build_operator, dtype="float32", attributes=None, domain=None, constants=None)

X = (2, 8)


@pytest.mark.parametrize(
    ("op_type", "shapes", "arguments", "fed", "result"),
    [
        ("Conv", [(1, 2, 5, 5), (4, 2, 3, 3), (4,)], {}, ["X"], (1, 4, 3, 3)),
        ("MatMul", [X, (8, 3)], {}, ["A"], (2, 3)),
        ("MatMul", [X, (8, 3)], {"constants": []}, ["A", "B"], (2, 3)),
        ("MatMul", [X, (5, 8, 3)], {}, ["A", "B"], (5, 2, 3)),
        ("MatMulInteger", [X, (8, 3)], {"dtype": ["uint8", "int8"]}, ["A"], (2, 3)),
        ("LayerNormalization", [X, (8,), (8,)], {}, ["X"], X),
        ("LSTM", [(3, 1, 8), (1, 16, 8), (1, 16, 4)], {"attributes": {"hidden_size": 4}}, ["X"], (3, 1, 1, 4)),
        ("BiasGelu", [X, (8,)], {}, ["A"], X),
        ("Clip", [X, None, np.float32(6)], {}, ["input"], X),
        ("Relu", [np.ones(X, np.float32)], {}, ["X"], X),
        ("ReduceMean", [X], {"attributes": {"axes": 1}}, ["data"], (2, 1)),
        ("Cast", [X], {"attributes": {"to": "float16"}}, ["input"], X),
        ("Split", [X, np.array([1, 1])], {}, ["input"], (1, 8)),
        ("Concat", [X, X], {"attributes": {"axis": 0}}, ["inputs_0", "inputs_1"], (4, 8)),
        ("Where", [X, X, X], {}, ["condition", "X", "Y"], X),
        ("QuantizeLinear", [X, (), ()], {}, ["x"], X),
    ],
)
def test_weights_are_constant_and_the_model_runs(op_type, shapes, arguments, fed, result):
    operator = build(op_type, shapes, **arguments)
    assert list(operator.feed) == fed
    assert outputs_on_cpu(operator)[0].shape == result


@given(st.lists(st.integers(1, 6), min_size=1, max_size=3), st.data())
def test_generated_indices_are_in_range(shape, data):
    axis = data.draw(st.integers(0, len(shape) - 1))
    operator = build("Gather", [shape, (9,)], attributes={"axis": axis})
    assert outputs_on_cpu(operator)[0].shape[axis] == 9


@pytest.mark.parametrize(
    ("op_type", "shapes", "arguments", "message"),
    [
        ("matmul", [X], {}, "Did you mean 'MatMul'"),
        ("Conv", [X], {}, r"(?s)needs the input W.*B \(optional\).*pads \(ints\)"),
        ("Relu", [X, X], {}, "too many"),
        ("Relu", X, {}, "not an input"),
        ("Relu", [(10**6, 10**6)], {}, "over 2 GB"),
        ("Softmax", [X], {"dtype": "int8"}, "does not take int8"),
        ("Softmax", [X], {"dtype": "flaot"}, "not a data type"),
        ("Softmax", [X], {"attributes": {"axes": 1}}, "no attribute 'axes'"),
        ("Softmax", [X], {"attributes": {"axis": "last"}}, "takes int"),
        ("Transpose", [X], {"attributes": {"perm": ["a"]}}, "takes ints"),
        ("Concat", [X], {}, "needs the attribute 'axis'"),
        ("Reshape", [X, (4, 4)], {}, "as an array"),
        ("Add", [X, X], {"constants": [2]}, "constants cannot be"),
    ],
)
def test_a_mistake_is_named(op_type, shapes, arguments, message):
    with pytest.raises(ProfileError, match=message):
        build(op_type, shapes, **arguments)
