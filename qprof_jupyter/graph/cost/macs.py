"""Which ops multiply and accumulate, how often, and in what precision."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from onnx import defs

from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.graph.cost import attention, formulas
from qprof_jupyter.graph.structure import Node

_FAMILIES: dict[str, Callable[[formulas.Operands], int]] = {
    "Conv ConvInteger DeformConv FusedConv NhwcConv NhwcFusedConv": formulas.conv,
    "QLinearConv": partial(formulas.conv, weight_at=3),
    "ConvTranspose ConvTransposeWithDynamicPads": formulas.conv_transpose,
    "QLinearConvTranspose": partial(formulas.conv_transpose, weight_at=3),
    "MatMul FusedMatMul FusedMatMulActivation TransposeMatMul Gemm FusedGemm GemmFastGelu GemmFloat8": formulas.matmul,
    "MatMulInteger MatMulInteger16 MatMulIntegerToFloat DynamicQuantizeMatMul": formulas.matmul,
    "QLinearMatMul QGemm": partial(formulas.matmul, right_at=3),
    "MatMulNBits MatMulBnb4": formulas.packed_matmul,
    "Einsum": formulas.einsum,
    "RNN GRU LSTM DynamicQuantizeLSTM": formulas.recurrent,
    "Attention": attention.attention,
    "QAttention": partial(attention.projecting_attention, past_at=8),
    "MultiHeadAttention": attention.multi_head_attention,
    "GroupQueryAttention": attention.group_query_attention,
    "LinearClassifier": formulas.linear_classifier,
    "LinearRegressor": formulas.linear_regressor,
}
_FORMULAS = {op_type: formula for op_types, formula in _FAMILIES.items() for op_type in op_types.split()}

_DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc", "com.ms.internal.nhwc"}
# These have a standard schema and do multiply matrices, so having no formula does not make them free.
_UNCOUNTED = {"LinearAttention", "CausalConvWithState", "GroupedMatMul", "SVMClassifier", "SVMRegressor"}
# Their work is comparing and branching, which neither MACs nor a roofline describe.
_TREES = {"TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor"}
_RUNTIME_OPS_WITHOUT_MACS = """
    BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu ComplexMul ComplexMulConj CropAndResize
    EmbedLayerNormalization ExpandDims FastGelu GatherBlockQuantized GemmaRotaryEmbedding GroupNorm Irfft
    MaxpoolWithMask MemcpyFromHost MemcpyToHost MulInteger NhwcMaxPool QEmbedLayerNormalization QLinearAdd
    QLinearAveragePool QLinearConcat QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearReduceMean
    QLinearSigmoid QLinearSoftmax QLinearWhere QuickGelu ReduceSumInteger RelativePositionBias RemovePadding
    ReorderInput ReorderOutput RestorePadding Rfft SimplifiedLayerNormalization SkipGroupNorm SkipLayerNormalization
    SkipSimplifiedLayerNormalization TorchEmbedding UnfoldTensor Affine Crop DynamicSlice ImageScaler
    ParametricSoftplus Scale ScaledTanh
""".split()

_QUANTIZE_THEIR_INPUT = {"DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}
_INT8_ACCURACY_LEVEL = 4  # of MatMulNBits
_PRECISIONS = {"float": "float32", "float16": "float16", "double": "float64", "int8": "int8", "uint8": "int8"}


def has_macs(op_type: str) -> bool:
    return op_type in _FORMULAS


def node_macs(node: Node, shapes: Mapping[str, Shape]) -> int | None:
    """For one execution. None where the op, or a shape that it needs, is unknown."""
    if node.domain not in _DOMAINS:
        return None
    formula = _FORMULAS.get(node.op_type)
    if formula is None:
        return 0 if node.op_type in _ops_without_macs() else None
    try:
        return formula(formulas.Operands(node, shapes))
    except (LookupError, ValueError, TypeError, ZeroDivisionError):  # missing, or not what the op's schema allows
        return None


def precision(op_type: str, input_dtypes: Sequence[str], attributes: Mapping[str, Any]) -> str | None:
    """The type of the numbers that an executed op multiplies."""
    if op_type in _QUANTIZE_THEIR_INPUT:
        return "int8"
    if op_type == "MatMulNBits" and attributes.get("accuracy_level") == _INT8_ACCURACY_LEVEL:
        return "int8"
    return _PRECISIONS.get(input_dtypes[0]) if input_dtypes else None


@cache
def _ops_without_macs() -> frozenset[str]:
    standard = {schema.name for schema in defs.get_all_schemas() if schema.domain in _DOMAINS}
    return frozenset(standard - _UNCOUNTED - _TREES).union(_RUNTIME_OPS_WITHOUT_MACS)
