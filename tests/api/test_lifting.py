import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper

import qprof_jupyter as qp
from qprof_jupyter.graph.operator.stored import read_stored

QUICK = {"runs": 3, "threads": 1}
MODEL = """
<ir_version: 8, opset_import: ["": 17]>
net (int64[batch] ids) => (float[batch, 32] y) {
    [lookup] rows = Gather(table, ids)
    [product] product = MatMul(rows, weight)
    [bias] biased = Add(product, offset)
    [relu] y = Relu(biased)
}
"""
SHAPES = {"table": (20, 64), "weight": (64, 32), "offset": (32,)}


def write_model(path, **saving):
    model = onnx.parser.parse_model(MODEL)
    for name, shape in SHAPES.items():
        model.graph.initializer.append(numpy_helper.from_array(np.full(shape, 0.5, np.float32), name))
    onnx.save(model, path, **saving)
    return path


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    path = write_model(tmp_path_factory.mktemp("model") / "net.onnx", save_as_external_data=True)
    return path, qp.profile(path, shapes={"batch": 4}, **QUICK)


@pytest.mark.parametrize("node", ["bias", "lookup"])
def test_the_same_op_forms_again_with_the_reports_threads(profiled, node):
    _, report = profiled
    [op] = report.ops[report.ops.sources.map(lambda sources: node in sources)].itertuples()
    alone = report.with_warmup(1).profile_op(node, runs=3)
    [lifted] = alone.ops.itertuples()
    assert (lifted.op_type, lifted.sources, lifted.macs) == (op.op_type, op.sources, op.macs)
    assert (lifted.input_shapes, alone.models.threads[0]) == (op.input_shapes, 1)


def test_a_stored_report_needs_its_own_model(profiled, tmp_path):
    path, report = profiled
    stored = qp.load(report.save(tmp_path / "net.qprof"))
    with pytest.raises(qp.ProfileError, match="source="):
        stored.profile_op("lookup")
    with pytest.raises(qp.ProfileError, match="not the model"):
        stored.profile_op("lookup", source=onnx.parser.parse_model(MODEL.replace("Relu", "Tanh")))
    assert list(stored.profile_op("lookup", source=path, runs=3).ops.op_type) == ["Gather"]


def test_a_near_name_is_suggested(profiled):
    with pytest.raises(qp.ProfileError, match="Did you mean 'lookup'"):
        profiled[1].profile_op("lokup")


def test_observed_workloads_are_told_apart_and_a_changed_file_is_refused(tmp_path):
    path = write_model(tmp_path / "net.onnx")
    session = ort.InferenceSession(path, providers=["CPUExecutionProvider"])
    with qp.Profiler(runs=3) as profiler:
        for batch in (1, 1, 8, 8):
            session.run(None, {"ids": np.zeros(batch, np.int64)})
    report = profiler.report()
    with pytest.raises(qp.ProfileError, match="workload="):
        report.profile_op("product")
    assert report.profile_op("product", workload="ids 8", **QUICK).models.macs[0] == 8 * 64 * 32
    path.write_bytes(b"")
    with pytest.raises(qp.ProfileError, match="has changed"):
        report.profile_op("product", workload="ids 8")


def test_only_the_needed_weights_are_read(tmp_path):
    [weight] = read_stored(write_model(tmp_path / "net.onnx"), {"weight"}).initializer
    assert np.array_equal(numpy_helper.to_array(weight), np.full(SHAPES["weight"], 0.5))
