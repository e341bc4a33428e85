"""The op table: what the profile says of each op, joined with the figures from its events."""

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.clock import apply_clock
from qprof_jupyter.analysis.keys import KEYS, keys_of, rows_of
from qprof_jupyter.analysis.shares import ranked, with_shares
from qprof_jupyter.analysis.statistics import FIGURES, per_capture, per_inference
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import conform

OP_KEYS = [*KEYS, "op"]
NOT_COMPUTE = ["communication", "wait"]
_LEADING = [*OP_KEYS, "name", "op_type", "device", "executions", "time_us", "cycles", "share", "cumulative_share"]
_READ = ["run", "op", "duration_us", "overhead_us", "cycles", "path_cycles"]


def op_table(profile: Profile, runs: pd.DataFrame) -> pd.DataFrame:
    """One row per op that computes. `runs` says which runs are warm-up."""
    apart = profile.events["kind"].isin(NOT_COMPUTE)
    compute = profile.events[~apart] if apart.any() else profile.events
    measured = _figures(compute, profile.models, runs).set_index(OP_KEYS)
    described = profile.ops.set_index(OP_KEYS)
    communicates = described.index.isin(_index_of(profile.events[apart]))
    described = described[~communicates | described.index.isin(measured.index)]

    ops = pd.concat([described, _describe(measured[~measured.index.isin(described.index)], compute)])
    ops = ops.reindex(columns=ops.columns.union(pd.Index(FIGURES), sort=False))
    figures = measured.reindex(ops.index).fillna(ops[list(FIGURES)].astype(float))
    ops = conform("ops", ops.assign(**{name: figures[name] for name in FIGURES}).reset_index())
    ops = ops.assign(name=ops["name"].fillna(ops["op"]))
    ops = ranked(with_shares(apply_clock(ops, profile.models)), profile.models)
    return ops[[*_LEADING, *ops.columns.drop(_LEADING)]]


def communication_table(profile: Profile, runs: pd.DataFrame) -> pd.DataFrame:
    """Totals of the events that do not compute, by kind: per inference, or per capture where there are no runs."""
    events = profile.events
    if events["kind"].isin(NOT_COMPUTE).any():
        # Compute events stay in, so that a run with no communication counts as one.
        events = events.assign(op=events["kind"].cat.set_categories(["compute", *NOT_COMPUTE]).fillna("compute"))
    else:
        events = events.head(0)
    totals = _figures(events, profile.models, runs).rename(columns={"op": "kind"})
    totals = totals[totals["kind"].isin(NOT_COMPUTE)]
    return totals[[*KEYS, "kind", "executions", "time_us", "cycles"]].reset_index(drop=True)


def _figures(events: pd.DataFrame, models: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    events = events.filter([*KEYS, *_READ])
    if events["op"].hasnans:
        events = events[events["op"].notna()]
    parts = [pd.DataFrame(columns=[*OP_KEYS, *FIGURES])]
    for key, scope in zip(keys_of(models), models["scope"], strict=True):
        own = rows_of(events, key)
        if own.empty:
            continue
        warmup_runs = rows_of(runs, key).query("warmup")["run"].dropna().to_numpy(np.intp)
        figures = per_capture(own) if scope == "capture" else per_inference(own, warmup_runs)
        names = events["op"].cat.categories.take(figures.index.to_numpy(np.intp))
        parts.append(figures.assign(model=key.model, workload=key.workload, op=names))
    table = pd.concat(parts[1:] or parts, ignore_index=True).reindex(columns=parts[0].columns)
    return table.astype(dict.fromkeys(OP_KEYS, "str") | dict.fromkeys(FIGURES, "float64"))


def _index_of(events: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(events[OP_KEYS].drop_duplicates().astype("str"))


def _describe(measured: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Rows for ops that only their events mention."""
    if measured.empty:
        return measured[[]]
    labels = events[[*OP_KEYS, "op_type", "device"]].drop_duplicates(OP_KEYS).astype("str").set_index(OP_KEYS)
    return labels.reindex(measured.index).assign(
        time_basis=np.where(measured["time_us"].notna(), "measured", None),  # type: ignore[call-overload]
        cycles_basis=np.where(measured["cycles"].notna(), "measured", "derived"),
    )
