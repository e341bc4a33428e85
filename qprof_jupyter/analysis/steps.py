"""The top level of the graph that ran, as plain records for the analyses that walk it."""

from typing import NamedTuple

import pandas as pd


class Step(NamedTuple):
    op: str
    op_type: str
    inputs: list[str]
    outputs: list[str]


def steps_by_model(graph: pd.DataFrame) -> dict[str, list[Step]]:
    """A control op or a partition stands for what it holds. An op with no known tensors is left out."""
    top = graph[graph["inside"].isna() & graph["parent"].isna()]
    steps: dict[str, list[Step]] = {}
    for model, *fields in zip(*(top[column].tolist() for column in ("model", *Step._fields)), strict=True):
        step = Step(*fields)
        if step.inputs or step.outputs:
            steps.setdefault(model, []).append(step)
    return steps
