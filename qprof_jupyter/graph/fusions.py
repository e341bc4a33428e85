"""What runtimes turn nodes into. These tables are all that lineage knows about op types."""

import re
from functools import cache

from qprof_jupyter.graph.cost import has_macs

ACTIVATIONS = frozenset(
    "Relu Clip LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Elu Selu Softplus Softsign ThresholdedRelu".split()
)
NO_WORK = frozenset({"Identity", "Dropout", "Constant"})
CONTROL = frozenset({"If", "Loop", "Scan"})
# Change how values are stored, not what they are. A runtime adds and drops these freely.
CONVERSIONS = frozenset(
    "Transpose Reshape Squeeze Unsqueeze Flatten Cast QuantizeLinear DequantizeLinear Identity Convert "
    "ReorderInput ReorderOutput MemcpyFromHost MemcpyToHost".split()
)
VENDOR_CONVERSIONS = CONVERSIONS | {"TransData", "TransposeD", "Quantize", "Dequantize", "AscendQuant"}
# May vanish between two ops, into either or neither.
TRANSPARENT = CONVERSIONS | NO_WORK | {"Pad", "DynamicQuantizeLinear"}

_MATMUL = "MatMul Gemm"
_NORMALIZATION = "LayerNormalization SimplifiedLayerNormalization RMSNormalization Sqrt"
_GELU = "Gelu Erf Tanh"
# The node at the heart of a fused op, where the op's type does not spell it.
_CORES = {
    "Gemm": _MATMUL,
    "QGemm": _MATMUL,
    "FusedGemm": _MATMUL,
    "FullyConnected": _MATMUL,
    "MatMulNBits": _MATMUL,
    "MatMulIntegerToFloat": "MatMulInteger MatMul Gemm",
    "DynamicQuantizeMatMul": "MatMulInteger MatMulIntegerToFloat MatMul",
    "Gelu": _GELU,
    "BiasGelu": _GELU,
    "FastGelu": _GELU,
    "QuickGelu": "Sigmoid",
    "BiasSoftmax": "Softmax",
    "Attention": "Softmax",
    "MultiHeadAttention": "Softmax",
    "GroupQueryAttention": "Softmax",
    "LayerNormalization": _NORMALIZATION,
    "SimplifiedLayerNormalization": _NORMALIZATION,
    "SkipLayerNormalization": _NORMALIZATION,
    "SkipSimplifiedLayerNormalization": _NORMALIZATION,
    "EmbedLayerNormalization": _NORMALIZATION,
    "Conv": "Conv BatchNormalization",  # in the blocked layout, a lone batch normalisation runs as a depthwise Conv
    "Upsample": "Resize Upsample",
    "Split": "Split Gather Slice",
}

# What a fused op may have swallowed after its core, in order. Each step is optional.
_BIAS = frozenset({"Add"})
_SCALE = frozenset({"Mul", "Div"})
_QUANTIZE = (frozenset({"Relu", "Clip"}), frozenset({"QuantizeLinear"}))
_RESCALE = (frozenset({"Cast"}), _SCALE, _BIAS)
_FOLLOWERS = {
    "Conv": (_BIAS, ACTIVATIONS),
    "FusedConv": (frozenset({"BatchNormalization"}), _BIAS, ACTIVATIONS),
    "Gemm": (_BIAS,),
    "FusedGemm": (_BIAS, ACTIVATIONS),
    "FusedMatMul": (_SCALE,),
    "MatMulNBits": (_BIAS,),
    "MatMulIntegerToFloat": _RESCALE,
    "DynamicQuantizeMatMul": _RESCALE,
    "QGemm": (_BIAS, *_QUANTIZE),
}


@cache
def cores(op_type: str) -> frozenset[str]:
    """The types of node that an op of this type can stand for."""
    plain = re.sub("^(QLinear|Nhwc|Fused)+", "", op_type)
    return frozenset({op_type, plain, *_CORES.get(op_type, "").split()})


def followers(op_type: str) -> tuple[frozenset[str], ...]:
    return _QUANTIZE if op_type.startswith("QLinear") else _FOLLOWERS.get(op_type, ())


@cache
def spans_arithmetic(op_type: str) -> bool:
    """Whether the op replaces a whole pattern of arithmetic, on both sides of its core."""
    return op_type.endswith("Attention") or (op_type in _CORES and not has_macs(op_type) and op_type != "Upsample")


@cache
def absorbs_before(op_type: str) -> frozenset[str]:
    """What any other op may have swallowed ahead of its core."""
    if not has_macs(op_type):
        return frozenset({"DequantizeLinear", "Pad"})
    scaled = _SCALE if op_type == "FusedMatMul" else frozenset()
    transposed = {"Transpose"} if "MatMul" in op_type or "Gemm" in op_type else set()
    return frozenset({"DequantizeLinear", "DynamicQuantizeLinear", "Pad", "Cast"} | scaled | transposed)
