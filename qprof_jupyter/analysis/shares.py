"""Rank ops and roll them up, never across a model, workload, basis or nesting level."""

import pandas as pd

from qprof_jupyter.analysis.arguments import whole_number
from qprof_jupyter.analysis.keys import KEYS

GROUP = [*KEYS, "share_basis", "nested"]
COSTS = ["time_us", "path_cycles", "cycles"]  # in order of preference for ranking
BASES = ["time_basis", "cycles_basis"]
_ADDITIVE = ["executions", "time_us", "cycles", "path_cycles", "share", "macs", "bytes"]


def with_shares(ops: pd.DataFrame) -> pd.DataFrame:
    basis = ops["share_basis"].fillna(_natural_basis(ops))
    time = ops["time_us"].mask(ops["time_us"].isna() & (ops["time_basis"] == "derived"), ops["cycles"])
    cost = time.mask(basis == "path_cycles", ops["path_cycles"]).mask(basis == "work_cycles", ops["cycles"])
    ops = ops.assign(share_basis=basis, nested=ops["parent"].notna(), share=cost)
    return ops.assign(share=cost / ops.groupby(GROUP, dropna=False)["share"].transform("sum"))


def ranked(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Order rows as in `models`, top level first, then costliest first, and add `cumulative_share`."""
    positions = models[KEYS].assign(_position=range(len(models)))
    table = table.merge(positions, how="left", on=KEYS)
    table = table.sort_values(["_position", "nested", *COSTS], ascending=[True, True, False, False, False])
    table = table.drop(columns="_position").reset_index(drop=True)
    return table.assign(cumulative_share=table.groupby(GROUP, dropna=False)["share"].cumsum())


def costliest(ops: pd.DataFrame, count: int) -> pd.DataFrame:
    """The first `count` ranked ops of each workload, and as many again for each other level or basis in it."""
    count = whole_number("The number of ops", count, least=1)
    return ops.groupby(GROUP, dropna=False).head(count).reset_index(drop=True)


def roll_up(ops: pd.DataFrame, by: str, models: pd.DataFrame) -> pd.DataFrame:
    """Sum ops that have the same value in column `by`."""
    groups = ops.groupby([*KEYS, by, "share_basis", "nested"], dropna=False, sort=False)
    totals = groups[_ADDITIVE].sum(min_count=1)
    totals.insert(0, "ops", groups.size())
    # The bases sort as derived, emulated, measured: a sum is called measured only if all of its parts are.
    totals[BASES] = groups[BASES].min()
    return ranked(totals.reset_index(), models)


def _natural_basis(ops: pd.DataFrame) -> "pd.Series[str]":
    basis = pd.Series(index=ops.index, dtype="str")
    for name, column in (("work_cycles", "cycles"), ("path_cycles", "path_cycles"), ("time", "time_us")):
        basis = basis.mask(ops[column].notna(), name)
    return basis
