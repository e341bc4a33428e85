"""The dominant path: the chain of dependent ops that takes longest."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.analysis.steps import Step

LEAST_PLACED = 0.99  # of the op time; ops that the graph lacks would make the path look short


def with_critical(ops: pd.DataFrame, steps: Mapping[str, list[Step]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`ops` with the column `critical`, and each workload's path in order."""
    critical = pd.Series(index=ops.index, dtype="boolean")
    rows = []
    timed = ops.loc[~ops["nested"] & ops["model"].isin(steps), [*KEYS, "op", "inside", "time_us"]]
    for (model, workload), own in timed.groupby(KEYS, sort=False):
        holders = _outermost(own)
        weights: dict[str, float] = defaultdict(float)
        for holder, time_us in zip(holders, own["time_us"].tolist(), strict=True):
            weights[holder] += time_us
        own_steps = [step for step in steps[str(model)] if step.op in weights]
        # An op with no time makes both sums NaN, which fails this test too.
        if sum(weights[step.op] for step in own_steps) >= LEAST_PLACED * sum(weights.values()) > 0:
            path = longest_chain(steps[str(model)], weights)
            on_path = {step.op for step in path}
            critical[own.index] = [holder in on_path for holder in holders]
            rows += [(model, workload, step.op, step.op_type, weights[step.op]) for step in path]
    types = dict.fromkeys([*KEYS, "op", "op_type"], "str") | {"time_us": "float64"}
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    return ops.assign(critical=critical), table.assign(cumulative_us=table.groupby(KEYS)["time_us"].cumsum())


def longest_chain(steps: list[Step], weights: Mapping[str, float]) -> list[Step]:
    """`steps` are in an order in which they could run."""
    producer: dict[str, int] = {}
    finish: list[float] = []
    previous: list[int | None] = []
    for position, step in enumerate(steps):
        needed = (producer[tensor] for tensor in step.inputs if tensor in producer)
        latest = max(needed, key=finish.__getitem__, default=None)
        previous.append(latest)
        finish.append(weights.get(step.op, 0) + (0 if latest is None else finish[latest]))
        producer.update((tensor, position) for tensor in step.outputs if tensor)
    chain = []
    last = max(reversed(range(len(steps))), key=finish.__getitem__, default=None)
    while last is not None:
        chain.append(steps[last])
        last = previous[last]
    return chain[::-1]


def _outermost(ops: pd.DataFrame) -> list[str]:
    """For each op, the top-level control op that holds it, or else itself."""
    held = ops.dropna(subset="inside")
    holder_of = dict(zip(held["op"], held["inside"], strict=True))
    outermost = []
    for op in ops["op"].tolist():
        seen = set()
        while op in holder_of and op not in seen:
            seen.add(op)
            op = holder_of[op]
        outermost.append(op)
    return outermost
