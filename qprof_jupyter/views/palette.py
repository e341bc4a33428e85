"""Okabe and Ito's colours, which colour-blind readers can tell apart, on light and dark backgrounds."""

from collections.abc import Iterable

BLUE, ORANGE, GREY = "#0072b2", "#e69f00", "#999999"
OTHER_TYPES = "other"  # those that get no colour of their own
CATEGORIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00")


def colours_for(ranked_names: Iterable[str]) -> dict[str, str]:
    """A colour for each of the first few distinct names. The others are to be drawn in `GREY`."""
    return dict(zip(dict.fromkeys(ranked_names), CATEGORIES, strict=False))
