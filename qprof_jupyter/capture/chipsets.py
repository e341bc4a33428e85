"""Snapdragon chipsets, as the HTP compiler needs to know them."""

from typing import NamedTuple

import pandas as pd

from qprof_jupyter.core.errors import ProfileError


class Chipset(NamedTuple):
    soc: str
    product: str
    soc_model: int  # as in the SDK's QnnTypes.h
    hexagon: int
    vtcm_mb: int
    hvx_threads: int
    fp16: bool


CHIPSETS = (
    Chipset("SM8350", "Snapdragon 888", 30, 68, 4, 4, False),
    Chipset("SM8450", "Snapdragon 8 Gen 1", 36, 69, 8, 4, True),
    Chipset("SM8475", "Snapdragon 8+ Gen 1", 42, 69, 8, 4, True),
    Chipset("SM8550", "Snapdragon 8 Gen 2", 43, 73, 8, 4, True),
    Chipset("SM8650", "Snapdragon 8 Gen 3", 57, 75, 8, 4, True),
    Chipset("SM8750", "Snapdragon 8 Elite", 69, 79, 8, 6, True),
    Chipset("SM8850", "Snapdragon 8 Elite Gen 5", 87, 81, 8, 8, True),
    Chipset("SC8380XP", "Snapdragon X Elite", 60, 73, 8, 4, True),
    Chipset("QCS8550", "Dragonwing QCS8550", 66, 73, 8, 4, True),
    Chipset("QCS9100", "Dragonwing IQ-9100", 77, 73, 8, 4, True),
)


def chipsets() -> pd.DataFrame:
    """The chipsets that `soc=` knows."""
    return pd.DataFrame(CHIPSETS)


def find_chipset(name: object) -> Chipset:
    for chipset in CHIPSETS:
        if str(name).strip().lower() in (chipset.soc.lower(), chipset.product.lower()):
            return chipset
    known = ", ".join(f"{chipset.soc} ({chipset.product})" for chipset in CHIPSETS)
    raise ProfileError(f"Unknown chipset {name!r}. Choose one of: {known}. For another, give the option soc_model.")
