"""MACs of fused attention: the scores, the weighted sum of values, and the projections where the op has them."""

from math import prod

from qprof_jupyter.graph.cost.formulas import Operands


def attention(op: Operands) -> int:
    """Two domains have an op of this name."""
    return projecting_attention(op) if op.node.domain == "com.microsoft" else _standard_attention(op)


def _standard_attention(op: Operands) -> int:
    query, key, value = op.input(0), op.input(1), op.input(2)
    keys = key[-2] + _cached(op, 4)
    if len(query) == 4:
        return prod(query[:3]) * keys * (query[3] + value[3])
    value_width = value[2] // op.number("kv_num_heads") * op.number("q_num_heads")
    return prod(query[:2]) * keys * (query[2] + value_width)


def projecting_attention(op: Operands, past_at: int = 4) -> int:
    if op.flag("past_present_share_buffer"):
        raise LookupError("the cache's length is data")
    batch, tokens, _ = op.input_if_known(0) or op.output()
    weight = op.input(1)
    query_width, _, value_width = op.node.attributes.get("qkv_hidden_sizes") or [weight[1] // 3] * 3
    return batch * tokens * (prod(weight) + (tokens + _cached(op, past_at)) * int(query_width + value_width))


def multi_head_attention(op: Operands) -> int:
    if op.has(8):
        raise LookupError("the cache's length is data")
    query = op.input(0)
    if len(query) == 5:  # batch, tokens, heads, 3, head size
        keys, widths = query[1], 2 * query[2] * query[4]
    elif len(key := op.input(1)) == 5:  # batch, keys, heads, 2, head size
        keys, widths = key[1], 2 * query[2]
    else:
        value = op.input(2)
        keys, widths = key[-2], query[2] + (value[1] * value[3] if len(value) == 4 else value[2])
    return prod(query[:2]) * (keys + _cached(op, 6)) * widths


def group_query_attention(op: Operands) -> int:
    batch, tokens, width = op.input(0)
    if not op.has(1):  # the query holds the keys and values too
        heads = op.number("num_heads")
        width = width // (heads + 2 * op.number("kv_num_heads")) * heads
    keys = _cached(op, 3) + (op.input(1)[1] if op.has(1) else tokens)
    present = op.output_if_known(1)
    if present is not None and present[2] != keys:
        raise LookupError("the cache is a fixed buffer, and how much of it is filled is data")
    return batch * tokens * keys * 2 * width


def _cached(op: Operands, position: int) -> int:
    return op.input(position)[-2] if op.has(position) else 0
