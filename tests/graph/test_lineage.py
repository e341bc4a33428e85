from functools import cache

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qprof_jupyter as qp
from benchmarks.models import model_inputs, model_path, quantized
from tests.models import build, mlp, mlp_feed, save, session

HEAVY = ["Conv", "MatMul", "Gemm", "MatMulInteger", "ConvTranspose"]
QUICK = {"runs": 1, "warmup": 1}


@cache
def real(name):
    return qp.profile(model_path(name), model_inputs(name), **QUICK)


def fusions(report):
    """Each op's type with the sorted types of its sources."""
    types = dict(zip(report.nodes.node, report.nodes.op_type, strict=True))
    return [(op.op_type, *sorted(types[node] for node in op.sources)) for op in report.ops.itertuples()]


def assert_fully_traced(report):
    ops, nodes = report.ops, report.nodes
    assert ((ops.sources.map(len) > 0) != ops.inserted).all()
    heavy = nodes[nodes.op_type.isin(HEAVY) & nodes.fate.isin(["kept", "fused"])]
    assert (ops.sources.explode().value_counts()[heavy.node] == 1).all()
    assert ops.macs.sum() == nodes.macs.sum() == report.models.macs[0]


def unnamed(model):
    for node in model.graph.node:
        node.name = ""
    return model


def record(model, feed, folder):
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "trace")
    recorded = session(model, options)
    recorded.run(None, feed)
    return recorded.end_profiling()


@pytest.mark.parametrize(("name", "macs"), [("inception_v3", 2_837_921_120), ("mobilenet_v2", 300_774_272)])
def test_macs_equal_pytorchs_counter_whether_or_not_the_model_runs(samples, name, macs, tmp_path):
    assert_fully_traced(real(name))
    weightless = samples.parent / "models" / f"{name}.onnx"
    joined = qp.load(record(model_path(name), model_inputs(name), tmp_path), model=weightless)
    assert real(name).models.macs[0] == qp.load(weightless).models.macs[0] == joined.ops.macs.sum() == macs
    assert sorted(fusions(joined)) == sorted(fusions(real(name)))


def test_blocked_convolutions_get_their_module_back(samples):
    ops = real("inception_v3").ops.set_index("module")
    assert ops.sources["Mixed_5b.branch3x3dbl_2"] == [
        "/Mixed_5b/branch3x3dbl_2/conv/Conv",
        "/Mixed_5b/branch3x3dbl_2/Relu",
    ]


@pytest.mark.parametrize("name", ["minilm", "minilm_int8", "piper", "kokoro"])
def test_trained_models_are_fully_traced(name):
    assert_fully_traced(real(name))


def test_transformer_fusions_have_exactly_their_members():
    found, layer_norm = fusions(real("minilm")), "Add Add Div Mul Pow ReduceMean ReduceMean Sqrt Sub".split()
    assert found.count(("LayerNormalization", *layer_norm)) == 13
    assert found.count(("BiasGelu", "Add", "Add", "Div", "Erf", "Mul", "Mul")) == 6
    int8 = ("DynamicQuantizeMatMul", "Add", "Cast", "DynamicQuantizeLinear", "MatMulInteger", "Mul", "Mul")
    assert fusions(real("minilm_int8")).count(int8) == 18


def test_quantizing_does_not_change_the_macs():
    per_layer = 16 * 384 * (4 * 384 + 2 * 1536) + 2 * 16 * 16 * 384
    static = qp.load(model_path("minilm"), shapes={"batch_size": 1, "sequence_length": 16})
    assert {report.models.macs[0] for report in (real("minilm"), real("minilm_int8"), static)} == {6 * per_layer}


@pytest.mark.parametrize("name", ["minilm", "minilm_int8"])
def test_a_bare_trace_gives_the_same_sources(name, tmp_path):
    joined = qp.load(record(model_path(name), model_inputs(name), tmp_path), model=model_path(name))
    assert sorted(fusions(joined)) == sorted(fusions(real(name)))
    assert joined.models.macs[0] == real(name).models.macs[0]


@pytest.mark.parametrize("prepare", [lambda model: model, unnamed])
def test_convolutions_take_their_activation_and_residual(prepare):
    report = qp.profile(prepare(onnx.load(qp.examples.mobilenet_v2())), **QUICK)
    assert_fully_traced(report)
    assert fusions(report).count(("Conv", "Clip", "Conv")) + fusions(report).count(("FusedConv", "Clip", "Conv")) == 35
    assert sum(members[1:] == ("Add", "Conv") for members in fusions(report)) == 10


@pytest.mark.parametrize("prepare", [lambda model: model, unnamed])
def test_quantized_groups_take_their_own_quantize_and_dequantize_nodes(prepare, tmp_path):
    path = quantized(qp.examples.mobilenet_v2(), model_inputs("image"), tmp_path / "qdq.onnx")
    report = qp.profile(prepare(onnx.load(path)), **QUICK)
    assert_fully_traced(report)
    assert report.models.macs[0] == 300_774_272
    groups = {members for members in fusions(report) if members[0] == "QLinearConv"}
    assert groups == {("QLinearConv", "Conv", *["DequantizeLinear"] * 3, "QuantizeLinear")}
    nodes = report.nodes.set_index("node")
    for sources in report.ops.query("op_type == 'QLinearConv'").sources:
        conv, quantize = (nodes.loc[node] for node in sources[-2:])
        assert quantize.inputs[0] == conv.outputs[0]


def test_bodies_count_once_per_iteration_and_may_repeat_names():
    model = build(
        """g (float[2, 8] x, bool c) => (float[2, 8] y) {
            [mm] a = MatMul(x, w)
            [loop] b = Loop(trips, "", a) <body = l (int64 i, bool go, float[2, 8] v) => (bool on, float[2, 8] t) {
                on = Identity(go)
                [mm] t = MatMul(v, w)
            }>
            [choose] y = If(c) <
                then_branch = yes () => (float[2, 8] t) { [mm] t = MatMul(b, w) },
                else_branch = no () => (float[2, 8] t) { [mm] u = MatMul(b, w) [more] t = MatMul(u, w) }>
        }""",
        w=(8, 8),
        trips=np.array(5),
    )
    report = qp.profile(model, {"x": np.ones((2, 8), np.float32), "c": np.array(False)}, **QUICK)
    assert report.nodes.node.is_unique
    assert report.models.macs[0] == report.ops.macs.sum() == 2 * 8 * 8 * (1 + 5 + 2)


def test_functions_and_decomposed_ops_are_traced():
    model = build(
        """g (float[2, 8] x) => (float[2, 8] y) {
            ["/a/call"] a = local.Dense(x, w)
            ["/b/call"] b = local.Dense(a, v)
            ["/c/Mish"] y = Mish(b)
        }
        <domain: "local", opset_import: ["": 18]>
        Dense (x, w) => (y) { t = MatMul(x, w) y = Sin(t) }""",
        opset=18,
        w=(8, 8),
        v=(8, 8),
    )
    model.opset_import.add(domain="local", version=1)
    report = qp.profile(model, **QUICK)
    assert_fully_traced(report)
    assert sorted(report.ops.query("op_type == 'MatMul'").module.str[0]) == ["a", "b"]


def test_a_trace_of_another_model_is_refused(tmp_path):
    with pytest.raises(qp.ProfileError, match="do not belong together"):
        qp.load(record(mlp(), mlp_feed(), tmp_path), model=qp.examples.mobilenet_v2())


def test_an_ort_format_model_keeps_its_timings(tmp_path):
    options = ort.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "m.ort"), 3
    session(save(mlp(), tmp_path / "m.onnx"), options)
    report = qp.profile(tmp_path / "m.ort", mlp_feed(), **QUICK)
    assert len(report.ops) == 3 and report.ops.macs.isna().all()
    assert any(".ort format" in note for note in report.notes)


def test_an_unknown_op_has_unknown_macs(tmp_path):
    model = build("g (float[2, 8] x) => (float[2, 8] y) { a = MatMul(x, w) y = custom.Magic(a) }", w=(8, 8))
    model.opset_import.add(domain="custom", version=1)
    nodes = qp.load(save(model, tmp_path / "m.onnx")).nodes
    assert nodes.macs[0] == 128 and nodes.macs.isna()[1]


STEPS = ["Conv", "Conv", "Conv", "Relu", "Add", "Mul", "Sigmoid", "Identity", "MatMul", "MaxPool", "Transpose", "Norm"]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 3)), min_size=1, max_size=14), st.booleans())
def test_lineage_conserves_time_and_macs_on_random_graphs(steps, named):
    lines, weights, macs = [], {"one": np.ones(16, np.float32)}, 0
    for at, (kind, back) in enumerate(steps):
        x, other = f"t{at}", f"t{max(0, at - back)}"
        weights[f"w{at}"] = (16, 16, 1, 1) if kind == "Conv" else (4, 4)
        macs += {"Conv": 16 * 16 * 16, "MatMul": 16 * 16 * 4}.get(kind, 0)
        call = {
            "Conv": f"Conv({x}, w{at})",
            "MatMul": f"MatMul({x}, w{at})",
            "Add": f"Add({x}, {other})",
            "Mul": f"Mul({x}, {other})",
            "MaxPool": f"MaxPool<kernel_shape=[3, 3], pads=[1, 1, 1, 1]>({x})",
            "Transpose": f"Transpose<perm=[0, 1, 3, 2]>({x})",
            "Norm": f"BatchNormalization({x}, one, one, one, one)",
        }.get(kind, f"{kind}({x})")
        lines.append(f'["/block{at % 3}/layer{at}/{kind}"] t{at + 1} = {call}')
    model = build(f"g (float[1, 16, 4, 4] t0) => (float[1, 16, 4, 4] t{len(steps)}) {{ {' '.join(lines)} }}", **weights)
    report = qp.profile(model if named else unnamed(model), **QUICK)
    assert_fully_traced(report)
    assert report.models.macs[0] == macs
    assert report.nodes.query("op_type not in ['Identity', 'Transpose', 'Relu']").fate.isin(["kept", "fused"]).all()
    if named and report.ops.module.notna().any():
        assert report.modules.query("depth == 1").time_us.sum() == pytest.approx(report.ops.time_us.sum())
