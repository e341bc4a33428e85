"""Checks on the numbers that users pass."""

import math
from numbers import Integral, Real

from qprof_jupyter.core.errors import ProfileError


def whole_number(what: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ProfileError(f"{what} cannot be {value!r}. Give a whole number, {least} or more.")
    return int(value)


def positive_number(what: str, value: object, hint: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ProfileError(f"{what} cannot be {value!r}. Give a positive number {hint}.")
    return float(value)
