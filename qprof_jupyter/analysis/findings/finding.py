"""What a rule yields, and how it words its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

LEAST_SHARE = 0.05  # below this, following the advice would be lost in the noise of a measurement
NAMES_SHOWN = 3


class Finding(NamedTuple):
    message: str  # the evidence
    advice: str
    share: float
    share_basis: str  # what `share` is a share of
    ops: Sequence[str] = ()


def listed(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - NAMES_SHOWN
    return ", ".join(distinct[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
