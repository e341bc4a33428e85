"""Numbers as people read them."""

import math
from typing import NamedTuple

import pandas as pd

MISSING = "–"


class Unit(NamedTuple):
    name: str
    size: float


TIME_UNITS = (Unit("s", 1e6), Unit("ms", 1e3), Unit("µs", 1))
COUNT_UNITS = (Unit("T", 1e12), Unit("G", 1e9), Unit("M", 1e6), Unit("k", 1e3), Unit("", 1))
BYTE_UNITS = (Unit("GB", 1e9), Unit("MB", 1e6), Unit("kB", 1e3), Unit("B", 1))


def unit_for(value: float, units: tuple[Unit, ...]) -> Unit:
    """The largest unit in which `value` is at least 1, once rounded to three digits."""
    return next((unit for unit in units if abs(value) >= 0.9995 * unit.size), units[-1])


def duration(microseconds: float) -> str:
    return _scaled(microseconds, TIME_UNITS)


def quantity(value: float) -> str:
    return _scaled(value, COUNT_UNITS)


def size(byte_count: float) -> str:
    return f"{byte_count:.0f} B" if pd.notna(byte_count) and byte_count < 1000 else _scaled(byte_count, BYTE_UNITS)


def count(value: float) -> str:
    """In full, with decimals only where it is an average."""
    return MISSING if pd.isna(value) else f"{value:,.2f}".rstrip("0").rstrip(".")


def counted(value: float, noun: str) -> str:
    return f"{count(value)} {noun}{'' if value == 1 else 's'}"


def percent(share: float) -> str:
    return MISSING if pd.isna(share) else f"{100 * share:.1f} %"


def _scaled(value: float, units: tuple[Unit, ...]) -> str:
    if pd.isna(value):
        return MISSING
    unit = unit_for(value, units)
    number = value / unit.size
    rounded = abs(float(f"{number:.3g}"))
    decimals = min(2, max(0, 2 - math.floor(math.log10(rounded)))) if 0 < rounded < math.inf else 0
    return f"{number:z.{decimals}f} {unit.name}".strip()
