import numpy as np
import pytest

from qprof_jupyter.capture.torch_export import export, is_torch_module
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.cost import has_macs, node_macs
from qprof_jupyter.graph.modules import modules_of, source_of
from qprof_jupyter.graph.structure import read_graph
from tests.models import session

torch = pytest.importorskip("torch")
flop_counter = pytest.importorskip("torch.utils.flop_counter")


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.Conv1d(4, 6, 3, padding=1, groups=2), torch.nn.Dropout(), torch.nn.ConvTranspose1d(6, 2, 3, 2)
        )

    def forward(self, x, scale=1, shift=0):
        return self.body(x) * scale - shift


def test_an_export_keeps_modules_sources_macs_and_training_flags(tmp_path, capsys):
    net, x = Net(), torch.ones(1, 4, 8)
    net.body[0].eval()
    path, _ = export(net, x, tmp_path)
    assert (path.name, capsys.readouterr().out) == ("Net.onnx", "")
    assert [part.training for part in net.body] == [False, True, True]
    graph = read_graph(path)
    convs = [node for node in graph.nodes if has_macs(node.op_type)]
    assert [modules_of(graph)[node] for node in convs] == ["body.0", "body.2"]
    assert source_of(convs[0]).startswith("test_torch_export.py:")
    shapes = {name: tuple(weight.dims) for name, weight in graph.weights.items()}
    shapes[convs[0].outputs[0]] = shapes[convs[1].inputs[0]] = (1, 6, 8)
    with flop_counter.FlopCounterMode(display=False) as counter:
        net(x)
    assert 2 * sum(node_macs(node, shapes) for node in convs) == counter.get_total_flops()


def test_keyword_feeds_of_different_sizes_give_pytorchs_results(tmp_path):
    net = Net().eval()
    inputs = [{"shift": torch.ones(1), "scale": 3, "x": torch.ones(batch, 4, 8)} for batch in (1, 3)]
    path, feeds = export(net, inputs, tmp_path)
    for keywords, feed in zip(inputs, feeds, strict=True):
        np.testing.assert_allclose(session(path).run(None, feed)[0], net(**keywords).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(None, "example inputs"), (np.ones(3, np.float32), "could not export"), ([np.ones(3), np.ones((3, 1))], "differ")],
)
def test_bad_inputs_are_refused(inputs, message, tmp_path):
    with pytest.raises(ProfileError, match=message):
        export(Net(), inputs, tmp_path)


def test_only_modules_are_recognised():
    assert is_torch_module(Net())
    assert not is_torch_module("model.onnx")
