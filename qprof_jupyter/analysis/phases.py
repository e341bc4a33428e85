"""One figure per phase, from rows that repeat for every inference."""

import pandas as pd

from qprof_jupyter.analysis.keys import KEYS, Key


def phase_summary(phases: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Set-up phases as totals, and the phases of inferences (`per_inference`) as medians over the steady runs."""
    names = [*KEYS, "phase", "parent", "per_inference"]
    warmup_runs = pd.MultiIndex.from_frame(runs.loc[runs["warmup"], [*KEYS, "run"]])
    steady = phases[~pd.MultiIndex.from_frame(phases[[*KEYS, "run"]]).isin(warmup_runs)]
    steady = steady.assign(per_inference=steady["run"].notna()).dropna(subset="time_us")
    totals = steady.groupby([*names, "run"], dropna=False, sort=False)["time_us"].sum().reset_index()
    summary = totals.groupby(names, dropna=False, sort=False)["time_us"].median().reset_index()
    return summary.assign(path=(summary["parent"] + " / ").fillna("") + summary["phase"])


def phases_of(phases: pd.DataFrame, key: Key) -> pd.DataFrame:
    """A workload's own phases, and the set-up of its model, which belongs to no workload."""
    return phases[(phases["model"] == key.model) & (phases["workload"].fillna(key.workload) == key.workload)]
