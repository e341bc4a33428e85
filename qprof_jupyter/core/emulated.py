"""Mark a profile that an emulator produced."""

from dataclasses import replace

import pandas as pd

from qprof_jupyter.core.profile import Profile

EMULATED = "emulated"


def as_emulated(profile: Profile) -> Profile:
    """The CPU's ops are marked too: they ran on the host, which is not the device's CPU. Compile times are real."""
    ops, phases = profile.ops, profile.phases
    timed = ops["time_basis"].notna()
    return replace(
        profile,
        models=profile.models.assign(basis=EMULATED, clock_mhz=None),
        ops=ops.assign(
            time_basis=ops["time_basis"].mask(timed, EMULATED),
            cycles_basis=ops["cycles_basis"]
            .mask(ops["cycles_basis"].notna(), EMULATED)
            .mask(ops["cycles_basis"] == "derived"),
        ),
        phases=phases.assign(basis=phases["run"].notna().map({True: EMULATED, False: "measured"})),
        **{name: getattr(profile, name).assign(basis=EMULATED) for name in ("timings", "runs", "events", "resources")},
    )


def emulated_ops(ops: pd.DataFrame) -> "pd.Series[bool]":
    """Which ops have a time or cycles that no device produced."""
    return (ops["time_basis"] == EMULATED) | (ops["cycles_basis"] == EMULATED)
