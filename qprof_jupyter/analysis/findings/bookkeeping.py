"""Rules on time that does none of the model's arithmetic."""

import re
from collections.abc import Iterator

from qprof_jupyter.analysis.findings.finding import LEAST_SHARE, Finding, listed
from qprof_jupyter.analysis.findings.flow import Flow, Vertex
from qprof_jupyter.analysis.findings.fusions import attention_blocks
from qprof_jupyter.analysis.findings.workload import Workload, described
from qprof_jupyter.core.units import counted

LEAST_COPY_SHARE = 0.10  # a healthy model spends a few per cent on its way into and out of a fast layout
TINY_US = 5.0  # a few times what it costs to start an op
LEAST_TINY_OPS = 100
LEAST_TINY_SHARE = 0.30

# By op type, without regard to case.
_COPIES = {
    "upload|download": "These move tensors to and from the NPU. Remove the fallbacks around them, and shrink the "
    "model's inputs and outputs.",
    "memcpy": "Keep tensors on the device with session.io_binding(), and replace the CPU ops between.",
    "transdata": "Keep neighbouring ops in one format: avoid reshapes and transposes between convolutions or products.",
    "reorder(in|out)put": "The runtime leaves its blocked layout for each op that lacks it. Between convolutions, keep "
    "to pooling, Add and common activations, with channels a multiple of 16.",
    "^cast$|^convert$": "Keep to one data type. On a CPU without float16 kernels, use the float32 model.",
    "transpose|permute": "Keep one layout through the model: remove permute() calls that undo each other, and "
    "transpose inputs and weights before you export.",
}
_INSERTED_TRANSPOSES = (
    "The runtime changes layout around ops that lack a channels-last kernel. Replace or quantize the ops between "
    "these transposes; for those at the model's edges, export with channels-last inputs and outputs."
)
_IS_COPY = re.compile("|".join(_COPIES), re.IGNORECASE)
_NOT_COPY = re.compile("conv(?!ert)|matmul", re.IGNORECASE)  # ConvTranspose computes

_DATA_DEPENDENT = {"NonZero", "NonMaxSuppression", "Unique", "Compress", "If", "Loop", "Scan"}
# The first of the inputs whose values decide the output's shape.
_SIZED_FROM = {
    **dict.fromkeys(["Range", "ConstantOfShape"], 0),
    **dict.fromkeys(["Reshape", "Expand", "Tile", "Slice", "Pad", "Resize", "TopK", "Split", "OneHot"], 1),
}


def copies(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        types = [name for name in level.ops["op_type"].unique() if _IS_COPY.search(name) and not _NOT_COPY.search(name)]
        ops = level.ops[level.ops["op_type"].isin(types)]
        if ops["share"].sum() < LEAST_COPY_SHARE:
            continue
        in_attention = ops["op"].isin(set().union(*attention_blocks(workload.flow))) & ops["device"].eq("CPU")
        ops = ops[~in_attention & ~ops["op"].isin(_reorders_at_edges(workload.flow))]  # attention has its own rule
        if ops["share"].sum() < LEAST_COPY_SHARE:
            continue
        op_type, inserted = ops.groupby(["op_type", "inserted"])["share"].sum().sort_values().index[-1]
        advice = next(advice for pattern, advice in _COPIES.items() if re.search(pattern, op_type, re.IGNORECASE))
        if inserted and "transpose" in op_type.lower():
            advice = _INSERTED_TRANSPOSES
        added = f" The runtime inserted {ops['inserted'].sum():,} of them." if ops["inserted"].any() else ""
        message = f"Copies and changes of layout or type take {level.cost(ops)}, in {described(ops)}.{added}"
        yield level.finding(ops, message, advice)


def shape_arithmetic(workload: Workload) -> Iterator[Finding]:
    if "Shape" not in workload.flow.types.values():
        return
    tensors = workload.tensors
    constants = set(tensors.loc[tensors["role"] == "constant", "tensor"].tolist())
    foldable = _foldable(workload.flow.vertices, constants)
    for level in workload.levels:
        ops = level.named(foldable)
        if ops["share"].sum() >= LEAST_SHARE:
            free = [name for names in tensors["free"].dropna() for name in names.split("×")]
            advice = "Export with fixed input sizes, and the runtime computes these once, when it loads the model."
            if free:
                advice = (
                    f"If the size never changes, fix {listed(free)}: export with fixed sizes, or call "
                    f'options.add_free_dimension_override_by_name("{free[0]}", size) for each.'
                )
            yield level.finding(ops, f"{described(ops)} depend only on shapes: {level.cost(ops)}.", advice)


def tiny_ops(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        ops = level.ops[level.ops["time_us"] < TINY_US * level.ops["executions"]]
        # A capture's executions are totals over an unknown number of inferences.
        number = len(ops) if workload.model["scope"] == "capture" else ops["executions"].sum()
        if number >= LEAST_TINY_OPS and ops["share"].sum() >= LEAST_TINY_SHARE:
            message = f"{counted(number, 'op')} take under {TINY_US:g} µs each, and together {level.cost(ops)}."
            advice = (
                "Starting an op costs about as much as these compute. Put several inputs in one batch, and rewrite "
                "loops over heads, steps or channels as one tensor operation before you export."
            )
            yield level.finding(ops, message, advice)


def _reorders_at_edges(flow: Flow) -> set[str]:
    """The price of using the blocked layout at all."""
    reorders = (op for op, op_type in flow.types.items() if op_type.startswith("Reorder"))
    return {op for op in reorders if not (flow.before[op] and flow.after[op])}


def _foldable(vertices: list[Vertex], constants: set[str]) -> set[str]:
    """The ops whose results follow from the inputs' shapes alone."""
    known = {"", *constants}
    sized_by_data: set[str] = set()
    ops = set()
    for op, op_type, inputs, outputs in vertices:
        sizes = inputs[_SIZED_FROM.get(op_type, len(inputs)) :]
        if op_type in _DATA_DEPENDENT or not sized_by_data.isdisjoint(inputs) or not known.issuperset(sizes):
            sized_by_data.update(filter(None, outputs))
        elif op_type in ("Shape", "Size") or (known.issuperset(inputs) and _folds(op_type)):
            known.update(outputs)
            ops.add(op)
    return ops


def _folds(op_type: str) -> bool:
    """The runtime keeps quantized weights as they are, and cannot know a random number."""
    return op_type != "DequantizeLinear" and not op_type.startswith("Random")
