"""What a rule yields, and how it words its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEAST_SHARE = 0.05  # below this, following the advice would be lost in the noise of a measurement
NAMES_SHOWN = 3


class Finding(NamedTuple):
    message: str  # the evidence
    advice: str
    share: float
    share_basis: str  # what `share` is a share of
    ops: Sequence[str] = ()


def percent(share: float) -> str:
    return f"{100 * share:.0f} %" if share >= 0.01 else f"{100 * share:.1g} %"


def milliseconds(microseconds: float) -> str:
    return f"{np.format_float_positional(microseconds / 1e3, precision=3, fractional=False, trim='-')} ms"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - NAMES_SHOWN
    return ", ".join(distinct[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
