"""Decide which differences are real.

Runs of one session share its memory layout and the machine's mood, so they are not independent: the session is the
unit. Each function takes costs as matrices with a row per pair of sessions and a column per thing compared, and works
on the logarithm of b over a.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]

FALSE_DISCOVERIES = 0.05
CONFIDENCE = 0.95
PRIOR_SESSIONS = 4  # how strongly an op's own variance, from few sessions, is pulled towards that of the others
LEAST_OPS_FOR_DRIFT = 5
FLOOR_US = 0.1  # keeps the logarithm finite for ops that the trace cannot resolve


class Estimate(NamedTuple):
    effect: Floats
    error: Floats
    freedom: float

    def margin(self, confidence: float = CONFIDENCE) -> Floats:
        return np.asarray(special.stdtrit(self.freedom, (1 + confidence) / 2) * self.error, np.float64)


def log_ratios(a: Floats, b: Floats) -> Floats:
    return np.log(np.maximum(b, FLOOR_US) / np.maximum(a, FLOOR_US))


def paired(ratios: Floats, pooled_over: NDArray[np.bool_] | None = None) -> Estimate:
    """Yuen's trimmed mean, so that one disturbed session neither hides a change nor invents one."""
    pairs = len(ratios)
    cut = int(pairs >= 6)
    kept = np.sort(ratios, axis=0)[cut : pairs - cut]
    winsorised = np.clip(ratios, kept[0], kept[-1])
    variance = winsorised.var(axis=0, ddof=1) * (pairs - 1) / (len(kept) * (len(kept) - 1))
    freedom = len(kept) - 1
    if pooled_over is not None and pooled_over.sum() >= LEAST_OPS_FOR_DRIFT:
        variance = (freedom * variance + PRIOR_SESSIONS * np.median(variance[pooled_over])) / (freedom + PRIOR_SESSIONS)
        freedom += PRIOR_SESSIONS
    return Estimate(kept.mean(axis=0), np.sqrt(variance), freedom)


def drift(ratios: Floats) -> Floats:
    """How much faster or slower the machine was for b's session than for a's, pair by pair.

    It is the change of the median op, unless that change is consistent enough to be a real one.
    """
    if ratios.shape[1] < LEAST_OPS_FOR_DRIFT:
        return np.zeros((len(ratios), 1))
    common = np.median(ratios, axis=1, keepdims=True)
    estimate = paired(common)
    is_real = abs(estimate.effect[0]) > max(estimate.margin(0.99)[0], 0.03)
    return np.asarray(common - estimate.effect * is_real, np.float64)


def verdicts(estimate: Estimate, tested: NDArray[np.bool_], least_change: float) -> NDArray[np.str_]:
    """`faster` and `slower` need both significance, corrected for the number of tests, and size."""
    effect, floor = estimate.effect, np.log1p(least_change)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = np.nan_to_num(2 * special.stdtr(estimate.freedom, -np.abs(effect / estimate.error)), nan=1)
    ordered = np.sort(p_values[tested])
    passing = ordered[ordered <= FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)]
    changed = tested & (p_values <= passing.max(initial=-1)) & (np.abs(effect) >= floor)  # Benjamini and Hochberg
    unchanged = np.abs(effect) + estimate.margin() < 2 * floor
    return np.select([changed & (effect < 0), changed, unchanged], ["faster", "slower", "same"], "unclear")
