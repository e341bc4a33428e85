"""Checks on the numbers that users pass."""

from numbers import Integral

from qprof_jupyter.core.errors import ProfileError


def whole_number(what: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ProfileError(f"{what} cannot be {value!r}. Give a whole number, {least} or more.")
    return int(value)
