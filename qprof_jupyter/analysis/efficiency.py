"""Hold each op against the roofline: the least time in which its device could compute it and move its bytes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.analysis.statistics import Floats
from qprof_jupyter.core.arguments import positive_number
from qprof_jupyter.core.emulated import emulated_ops
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile

DISPATCH_US = 1.5  # about what it costs a runtime to start any op
PRECISIONS = ("float64", "float32", "float16", "int8")
GIGA_PER_S = 1e3  # in units per microsecond


def with_efficiency(ops: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    macs, moved = _floats(ops["macs"]), _floats(ops["bytes"])
    time = ops["time_us"].where(_is_real_time(ops, profile.models))
    compute_us, memory_us = _least_times(ops, profile.peaks)
    ideal = pd.Series(np.maximum(compute_us, memory_us), ops.index).where(time.notna())
    limit = pd.Series(np.where(compute_us >= memory_us, "compute", "memory"), ops.index, dtype="str")
    bound = limit.mask(ideal < DISPATCH_US * _executions(ops), "overhead").where(ideal.notna())
    elapsed = time.where(time > 0)
    return ops.assign(
        gmacs_per_s=macs / elapsed / GIGA_PER_S,
        gb_per_s=moved / elapsed / GIGA_PER_S,
        intensity=macs / np.where(moved > 0, moved, np.nan),
        ideal_us=ideal,
        efficiency=(ideal / elapsed).clip(upper=1),
        wasted_us=(time - ideal).clip(lower=0),
        bound=ops["bound"].astype("str").fillna(bound) if "bound" in ops else bound,
    )


def with_peaks(
    profile: Profile, gmacs_per_s: float | None, gb_per_s: float | None, device: str | None, precision: str | None
) -> Profile:
    """Put the given peaks in place of those that they cover."""
    if gmacs_per_s is None and gb_per_s is None:
        raise ProfileError("No peak was given. Pass gmacs_per_s=, gb_per_s= or both.")
    if precision not in (None, *PRECISIONS):
        raise ProfileError(f"Unknown precision {precision!r}. Choose one of: {', '.join(PRECISIONS)}.")
    device, peaks = _choose_device(profile, device), profile.peaks
    given = (("compute", "gmacs_per_s", gmacs_per_s, precision), ("memory", "gb_per_s", gb_per_s, None))
    for kind, name, rate, only in given:
        covered = (peaks["device"] == device) & (peaks["kind"] == kind)
        if rate is None:
            if not covered.any():
                raise ProfileError(f"The {device}'s {kind} peak is not known either. Pass {name}= as well.")
            continue
        rate = positive_number(name, rate, f"such as {name}=100")
        if only:
            covered &= peaks["precision"] == only
        rows = profile.models[["model"]].drop_duplicates()
        rows = rows.assign(device=device, kind=kind, precision=only, rate=rate, basis="given")
        peaks = pd.concat([peaks[~covered], rows], ignore_index=True)
    return replace(profile, peaks=peaks)


def _choose_device(profile: Profile, device: str | None) -> str:
    known = sorted({*profile.ops["device"].dropna(), *profile.events["device"].cat.categories})
    if not known:
        raise ProfileError("This report has no ops on any device. Profile at level 'detailed'.")
    likely = [name for name in known if name != "CPU"] or known
    if device is None and len(likely) == 1:
        return str(likely[0])
    if device is None or device not in known:
        raise ProfileError(f"device cannot be {device!r} here. Choose from: {', '.join(map(repr, known))}.")
    return device


def _is_real_time(ops: pd.DataFrame, models: pd.DataFrame) -> "pd.Series[bool]":
    """Not an emulator's time, a GPU's launch time, or a total over an unknown number of inferences."""
    emulated = emulated_ops(ops)
    launched = (ops["device"] == "GPU") & ~ops["nested"]
    scope = ops[KEYS].merge(models[[*KEYS, "scope"]], how="left", on=KEYS)["scope"]
    return ~emulated & ~launched & (scope != "capture")


def _least_times(ops: pd.DataFrame, peaks: pd.DataFrame) -> tuple[Floats, Floats]:
    compute_us, memory_us = np.where(_floats(ops["macs"]) == 0, 0, np.nan), np.full(len(ops), np.nan)
    for (model, device, kind), own_peaks in peaks.groupby(["model", "device", "kind"]):
        rows = ((ops["model"] == model) & (ops["device"] == device)).to_numpy()
        if kind == "compute":
            compute_us[rows] = _compute_time(ops[rows], own_peaks)
        else:
            memory_us[rows] = _memory_time(ops[rows], own_peaks)
    return compute_us, memory_us


def _compute_time(ops: pd.DataFrame, peaks: pd.DataFrame) -> Floats:
    rates = dict(zip(peaks["precision"].fillna("any"), peaks["rate"], strict=True))
    rate = np.array([rates.get(precision, rates.get("any", np.nan)) for precision in ops["precision"].tolist()])
    macs = _floats(ops["macs"])
    return np.where(macs == 0, 0, macs / rate / GIGA_PER_S)


def _memory_time(ops: pd.DataFrame, peaks: pd.DataFrame) -> Floats:
    """Activations may still be in a cache. Weights have been pushed out by all the others since the last inference."""
    moved, weights, executions = _floats(ops["bytes"]), np.nan_to_num(_floats(ops["weight_bytes"])), _executions(ops)
    stored = pd.Series(weights / executions, ops.index).groupby([ops["workload"], ops["nested"]]).transform("sum")
    activations_us = (moved - weights) / _bandwidth(moved / executions, peaks)
    return activations_us + weights / _bandwidth(_floats(stored), peaks)


def _bandwidth(working_set: Floats, peaks: pd.DataFrame) -> Floats:
    """Bytes per microsecond, interpolated over the logarithm of the size."""
    peaks = peaks.sort_values("size_bytes")
    sizes = np.log(_floats(peaks["size_bytes"].fillna(1)))
    return GIGA_PER_S * np.interp(np.log(np.maximum(working_set, 1)), sizes, _floats(peaks["rate"]))


def _executions(ops: pd.DataFrame) -> Floats:
    return np.fmax(_floats(ops["executions"]), 1)


def _floats(column: pd.Series) -> Floats:
    return column.to_numpy(np.float64, na_value=np.nan)
