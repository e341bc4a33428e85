import pytest

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.structure import read_graph
from tests.models import build


def graph(body, functions=""):
    return read_graph(build(f"g (float[2] x, bool c) => (float[2] y) {{ {body} }} {functions}").SerializeToString())


def test_names_repeated_in_branches_become_unique():
    branch = "b () => (float[2] t) { [same] t = Relu(x) }"
    holder, first, second = graph(f"[choose] y = If<then_branch={branch}, else_branch={branch}>(c)").nodes
    assert first.holder is second.holder is holder
    assert first.label != second.label
    assert first.outputs != second.outputs
    assert holder.captured == ["x"]


def test_unsorted_unnamed_nodes_are_ordered_and_labelled():
    assert [node.label for node in graph("y = Relu(a)\n a = Tanh(x)").nodes] == ["Tanh_0", "Relu_1"]


def test_a_cycle_is_refused():
    with pytest.raises(ProfileError, match="cycle"):
        graph("y = Relu(a)\n a = Tanh(y)")


def test_functions_are_inlined_under_their_caller():
    function = '<domain: "com.microsoft", opset_import: ["": 17]> Block (p) => (q) { r = Relu(p)\n q = Tanh(r) }'
    nodes = graph("[block] y = com.microsoft.Block(x)", function).nodes
    assert [node.label for node in nodes] == ["block/Relu", "block/Tanh"]
