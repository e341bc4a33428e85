"""Sort every vendor's op types into a few families, for colours and advice."""

import re
from functools import cache

OTHER = "Other"
# Tried in order, without regard to case.
_FAMILIES = {
    "Quantization": r"^(dynamic)?(de)?quantize(linear)?$|^convert$|^ascend(de)?quant",
    "Convolution": r"conv(?!ert)",
    "Attention": r"attention|softmax",
    "Matrix": r"matmul|gemm|einsum|fully_?connected|^linear",
    "Recurrent": r"lstm|^gru|^rnn",
    "Normalization": r"norm|^lrn$",
    "Activation": r"elu|sigmoid|tanh|swish|silu|mish|softplus|^clip$|neuron|^erf$",
    "Pooling": r"pool",
    "Reduction": r"reduce|^arg(max|min)|topk|cumsum",
    "Data movement": r"transpose|reorder|memcpy|transdata|concat|split|slice|gather|scatter|^pad|tile|resize|upsample|"
    r"cast|expand|upload|download|^(in|out)put$|space",
    "Shape": r"^(re)?shape$|squeeze|flatten|^size$|^identity$|^constant|^range$|^nonzero$",
    "Element-wise": r"^(qlinear)?(add|sub|mul|(real)?div|pow|sqrt|exp|log|neg|abs|sin|cos|atan|min|max|sum|mean|"
    r"mod|where|equal|less|greater|and|or|not|floor|ceil|round|reciprocal|sign)|el(emen)?t_?wise",
    "Control flow": r"^(if|loop|scan)$",
}
_PATTERNS = {family: re.compile(pattern, re.IGNORECASE) for family, pattern in _FAMILIES.items()}


@cache
def family_of(op_type: str) -> str:
    return next((family for family, pattern in _PATTERNS.items() if pattern.search(op_type)), OTHER)
