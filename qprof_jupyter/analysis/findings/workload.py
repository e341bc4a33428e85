"""The tables that rules read, cut down to one workload."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.findings.finding import Finding, listed
from qprof_jupyter.analysis.findings.flow import Flow
from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.core.emulated import EMULATED
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.units import counted, percent

_WHOLES = {"time": "op time", "path_cycles": "dominant path", "work_cycles": "op cycles"}
_NUMBERS = [
    *"share executions time_us cycles macs efficiency min_us".split(),
    *"wait_cycles overlap_cycles dram_bytes vtcm_bytes bound_ratio".split(),
]
_TEXTS = ["op", "op_type", "device", "bound", "output_shapes"]


@dataclass(frozen=True)
class Level:
    """Really measured ops whose shares are of one whole, costliest first. A column that the source lacks is missing."""

    ops: pd.DataFrame
    basis: str
    nested: bool

    def of_whole(self, share: float) -> str:
        return f"{percent(share)} of the {'accelerator ' * self.nested}{_WHOLES.get(self.basis, self.basis)}"

    def cost(self, ops: pd.DataFrame) -> str:
        return self.of_whole(ops["share"].sum())

    def finding(self, ops: pd.DataFrame, message: str, advice: str) -> Finding:
        return Finding(message, advice, ops["share"].sum(), self.basis, ops["op"].tolist())

    def named(self, names: set[str]) -> pd.DataFrame:
        return self.ops[self.ops["op"].isin(names)]


@dataclass(frozen=True)
class Tables:
    """Of the whole report."""

    profile: Profile
    models: pd.DataFrame
    ops: pd.DataFrame
    fallbacks: pd.DataFrame
    partitions: pd.DataFrame


@dataclass(frozen=True)
class Workload:
    key: Key
    report: Tables

    @cached_property
    def model(self) -> "pd.Series[Any]":
        return rows_of(self.report.models, self.key).iloc[0]

    @cached_property
    def ops(self) -> pd.DataFrame:
        return rows_of(self.report.ops, self.key)

    @cached_property
    def is_timed(self) -> bool:
        """Whether a real device produced the figures."""
        return bool(self.model["basis"] != EMULATED and self.model["scope"] != "static")

    @cached_property
    def levels(self) -> list[Level]:
        ops = self.ops.reindex(columns=[*_TEXTS, *_NUMBERS, "inserted", "nested", "share_basis"])
        ops = ops.astype(dict.fromkeys(_NUMBERS, "float64") | dict.fromkeys(_TEXTS, "str"))
        ops = ops.fillna({"op_type": "unknown", "inserted": False})
        real = self.ops["time_basis"].ne(EMULATED) & self.ops["cycles_basis"].ne(EMULATED) & self.is_timed
        levels = []
        for (basis, nested), own in ops[real & ops["share"].notna()].groupby(["share_basis", "nested"], sort=False):
            # Beside a GPU's launch times, no op's share says where the time went.
            if nested or not own["device"].eq("GPU").any():
                levels.append(Level(own, str(basis), bool(nested)))
        return levels

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.of_model(self.report.profile.graph))

    @cached_property
    def tensors(self) -> pd.DataFrame:
        return rows_of(self.report.profile.tensors, self.key)

    def of_model(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["model"] == self.key.model]


def described(ops: pd.DataFrame) -> str:
    """Such as `3 ops (Conv, Add)`."""
    return f"{counted(len(ops), 'op')} ({listed(ops['op_type'].tolist())})"
