"""Reports whose findings do not depend on this machine's speed."""

from dataclasses import replace

import pandas as pd

import qprof_jupyter as qp
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.report import Report
from tests.profiles import table


def evenly_timed(model, **arguments):
    """Really optimized and run, and then every op is given the same time."""
    profile = qp.profile(model, runs=1, warmup=0, threads=1, **arguments).profile
    return replace(profile, events=profile.events.assign(duration_us=10.0, overhead_us=0.0))


def with_ops(*ops, **shared):
    """An op's type is its name up to the first underscore."""
    rows = [{"op_type": op["op"].split("_")[0], "executions": 1, "device": "NPU", **shared, **op} for op in ops]
    measured = table(rows, time_basis="measured", cycles_basis="measured")
    return Profile(models=table([{"scope": "inference"}]), ops=measured)


def with_model(profile, **columns):
    return replace(profile, models=profile.models.assign(**columns))


def found(profile, rule) -> pd.DataFrame:
    findings = Report(profile).findings
    return findings[findings["rule"] == rule]


def only(profile, rule):
    (finding,) = found(profile, rule).itertuples()
    return finding
