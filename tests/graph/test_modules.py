import pytest

from qprof_jupyter.graph.modules import modules_of, source_of
from qprof_jupyter.graph.structure import Graph, Node


def modules(*nodes):
    return list(modules_of(Graph(list(nodes))).values())


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("/encoder/layer.0/attention/self/MatMul", "encoder.layer.0.attention.self"),
        ("/features/features.1/conv/conv.0/conv.0.0/Conv", "features.1.conv.0.0"),
        ("/Cast", ""),
        ("model/dense/MatMul", "model.dense"),
        ("Conv_3", None),
    ],
)
def test_a_name_gives_the_module(name, module):
    assert modules(Node(name, "Conv")) == [module]


def test_a_node_without_a_hint_follows_consumers_that_agree_or_else_its_holder():
    own, shared = Node("", "Constant", [], ["w"]), Node("", "Constant", [], ["s"])
    first, loop = Node("/a/Add", "Add", ["w", "s"]), Node("/b/Loop", "Loop", ["s"])
    assert modules(own, shared, first, loop, Node("", "Relu", holder=loop)) == ["a", None, "a", "b", "b"]


def test_source_keeps_the_users_frames_without_directories():
    plumbing = 'File "/env/torch/nn/modules/conv.py", line 5, in forward\n    return conv(x)'
    own = 'File "C:\\Users\\me\\net.py", line 64, in forward\n    return self.conv(x)\n    ^^^^\n'
    sources = [
        source_of(Node("", "Conv", metadata={"pkg.torch.onnx.stack_trace": t})) for t in (own + plumbing, plumbing, "")
    ]
    assert sources == ["net.py:64  return self.conv(x)", "conv.py:5  return conv(x)", None]


def test_a_convolution_fused_with_batch_norm_keeps_its_own_module():
    scopes = {"pkg.torch.onnx.name_scopes": "['', 'stem', 'stem.1', '_native_batch_norm_legit_no_training']"}
    assert modules(Node("", "Conv", ["x", "stem.0.weight"], metadata=scopes)) == ["stem.0"]


def test_control_flow_wrapped_around_modules_is_in_the_top_module():
    wrapper = Node("merged", "If")
    assert modules(wrapper, Node("/a/Add", "Add", holder=wrapper)) == ["", "a"]
