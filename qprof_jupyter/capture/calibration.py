"""Estimate how much of each recorded duration is the runtime's profiler and not the op.

The profiler formats every input and output inside the span that it times, so its cost is a constant plus a price per
tensor. Two synthetic probes, run traced and untraced beside the model, give both. They mix many op types, because a
chain of one type keeps the instruction cache warmer than any real model does.

The same code also runs between spans. So the gaps in the model's own trace, against the gaps in the probes', say how
much slower the profiler ran there. Nothing here looks at the model's latency.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from qprof_jupyter.core.profile import Profile

SHAPE = (1, 2, 4)
WIDE_INPUTS = 12
SLOWDOWN_RANGE = (0.75, 1.5)  # outside it, gaps hold something besides the profiler


@dataclass(frozen=True)
class Cost:
    fixed_us: float
    per_tensor_us: float
    gap_us: float


@cache
def probes() -> list[bytes]:
    return [_probe(concat_inputs=1, repeats=1, blocks=6), _probe(WIDE_INPUTS, repeats=20, blocks=2)]


def fit(traces: Sequence[Profile], latencies_us: Sequence[float]) -> Cost:
    tensors, extra_us = [], []
    for trace, latency_us in zip(traces, latencies_us, strict=True):
        run_us = trace.events.groupby("run").duration_us.sum().median()
        tensors.append(float(_tensor_counts(trace.ops).mean()))
        extra_us.append((float(run_us) - latency_us) / len(trace.ops))
    per_tensor_us = max(0.0, (extra_us[1] - extra_us[0]) / (tensors[1] - tensors[0]))
    return Cost(max(0.0, extra_us[0] - per_tensor_us * tensors[0]), per_tensor_us, _quiet_gap_us(traces[0].events))


def with_overhead(trace: Profile, cost: Cost) -> Profile:
    events, ops = trace.events, trace.ops.drop_duplicates("op").set_index("op")
    gap_us = _quiet_gap_us(events)
    slowdown = float(np.clip(gap_us / cost.gap_us, *SLOWDOWN_RANGE)) if gap_us > 0 < cost.gap_us else 1.0
    per_op = (cost.fixed_us + cost.per_tensor_us * _tensor_counts(ops)) * slowdown
    per_op[ops.parent.notna()] = 0  # a device timed these
    overhead = per_op.reindex(events.op.cat.categories).to_numpy()[events.op.cat.codes]
    if ops.inside.notna().any():
        overhead = overhead + cost.gap_us * slowdown * _body_events(events, ops.inside.dropna())
    return replace(trace, events=events.assign(overhead_us=overhead))


def _tensor_counts(ops: pd.DataFrame) -> "pd.Series[float]":
    return (ops.input_shapes.fillna("") + ops.output_shapes.fillna("")).str.count(r"\[").astype(float)


def _quiet_gap_us(events: pd.DataFrame) -> float:
    """The time between consecutive ops, over the ops where it is shortest: there it is the profiler's alone."""
    flat = events[events.span_us == events.duration_us].sort_values(["thread", "start_us"])
    gaps = flat.start_us.shift(-1) - flat.start_us - flat.span_us
    gaps = gaps[(flat.run.shift(-1) == flat.run).fillna(False) & (gaps >= 0)]
    per_op = gaps.clip(upper=2 * gaps.median() + 1).groupby(flat.op).mean()  # means, as times are whole microseconds
    return float(per_op.quantile(0.25))


def _body_events(events: pd.DataFrame, inside: "pd.Series[str]") -> Any:
    """How many ops ran directly inside each event. A Loop's own time includes the gaps between them."""
    counts = np.zeros(len(events))
    owners = events.op.astype(str).map(inside)
    for owner, starts in events.start_us.groupby(owners):
        rows = np.flatnonzero(events.op == owner)
        begin = events.start_us.to_numpy()[rows]
        ordered = np.sort(starts)
        counts[rows] = np.searchsorted(ordered, begin + events.span_us.to_numpy()[rows]) - np.searchsorted(
            ordered, begin
        )
    return counts


def _probe(concat_inputs: int, repeats: int, blocks: int) -> bytes:
    """A chain of common ops on a tensor so small that they take next to no time."""
    constants = {
        "ones": np.ones(SHAPE[-1], np.float32),
        "matrix": np.eye(SHAPE[-1], dtype=np.float32),
        "nothing": np.zeros((0, *SHAPE[1:]), np.float32),
        "first": np.array([0]),
        "last": np.array([1]),
        "index": np.array(0),
        "scale": np.array(0.1, np.float32),
        "zero": np.array(0, np.uint8),
    }
    nodes: list[Any] = []

    def add(op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"/model/layer.{len(nodes)}/block/{op_type}"
        nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    x = "x"
    for _ in range(blocks):
        shape = add("Shape", x)
        x = add("Relu", add("MatMul", add("Add", x, "ones"), "matrix"))
        x = add("Gather", add("Unsqueeze", x, "first"), "index")
        for _ in range(repeats):
            x = add("Concat", x, *["nothing"] * (concat_inputs - 1), axis=0)
        x = add("Reshape", add("Softmax", add("Transpose", add("Mul", x, x))), shape)
        x = add("LayerNormalization", add("Slice", x, "first", "last", "first"), "ones", "ones")
        x = add("Sigmoid", add("DequantizeLinear", add("QuantizeLinear", x, "scale", "zero"), "scale", "zero"))
        x = add("Sub", x, add("ReduceMean", x))
        x = add("Expand", add("Where", add("Cast", x, to=TensorProto.BOOL), x, "ones"), shape)
    ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, SHAPE) for name in ("x", x)]
    used = {name for node in nodes for name in node.input}
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used]
    graph = helper.make_graph(nodes, "probe", ports[:1], ports[1:], weights)
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )
