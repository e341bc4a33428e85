import numpy as np
import pytest

from tests.analysis.findings.cases import evenly_timed, found, only, with_ops
from tests.models import build

CONSTANTS = {"one": np.float32(1), "half": np.float32(0.5), "three": np.float32(3), "small": np.float32(0.04)}
WRITTEN_OUT = {
    "unfused-attention": "k = Transpose<perm=[0,1,3,2]>(x) s = MatMul(x, k) p = Softmax(s) y = MatMul(p, x)",
    "unfused-gelu": "a = Mul(x, half) e = Erf(a) b = Add(e, one) y = Mul(x, b)",
    "unfused-layer-norm": "m = ReduceMean(x, last) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, last) "
    "e = Add(v, small) s = Sqrt(e) y = Div(d, s)",
}
FUSED = {
    "unfused-attention": "y = Attention(x, x, x)",
    "unfused-gelu": "y = Gelu(x)",
    "unfused-layer-norm": "y = LayerNormalization(x, scale)",
}


def profiled(body):
    weights = {**CONSTANTS, "last": np.array([-1]), "scale": (8,)}
    used = {name: value for name, value in weights.items() if name in body}
    return evenly_timed(build(f"net (float[1,2,4,8] x) => (float[1,2,4,8] y) {{ {body} }}", 23, **used))


@pytest.mark.parametrize("rule", WRITTEN_OUT)
def test_a_written_out_formula_is_found_less_its_products(rule):
    profile = profiled(WRITTEN_OUT[rule])
    finding = only(profile, rule)
    removable = ~profile.ops["op_type"].str.endswith("MatMul")
    assert set(finding.ops) == set(profile.ops["op"][removable])
    assert finding.share == pytest.approx(removable.mean())


@pytest.mark.parametrize("rule", FUSED)
def test_the_op_that_the_advice_names_is_quiet(rule):
    assert found(profiled(FUSED[rule]), rule).empty


def test_the_tanh_form_of_gelu_is_found():
    body = (
        "c = Pow(x, three) d = Mul(c, small) e = Add(x, d) f = Mul(e, half) t = Tanh(f) b = Add(t, one) y = Mul(x, b)"
    )
    assert len(only(profiled(body), "unfused-gelu").ops) == 7


def test_a_softmax_that_feeds_no_product_is_not_attention():
    assert found(profiled("y = Softmax(x)"), "unfused-attention").empty


@pytest.mark.parametrize(("op_type", "findings"), [("Sin", 1), ("Sigmoid", 0)])
def test_pairs_are_reported_only_around_an_op_with_no_integer_kernel(op_type, findings):
    text = f"""net (float[1,8] x) => (float[1,8] y) {{
        q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) a = {op_type}(d)
        r = QuantizeLinear(a, s, z) y = DequantizeLinear(r, s, z) }}"""
    result = found(evenly_timed(build(text, s=np.float32(0.1), z=np.uint8(0))), "unfused-qdq")
    assert len(result) == findings
    assert all("1 float op (Sin)" in message for message in result["message"])


@pytest.mark.parametrize(("pairs", "findings"), [(1, 0), (3, 1)])
def test_with_no_graph_it_takes_several_pairs(pairs, findings):
    ops = [{"op": f"{kind}Linear_{n}"} for kind in ("Quantize", "Dequantize") for n in range(pairs)]
    assert len(found(with_ops(*ops, time_us=10.0, device="CPU"), "unfused-qdq")) == findings
