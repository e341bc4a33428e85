"""Convert between time and cycles through a clock that the user can edit."""

from dataclasses import replace

import pandas as pd

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.analysis.statistics import CYCLES_COLUMNS, TIME_COLUMNS
from qprof_jupyter.core.arguments import positive_number
from qprof_jupyter.core.profile import Profile


def with_clock(profile: Profile, mhz: float) -> Profile:
    mhz = positive_number("The clock", mhz, "of MHz, such as mhz=1500")
    runs = profile.runs
    if "cycles" in runs:
        derived = runs["model"].isin(profile.models.loc[has_derived_latency(profile.models), "model"])
        runs = runs.assign(latency_us=runs["latency_us"].mask(derived, runs["cycles"] / mhz))
    return replace(profile, models=profile.models.assign(clock_mhz=mhz), runs=runs)


def has_derived_latency(models: pd.DataFrame) -> "pd.Series[bool]":
    """Where the latency is an NPU's own cycles, in `runs.cycles`, divided by the clock."""
    return models.reindex(columns=["latency_basis"])["latency_basis"].isin(["derived"])


def apply_clock(ops: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Fill the derived figures, and blank those that have no basis."""
    mhz = ops[KEYS].merge(models[[*KEYS, "clock_mhz"]], how="left", on=KEYS)["clock_mhz"]
    figures = {}
    for time_column, cycles_column in zip(TIME_COLUMNS, CYCLES_COLUMNS, strict=True):
        time = ops[time_column].where(ops["time_basis"].notna())
        cycles = ops[cycles_column].where(ops["cycles_basis"].notna())
        figures[time_column] = time.mask(ops["time_basis"] == "derived", cycles / mhz)
        figures[cycles_column] = cycles.mask(ops["cycles_basis"] == "derived", time * mhz)
    return ops.assign(**figures)
