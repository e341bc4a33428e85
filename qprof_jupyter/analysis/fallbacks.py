"""What to do about each node that stayed on the CPU, and how much it splits the graph."""

import re
from collections import defaultdict

import pandas as pd

from qprof_jupyter.core.components import components

_QUANTIZING = ("DynamicQuantizeLinear", "MatMulInteger", "ConvInteger")
# Tried in order on the op's type followed by the compiler's reason.
_ADVICE = {
    r"AI.CPU": "Use a type or a form of this {op_type} that the AI Cores support; 64-bit types often force this.",
    r"cannot get shape|dynamic shape": "Fix {dimensions}: pass shapes=, or export with fixed sizes.",
    f"^({'|'.join(_QUANTIZING)}) ": "Quantize statically (QDQ). NPUs do not run dynamic quantization.",
    r"^(If|Loop|Scan) ": "Move the control flow out of the model, or unroll it when you export.",
    r"of type .* not supported|unsupported op": "Replace this {op_type} with ops that the NPU supports.",
    r"int64|double|data ?type|dtype|precision": "Give this {op_type} a type that the NPU supports: FP16 or QDQ.",
    r"rank|dimension": "Reshape its tensors to fewer dimensions.",
    r"constant|initializer|dynamic": "Make its shape, index or weight input a constant.",
}
_OTHERWISE = {
    "refused": "Check this {op_type}'s types and attributes against the NPU's list of supported ops.",
    "sent back": "It could run on the NPU, but not alone or between CPU nodes. Fix the fallbacks around it.",
}
_AT_EDGE = "Nothing: the CPU converts the model's inputs and outputs."
_UNEXPLAINED = "The provider gives no reason. Check its list of supported ops, types and shapes."


def with_advice(fallbacks: pd.DataFrame, nodes: pd.DataFrame, tensors: pd.DataFrame) -> pd.DataFrame:
    """Adds `advice`, `macs`, and `splits`: the partitions saved by moving its stretch of CPU nodes."""
    parts = [fallbacks.head(0).assign(advice=pd.Series(dtype="str"), macs=nodes["macs"].head(0), splits=0)]
    for model, own in fallbacks.groupby("model", sort=False):
        own_nodes = nodes[nodes["model"] == model].set_index("node")
        dimensions = _free_dimensions(tensors[tensors["model"] == model])
        rows = own[["op_type", "reason", "stage"]].fillna("").itertuples(index=False)
        islands = _islands(own_nodes).reindex(own["node"]).set_axis(own.index)
        own = own.assign(
            advice=[_advise(kind, reason, stage, dimensions) for kind, reason, stage in rows],
            macs=own["node"].map(own_nodes["macs"]),
        )
        if "at_edge" in own:
            own = own.assign(advice=own["advice"].mask(own["at_edge"].fillna(False), _AT_EDGE))
        own = own.assign(
            splits=islands["splits"].fillna(0).astype(int), _size=islands["size"], _sent=own["stage"] == "sent back"
        )
        ordered = own.sort_values(
            ["splits", "_size", "_sent", "macs"], ascending=[False, True, True, False], kind="stable"
        )
        parts.append(ordered.drop(columns=["_size", "_sent"]))
    return pd.concat(parts[1:] or parts, ignore_index=True)


def _advise(op_type: str, reason: str, stage: str, dimensions: str) -> str:
    matching = (
        advice for pattern, advice in _ADVICE.items() if re.search(pattern, f"{op_type} {reason}", re.IGNORECASE)
    )
    return next(matching, _OTHERWISE.get(stage, _UNEXPLAINED)).format(op_type=op_type or "op", dimensions=dimensions)


def _free_dimensions(tensors: pd.DataFrame) -> str:
    declared = tensors.loc[tensors["role"] == "input", "free"]
    names = list(dict.fromkeys(name for text in declared.dropna() for name in text.split("×")))
    return f"the free {'dimension' if len(names) == 1 else 'dimensions'} {', '.join(names)}" if names else "the shapes"


def _islands(nodes: pd.DataFrame) -> pd.DataFrame:
    """For each CPU node, its connected stretch of CPU nodes: how large, and how many partitions it keeps apart."""
    on_cpu = {node: number for number, node in enumerate(nodes.index[nodes["device"] == "CPU"].unique())}
    places = nodes["partition"].fillna(nodes["device"]).dropna().to_dict()
    writer: dict[str, str] = {}
    links: list[tuple[int, int]] = []
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    for node, inputs, outputs in zip(nodes.index, nodes["inputs"], nodes["outputs"], strict=True):
        sources = [writer[tensor] for tensor in inputs if tensor in writer]
        for source in sources if node in places else ():
            if source in on_cpu and node in on_cpu:
                links.append((on_cpu[source], on_cpu[node]))
            elif source in on_cpu:
                after[source].add(places[node])
            elif node in on_cpu:
                before[node].add(places[source])
        for origin in [node] if node in places else sources[:1]:  # a dropped node passes its input on
            writer.update(dict.fromkeys(filter(None, outputs), origin))
    islands: dict[int, list[str]] = defaultdict(list)
    for node, number in zip(on_cpu, components(len(on_cpu), links), strict=True):
        islands[number].append(node)
    rows: list[tuple[str, int, int]] = []
    for island in islands.values():
        feeding, fed = (set().union(*(side[member] for member in island)) for side in (before, after))
        splits = len(feeding | fed) - 1 if feeding and fed else 0
        rows += [(member, splits, len(island)) for member in island]
    return pd.DataFrame(rows, columns=["node", "splits", "size"]).set_index("node")
