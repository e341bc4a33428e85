"""Split a workload's ops into the sets whose figures may be shown side by side."""

from dataclasses import dataclass

import pandas as pd

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.shares import BASES, COSTS
from qprof_jupyter.core import units

UNKNOWN_TYPE = "unknown type"

_NAMES = {"time_us": "time", "cycles": "cycles", "path_cycles": "path cycles"}


@dataclass(frozen=True)
class Level:
    """The ops of one workload that have the same nesting level and share basis, costliest first."""

    nested: bool
    share_basis: str
    ops: pd.DataFrame
    op_types: pd.DataFrame
    modules: pd.DataFrame
    clock_mhz: float
    scope: str  # "per inference" or "in the whole capture"

    @property
    def cycles_column(self) -> str:
        """What a cycle distribution shows: time stands in where cycles would leave out some of the ops."""
        if self.share_basis == "path_cycles":
            return "path_cycles"
        without_cycles = self.ops["cycles"].isna() & self.ops["time_us"].notna()
        return "time_us" if without_cycles.any() else "cycles"

    @property
    def cost_column(self) -> str:
        """What the shares are of."""
        return "time_us" if self.share_basis == "time" and self.ops["time_us"].notna().any() else self.cycles_column

    @property
    def shares_are_of_cycles(self) -> bool:
        """Shares of time are also shares of cycles only where a clock ties the two together."""
        tied = (self.ops[BASES] == "derived").any(axis=1).all()
        return self.share_basis != "time" or bool(tied and self.cycles_column == "cycles")

    @property
    def place(self) -> str:
        if not self.nested:
            return ""
        parents = self.ops["parent"].unique()
        return f" inside {parents[0] if len(parents) == 1 else units.counted(len(parents), 'parent op')}"

    def name(self, column: str) -> str:
        return "work cycles" if column == "cycles" and self.share_basis == "work_cycles" else _NAMES[column]

    def basis(self, column: str) -> str:
        """How a figure was obtained, such as `derived at 2,400 MHz`."""
        known = self.ops.loc[self.ops[column].notna(), "time_basis" if column == "time_us" else "cycles_basis"]
        text = " and ".join(sorted(known.dropna().unique())) or "as recorded"
        return text.replace("derived", f"derived at {units.count(self.clock_mhz)} MHz")


def levels_of(results: Results, key: Key) -> list[Level]:
    model = rows_of(results.models, key).iloc[0]
    scope = "in the whole capture" if model["scope"] == "capture" else "per inference"
    op_types = rows_of(results.op_types, key).fillna({"op_type": UNKNOWN_TYPE})
    own_ops = rows_of(results.ops, key).fillna({"op_type": UNKNOWN_TYPE})
    modules = rows_of(results.modules, key)
    levels = []
    for (nested, basis), ops in own_ops.groupby(["nested", "share_basis"], sort=False):
        types = op_types[(op_types["nested"] == nested) & (op_types["share_basis"] == basis)]
        tree = modules[(modules["nested"] == nested) & (modules["share_basis"] == basis)]
        if ops[COSTS].notna().any(axis=None):
            levels.append(Level(bool(nested), str(basis), ops, types, tree, model["clock_mhz"], scope))
    return levels


def figure(column: str, value: float) -> str:
    return units.duration(value) if column == "time_us" else units.quantity(value)
