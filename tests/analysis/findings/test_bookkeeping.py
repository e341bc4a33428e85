import pytest

from tests.analysis.findings.cases import evenly_timed, found, only
from tests.models import build
from tests.profiles import cpu_profile


def test_costly_copies_are_found():
    finding = only(cpu_profile([{"Conv_0": 70, "MemcpyToHost_0": 20, "Transpose_0": 10}]), "copies")
    assert (finding.ops, finding.share) == (["MemcpyToHost_0", "Transpose_0"], pytest.approx(0.3))
    assert "io_binding" in finding.advice


def test_cheap_copies_and_transposed_convolutions_are_quiet():
    assert found(cpu_profile([{"ConvTranspose_0": 95, "Transpose_0": 5}]), "copies").empty


def test_the_reorders_around_a_whole_model_are_quiet():
    model = build("net (float[1,32,8,8] x) => (float[1,32,8,8] y) { y = Conv(x, w) }", w=(32, 32, 1, 1))
    assert found(evenly_timed(model), "copies").empty


def zeros_like(size, source):
    text = f"""net (float[{size}] x) => (float[?] y) {{
        [source] a = {source}(x) [shape] s = Shape(a) [zeros] z = ConstantOfShape(s)
        [sum] t = ReduceSum<keepdims=0>(z) [add] y = Add(x, t) }}"""
    return evenly_timed(build(text), shapes={"x": (4,)})


def test_ops_that_depend_on_a_free_dimension_alone_are_found():
    finding = only(zeros_like("tokens", "Relu"), "shape-arithmetic")
    assert set(finding.ops) == {"shape", "zeros", "sum"}
    assert 'add_free_dimension_override_by_name("tokens"' in finding.advice


@pytest.mark.parametrize(("size", "source"), [(4, "Relu"), ("tokens", "NonZero")])
def test_fixed_and_data_dependent_shapes_are_quiet(size, source):
    assert found(zeros_like(size, source), "shape-arithmetic").empty


@pytest.mark.parametrize(("number", "heavy_us", "findings"), [(200, 400, 1), (200, 4000, 0), (20, 10, 0)])
def test_tiny_ops_must_be_many_and_costly(number, heavy_us, findings):
    run = {f"Add_{n}": 2 for n in range(number)} | {"Conv_0": heavy_us}
    assert found(cpu_profile([run]), "tiny-ops")["share"].tolist() == pytest.approx([0.5] * findings)
