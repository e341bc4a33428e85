"""Rules on groups of ops that one kernel could replace."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from qprof_jupyter.analysis.findings.finding import LEAST_SHARE, Finding, listed
from qprof_jupyter.analysis.findings.flow import Flow
from qprof_jupyter.analysis.findings.workload import Level, Workload, described
from qprof_jupyter.core.units import counted

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
LEAST_PAIRS = 3  # with no graph to look at; fewer may only convert the model's inputs and outputs

_MATMUL = "MatMul|FusedMatMul"
_SIGNED = "On x86, int8 activations with several readers are not fused. Quantize with activation_type=QuantType.QUInt8."
_NO_KERNEL = (
    "The runtime found no integer kernel for them. Leave them in float: pass op_types_to_quantize= or "
    "nodes_to_exclude= to quantize_static, after running quant_pre_process."
)


class Fusion(NamedTuple):
    noun: str
    advice: str
    patterns: tuple[tuple[str, str, str], ...]  # as `Flow.around` takes them

    def matches(self, flow: Flow) -> list[set[str]]:
        return [match for pattern in self.patterns for match in flow.around(*pattern)]


ATTENTION = Fusion(
    "attention block",
    'Fuse it with onnxruntime.transformers.optimizer.optimize_model(path, model_type="bert"), naming your '
    "architecture, or export scaled_dot_product_attention at opset 23, which has an Attention op. "
    "On a CPU the fused op is not always faster, so check with qp.compare.",
    (("Softmax", f"Cast? Add|Where? Add|Where? Mul|Div? {_MATMUL}", f"Cast|Where? {_MATMUL}"),),
)
GELU = Fusion(
    "GELU",
    "Use torch.nn.GELU in place of the written-out formula, and export at opset 20 or later, which has a Gelu op.",
    (("Erf", "Div|Mul", "Add Mul Mul?"), ("Tanh", "Mul Add Mul Pow|Mul Mul?", "Add Mul Mul?")),
)
LAYER_NORM = Fusion(
    "normalization",
    "Use torch.nn.LayerNorm and export at opset 17 or later, which has a LayerNormalization op; "
    "for torch.nn.RMSNorm, opset 23. Per channel, use torch.nn.InstanceNorm1d or 2d.",
    (("Sqrt", "Add ReduceMean Pow|Mul Sub? ReduceMean?", "Div|Reciprocal Mul? Mul? Add?"),),
)


def unfused_attention(workload: Workload) -> Iterator[Finding]:
    return _unfused(workload, ATTENTION, attention_blocks(workload.flow))


def unfused_gelu(workload: Workload) -> Iterator[Finding]:
    return _unfused(workload, GELU, GELU.matches(workload.flow))


def unfused_layer_norm(workload: Workload) -> Iterator[Finding]:
    return _unfused(workload, LAYER_NORM, LAYER_NORM.matches(workload.flow))


def attention_blocks(flow: Flow) -> list[set[str]]:
    """Each with the ops that split and join its heads, and without its products, which no fusion removes."""
    blocks = ATTENTION.matches(flow)
    for block in blocks:
        for op_type in ("Transpose", "Reshape"):
            block.update(*(flow.neighbours(op, op_type) for op in block))
    return [{op for op in block if not flow.types[op].endswith("MatMul")} for block in blocks]


def unfused_qdq(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        pairs = level.ops[level.ops["op_type"].isin([QUANTIZE, DEQUANTIZE])]
        if pairs["share"].sum() < LEAST_SHARE:
            continue
        pairs, between = _left_over(workload.flow, level, pairs)
        if pairs["share"].sum() >= LEAST_SHARE:
            around = f", around {counted(len(between), 'float op')} ({listed(between)})" if between else ""
            message = f"{counted(len(pairs), 'Q/DQ op')} were not fused{around}: {level.cost(pairs)}."
            signed = pairs["output_shapes"].str.startswith("int8[") & pairs["device"].eq("CPU")
            yield level.finding(pairs, message, _SIGNED if signed.any() else _NO_KERNEL)


def _left_over(flow: Flow, level: Level, pairs: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The Q/DQ ops that surround a float op, and the types of those float ops."""
    if not flow.vertices:
        counts = [pairs["op_type"].eq(op_type).sum() for op_type in (QUANTIZE, DEQUANTIZE)]
        return (pairs if min(counts) >= LEAST_PAIRS else pairs.head(0)), []
    found: set[str] = set()
    between = []
    for op, op_type in zip(level.ops["op"], level.ops["op_type"], strict=True):
        readers = {other for other in flow.after[op] if flow.types[other] == QUANTIZE}
        writers = {other for other in flow.before[op] if flow.types[other] == DEQUANTIZE}
        if readers and writers:
            found |= readers | writers
            between.append(op_type)
    return level.named(found), between


def _unfused(workload: Workload, fusion: Fusion, matches: list[set[str]]) -> Iterator[Finding]:
    """Only on the CPU: an NPU's compiler has fusions of its own, and may refuse the runtime's fused ops."""
    for level in workload.levels if matches else ():
        ops = level.named(set().union(*matches))
        ops = ops[ops["device"] == "CPU"]
        if ops["share"].sum() >= LEAST_SHARE:
            names = set(ops["op"])
            groups = counted(sum(not match.isdisjoint(names) for match in matches), fusion.noun)
            yield level.finding(ops, f"Unfused: {groups}, with {level.cost(ops)} in {described(ops)}.", fusion.advice)
