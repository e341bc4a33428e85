"""Sort a trace's runs into workloads. It does not record the model's inputs, so its first ops' inputs stand in."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.core.workloads import Signature, find_workloads
from qprof_jupyter.readers.onnxruntime.decoding import Trace, decode_shapes
from qprof_jupyter.readers.onnxruntime.timeline import NONE, Timeline

OPENING_OPS = 32
OPENING_RUNS = 64  # enough to see a cache grow

# Runs that would distort the figures of any workload that they were put in.
INCOMPLETE = "incomplete"
WITHOUT_OPS = "no ops recorded"

# After one of these, shapes follow the data rather than the model's input shapes.
_DATA_DEPENDENT = frozenset({"Compress", "If", "Loop", "NonMaxSuppression", "NonZero", "Unique"})


class Regimes(NamedTuple):
    of_run: list[str]
    shapes: dict[str, str]  # by workload, where there is something to tell


def find_regimes(trace: Trace, timeline: Timeline) -> Regimes:
    events = timeline.events
    outer = events.loc[(events["depth"] == 0) & (events["run"] != NONE), ["run", "subject", "tensors"]]
    if outer.empty:
        return Regimes([DEFAULT_WORKLOAD] * len(timeline.runs), {})
    names = dict.fromkeys(_incomplete_runs(trace, outer), INCOMPLETE)
    signatures = _signatures(trace, outer[~outer["run"].isin(names)] if names else outer)
    in_order = list(signatures.values())
    workloads = find_workloads(Counter(in_order), in_order[:OPENING_RUNS]) if in_order else []
    by_signature = {signature: workload.name for workload in workloads for signature in workload.signatures}
    names |= {run: by_signature[signature] for run, signature in signatures.items()}
    return Regimes(
        [names.get(run, WITHOUT_OPS) for run in range(len(timeline.runs))],
        {workload.name: workload.shapes for workload in workloads if workload.shapes},
    )


def _incomplete_runs(trace: Trace, outer: pd.DataFrame) -> set[int]:
    """There is no error flag. A failed run has fewer ops than most, or one that lacks its usual outputs."""
    op_counts = outer["run"].value_counts()
    short = op_counts.index[op_counts < op_counts.quantile(0.5, interpolation="higher")]
    no_outputs = np.array([tensors.outputs == b"[]" for tensors in trace.tensors])[outer["tensors"]]
    threw = no_outputs & outer["subject"].isin(outer["subject"][~no_outputs].unique())
    return {*short, *outer["run"][threw]}


def _signatures(trace: Trace, outer: pd.DataFrame) -> dict[int, Signature]:
    """By run, the opening ops' input shapes that are not the same in every run; so weights drop out."""
    opening = _opening_subjects(trace, outer)
    seen = outer[outer["subject"].isin(opening)].drop_duplicates(["run", "subject"])
    grid = seen.pivot(index="run", columns="subject", values="tensors").reindex(columns=opening)
    rows = list(map(tuple, grid.fillna(NONE).to_numpy(int).tolist()))

    @cache
    def inputs_of(position: int, tensors: int) -> list[tuple[str, Shape]]:
        name = trace.subjects[opening[position]].op
        found = [] if tensors == NONE else decode_shapes(trace.tensors[tensors].inputs) or []
        return [(f"{name}:{index}", tuple(max(dim, 0) for dim in shape)) for index, (_, shape) in enumerate(found)]

    inputs = {row: [item for cell in enumerate(row) for item in inputs_of(*cell)] for row in dict.fromkeys(rows)}
    uses = Counter(item for items in inputs.values() for item in set(items))
    varying = {row: tuple(item for item in items if uses[item] < len(inputs)) for row, items in inputs.items()}
    return {run: varying[row] for run, row in zip(grid.index, rows, strict=True)}


def _opening_subjects(trace: Trace, outer: pd.DataFrame) -> list[int]:
    """The same ops for every run, because in parallel mode their order changes from run to run."""
    opening = []
    for number in outer["subject"].unique()[:OPENING_OPS].tolist():
        opening.append(number)
        if trace.subjects[number].op_name in _DATA_DEPENDENT:
            break
    return opening
