"""Work on columns of labels through their codes, without touching the text of every row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def constant(label: str | None, length: int) -> "pd.Categorical[str]":
    codes = np.full(length, -1 if label is None else 0, np.int8)
    return pd.Categorical.from_codes(codes, pd.Index([] if label is None else [label], dtype="str"))


def relabel(column: "pd.Series[Any]", labels: "Sequence[str | None] | pd.Index[str]") -> "pd.Categorical[str]":
    """Give each category a new label, which it may share with others."""
    codes, distinct = pd.factorize(pd.Series(list(labels), dtype="str"))
    old = column.cat.codes.to_numpy()
    return pd.Categorical.from_codes(np.append(codes, -1).astype(old.dtype)[old], pd.Index(distinct))


def number_rows(table: pd.DataFrame, columns: Iterable[str]) -> NDArray[Any]:
    """Number the distinct rows in order of appearance."""
    return number_codes((table[column].cat.codes.to_numpy() for column in columns), len(table))


def number_codes(columns: Iterable[NDArray[Any]], length: int) -> NDArray[Any]:
    """As `number_rows`, from each column's codes, of which -1 is the lowest."""
    numbers = np.zeros(length, np.int64)
    for codes in columns:
        if (codes != codes[:1]).any():  # most columns hold one value, or none
            numbers = pd.factorize(numbers * (int(codes.max()) + 2) + codes)[0]
    return numbers


def first_rows(numbers: NDArray[Any]) -> NDArray[Any]:
    """Where each number first appears, given that they first appear in order."""
    highest = np.maximum.accumulate(numbers)
    return np.searchsorted(highest, np.arange(highest.max(initial=-1) + 1))
