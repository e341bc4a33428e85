"""The tables of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.comparison import verdicts as statistics
from qprof_jupyter.analysis.comparison.matching import match
from qprof_jupyter.analysis.comparison.verdicts import Estimate, Floats
from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.partitions import is_opened_partition
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.emulated import EMULATED

LEAST_LATENCY_CHANGE = 0.03
LEAST_OP_CHANGE = 0.05
LEAST_SHARE = 0.005  # of the total; a smaller op is not tested
LEAST_CHANGE_US = 1.0
# A single report cannot show how much its session differs from the next, so this much is assumed.
ASSUMED_SESSION_ERROR = 0.1
ASSUMED_OP_ERROR = 0.2
_NORMAL = 1e6  # degrees of freedom
_MEDIAN_ERROR = 1.2533  # of a median over that of a mean, for normal noise


@dataclass(frozen=True)
class Side:
    """One workload of one side, in each of its sessions. The first has the model's graph."""

    sessions: Sequence[Results]
    key: Key

    @cached_property
    def model(self) -> "pd.Series[Any]":
        return rows_of(self.sessions[0].models, self.key).iloc[0]

    @cached_property
    def ops(self) -> pd.DataFrame:
        """Those that compute: a partition gives way to its inner ops, and a GPU kernel to the op that launched it."""
        ops = rows_of(self.sessions[0].ops, self.key)
        covering = ops["op"][is_opened_partition(ops)]
        return ops[~ops["op"].isin(covering) & (ops["parent"].isna() | ops["parent"].isin(covering))]

    @cached_property
    def nodes(self) -> pd.DataFrame:
        nodes = self.sessions[0].nodes
        return nodes[nodes["model"] == self.key.model]

    def latencies(self) -> Floats:
        series = [rows_of(session.latencies, self.key) for session in self.sessions]
        return np.array([[own.loc[~own["warmup"], "latency_us"].median()] for own in series])

    def latency_kind(self) -> str:
        """Latencies compare only with their like."""
        source = str(self.model["latency_source"])
        derived = self.ops["time_basis"].eq("derived").any()
        return "measured" if source in ("observed", "replay") else f"derived and {source}" if derived else source


def latency_row(a: Side, b: Side) -> dict[str, object]:
    costs_a, costs_b = a.latencies(), b.latencies()
    row: dict[str, object] = {
        "time_us_a": np.median(costs_a),
        "time_us_b": np.median(costs_b),
        "sessions": len(costs_a),
    }
    unknown: dict[str, Any] = dict.fromkeys(("speedup", "speedup_low", "speedup_high", "noise"), np.nan) | {
        "verdict": "unclear"
    }
    if a.latency_kind() != b.latency_kind() or a.latency_kind() == EMULATED or not (costs_a * costs_b > 0).all():
        return row | unknown
    ratios = statistics.log_ratios(costs_a, costs_b)
    if len(ratios) > 1:
        estimate = sampling = statistics.paired(ratios)
    else:
        within = np.hypot(_median_error(a.model), _median_error(b.model))
        sampling = Estimate(ratios[0], np.array([within]), _NORMAL)
        estimate = sampling._replace(error=np.hypot(sampling.error, ASSUMED_SESSION_ERROR))
    effect, margin = estimate.effect[0], estimate.margin()[0]
    return row | {
        "speedup": np.exp(-effect),
        "speedup_low": np.exp(-effect - margin),
        "speedup_high": np.exp(-effect + margin),
        "noise": np.expm1(sampling.margin()[0]),
        "verdict": statistics.verdicts(estimate, np.array([True]), LEAST_LATENCY_CHANGE)[0],
    }


def op_tables(a: Side, b: Side) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """The ops, the modules, and whether the ops could only be matched by type."""
    sides = {"a": a, "b": b}
    matching = match(
        {name: side.ops for name, side in sides.items()}, {name: side.nodes for name, side in sides.items()}
    )
    members = matching.members.join(matching.groups["module"], on="group")
    ops = matching.groups.join(_compare(sides, members, "group"))
    modules = _compare(sides, members.dropna(subset="module"), "module").rename_axis("module").reset_index()
    return _ranked(ops), _ranked(modules), matching.by_type


def _median_error(model: "pd.Series[Any]") -> float:
    """Relative. A single run tells nothing of its own."""
    deviation, median, steady = model[["latency_std_us", "latency_us", "steady"]].astype(float)
    return ASSUMED_OP_ERROR if np.isnan(deviation) else float(_MEDIAN_ERROR * deviation / median / np.sqrt(steady))


def _compare(sides: dict[str, Side], members: pd.DataFrame, by: str) -> pd.DataFrame:
    index = pd.Index(members[by].unique())
    table = pd.DataFrame(index=index)
    costs, kinds = {}, {}
    for name, side in sides.items():
        owner = members[members["side"] == name].set_index("op")[by]
        ops = side.ops.set_index("op").reindex(owner.index)
        for column in ("time_us", "cycles"):
            sessions = pd.concat(
                [rows_of(s.timed_ops, side.key).set_index("op")[column] for s in side.sessions], axis=1
            )
            costs[name, column] = (
                sessions.reindex(owner.index).groupby(owner).sum(skipna=False).reindex(index).to_numpy().T
            )
            table[f"{column}_{name}"] = np.median(costs[name, column], axis=0)
        one_level = ops["share_basis"].groupby(owner).nunique() == 1
        table[f"share_{name}"] = ops["share"].groupby(owner).sum(min_count=1).where(one_level)
        kinds[name] = _kinds(ops).groupby(owner).agg(lambda own: "+".join(sorted(set(own)))).reindex(index)
    table["side"] = np.select([kinds["b"].isna(), kinds["a"].isna()], ["a", "b"], "both")
    alike = (kinds["a"] == kinds["b"]) & ~kinds["a"].fillna("").str.contains(EMULATED)
    in_time = table[["time_us_a", "time_us_b"]].notna().any(axis=1).to_numpy()
    cost_a, cost_b = (np.where(in_time, costs[name, "time_us"], costs[name, "cycles"]) for name in sides)
    has_like = set(kinds["a"].dropna()) == set(kinds["b"].dropna()) and bool(alike.any())
    return _judge(table, cost_a, cost_b, alike.to_numpy(bool), has_like)


def _kinds(ops: pd.DataFrame) -> "pd.Series[str]":
    """How each op's cost was obtained. Only like is compared with like."""
    basis = ops["time_basis"].fillna(ops["cycles_basis"]).fillna("unknown")
    return ops["share_basis"].fillna("") + " " + basis + np.where(ops["overhead_us"].notna(), " calibrated", "")


def _judge(
    table: pd.DataFrame, a: Floats, b: Floats, alike: np.typing.NDArray[np.bool_], has_like: bool
) -> pd.DataFrame:
    typical_a, typical_b = np.median(a, axis=0), np.median(b, axis=0)
    comparable = alike & ~np.isnan(typical_a + typical_b)
    sizeable = (table[["share_a", "share_b"]].max(axis=1) >= LEAST_SHARE).to_numpy()
    sizeable = sizeable & (np.fmax(typical_a, typical_b) >= LEAST_CHANGE_US)
    tested = comparable & sizeable
    ratios = np.where(comparable, statistics.log_ratios(a, b), 0)
    if len(ratios) > 1:
        estimate = statistics.paired(ratios - statistics.drift(ratios[:, tested]), tested)
    else:
        estimate = Estimate(ratios[0], np.full(len(table), ASSUMED_OP_ERROR), _NORMAL)
    change = np.where(
        comparable, typical_a * np.expm1(estimate.effect), np.nan_to_num(typical_b) - np.nan_to_num(typical_a)
    )
    verdict = statistics.verdicts(estimate, tested, LEAST_OP_CHANGE)
    contradicted = (np.abs(change) < LEAST_CHANGE_US) | (np.sign(change) != np.sign(typical_b - typical_a))
    verdict = np.where(~comparable | (np.isin(verdict, ["faster", "slower"]) & contradicted), "unclear", verdict)
    one_sided = (table["side"] != "both").to_numpy() & has_like
    verdict = np.where(one_sided & sizeable, np.where(table["side"] == "a", "faster", "slower"), verdict)
    with np.errstate(divide="ignore", invalid="ignore"):
        speedup = np.where(comparable & (typical_a * typical_b > 0), typical_a / typical_b, np.nan)
    in_time = table[["time_us_a", "time_us_b"]].notna().any(axis=1)
    change = np.where(comparable | one_sided, change, np.nan)
    return table.assign(speedup=speedup, verdict=verdict, change_us=np.where(in_time, change, np.nan), _change=change)


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    """Established changes come before differences that may be noise. Without any, the largest share comes first."""
    keys = pd.DataFrame(
        {
            "established": table["verdict"].isin(["faster", "slower"]),
            "change": table["_change"].abs(),
            "share": np.fmax(table["share_a"], table["share_b"]),
        }
    )
    return (
        table.loc[keys.sort_values(["established", "change", "share"], ascending=False).index]
        .drop(columns="_change")
        .reset_index(drop=True)
    )
