"""Rank ops and roll them up, never across a model, workload, basis or nesting level."""

from collections.abc import Sequence

import pandas as pd

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.core.arguments import whole_number

GROUP = [*KEYS, "share_basis", "nested"]
COSTS = ["time_us", "path_cycles", "cycles"]  # in order of preference for ranking
BASES = ["time_basis", "cycles_basis"]
_LEAST_TRUSTED_FIRST = pd.CategoricalDtype(["emulated", "derived", "measured"], ordered=True)
_ADDITIVE = ["executions", "time_us", "cycles", "path_cycles", "share", "macs", "bytes"]
ROLLED_UP = [*GROUP, *BASES, *_ADDITIVE]  # what `roll_up` reads


def with_shares(ops: pd.DataFrame) -> pd.DataFrame:
    basis = ops["share_basis"].fillna(_natural_basis(ops))
    ops = ops.assign(share_basis=basis, nested=ops["parent"].notna())
    groups = ops.groupby(GROUP, dropna=False)
    # With no clock, cycles stand in for derived time, but only where they would not be added to microseconds.
    awaits_clock = (ops["time_basis"] == "derived") & (groups["time_us"].transform("count") == 0)
    cost = ops["time_us"].mask(awaits_clock | (basis == "work_cycles"), ops["cycles"])
    cost = cost.mask(basis == "path_cycles", ops["path_cycles"])
    # A trimmed file lists only some ops, and says what their costs are a share of, if it knows.
    whole = ops["share_of"] if "share_of" in ops else cost.groupby(groups.ngroup()).transform("sum")
    return ops.assign(share=cost / whole)


def ranked(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Order rows as in `models`, top level first, then costliest first, and add `cumulative_share`."""
    positions = models[KEYS].assign(_position=range(len(models)))
    table = table.merge(positions, how="left", on=KEYS)
    table = table.sort_values(
        ["_position", "nested", *COSTS, "macs"], ascending=[True, True, False, False, False, False]
    )
    table = table.drop(columns="_position").reset_index(drop=True)
    return table.assign(cumulative_share=table.groupby(GROUP, dropna=False)["share"].cumsum())


def costliest(ops: pd.DataFrame, count: int) -> pd.DataFrame:
    """The first `count` ranked ops of each workload, and as many again for each other level or basis in it."""
    count = whole_number("The number of ops", count, least=1)
    return ops.groupby(GROUP, dropna=False).head(count).reset_index(drop=True)


def roll_up(ops: pd.DataFrame, by: str, models: pd.DataFrame, also: Sequence[str] = ()) -> pd.DataFrame:
    """Sum ops that have the same value in column `by`. A sum has the basis of its least trusted part."""
    ops = ops.astype(dict.fromkeys(BASES, _LEAST_TRUSTED_FIRST))
    groups = ops.groupby([*KEYS, by, "share_basis", "nested"], dropna=False, sort=False)
    totals = groups[[*_ADDITIVE, *also]].sum(min_count=1)
    totals.insert(0, "ops", groups.size())
    totals[BASES] = groups[BASES].min().astype("str")
    return ranked(totals.reset_index(), models)


def _natural_basis(ops: pd.DataFrame) -> "pd.Series[str]":
    basis = pd.Series(index=ops.index, dtype="str")
    for name, column in (("work_cycles", "cycles"), ("path_cycles", "path_cycles"), ("time", "time_us")):
        basis = basis.mask(ops[column].notna(), name)
    return basis
