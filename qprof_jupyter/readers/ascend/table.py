"""Read the columns of an Ascend CSV file: labels as categories, figures as floats, instants as whole nanoseconds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from csv import Error as CsvError
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qprof_jupyter.core.categories import constant, first_rows, number_codes, relabel
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.blocks import UNKNOWN, map_blocks
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.kinds import Columns

MAX_FIGURE = 1e30  # leaves room to multiply and add without overflow
_LABEL = pa.dictionary(pa.int32(), pa.string())

Figures = dict[str, NDArray[np.float64]]
# Takes a block's figures, each row's group and the number of groups. Returns the figures to keep, and sums by group.
Condense = Callable[[Figures, NDArray[Any], int], tuple[Figures, Figures]]


class Grouped(NamedTuple):
    """A table whose rows repeat few labels. The rows of a group share all of theirs, though two groups may as well."""

    rows: pd.DataFrame  # instants, figures and the number of the `group`
    groups: pd.DataFrame  # labels and sums, in order of appearance

    def of_rows(self, label: str) -> "pd.Categorical[str]":
        return pd.Categorical(self.groups[label]).take(self.rows["group"].to_numpy())

    def only(self, wanted: NDArray[np.bool_]) -> "Grouped":
        """The `wanted` groups and their rows."""
        if wanted.all():
            return self
        rows = self.rows[wanted[self.rows["group"]]].reset_index(drop=True)
        renumbered = np.cumsum(wanted)[rows["group"]] - 1
        return Grouped(rows.assign(group=renumbered), self.groups[wanted].reset_index(drop=True))


class _Block(NamedTuple):
    group_count: int
    labels: Any  # an Arrow table, with a row for each group
    sums: Figures
    group: NDArray[Any]
    figures: Figures
    instants: dict[str, Any]


def titles_of(file: File) -> list[str]:
    return file.header.names if file.header else []


def read_table(file: File, labels: Columns, figures: Columns, instants: Columns | None = None) -> pd.DataFrame:
    """A column that the file lacks comes back with every value missing."""
    table = read_grouped(file, labels, figures, instants or {})
    return table.rows.drop(columns="group").assign(**{name: table.of_rows(name) for name in labels})


def read_grouped(
    file: File,
    labels: Columns,
    figures: Columns,
    instants: Columns,
    condense: Condense = lambda figures, *_: (figures, {}),
    short_rows: list[str] | None = None,
) -> Grouped:
    """As `read_table`, for a file of millions of rows: the figures that `condense` sums up are never held whole.

    Rows with too few cells are refused, unless there is a list of `short_rows` to report them in.
    """
    reader = _Reader(file, labels, figures, instants, condense)
    try:
        return reader.join(map_blocks(file, reader.types, reader.digest, short_rows))
    except (pa.ArrowException, CsvError, UnicodeError) as error:
        cause = re.sub(r"Row #\d+: ", "", str(error))[:160]  # Arrow counts rows from the start of a block
        raise ProfileError(
            f"{file.name} is cut off, damaged or not UTF-8 text ({cause}). Copy or export it again."
        ) from error


class _Reader:
    def __init__(self, file: File, labels: Columns, figures: Columns, instants: Columns, condense: Condense) -> None:
        assert file.header
        self._labels, self._figures, self._instants = (_titles(file, wanted) for wanted in (labels, figures, instants))
        self._condense = condense
        self._marks: defaultdict[str, set[str]] = defaultdict(set)  # met in each column's numbers so far
        # Only where commas separate the cells is the decimal mark certain.
        figure = pa.float64() if file.header.delimiter == "," else pa.string()
        kinds = ((self._labels, _LABEL), (self._figures, figure), (self._instants, pa.string()))
        self.types = {title: kind for titles, kind in kinds for title in titles.values() if title}

    def digest(self, rows: Any) -> _Block:
        labels = rows.select([title for title in self._labels.values() if title])
        group = number_codes(_varying_codes(labels), len(rows))
        first = first_rows(group)
        figures = {
            name: self._read_figures(rows, title) if title else np.full(len(rows), np.nan)
            for name, title in self._figures.items()
        }
        figures, sums = self._condense(figures, group, len(first))
        instants = {title: self._read_instants(rows, title) for title in self._instants.values() if title}
        return _Block(len(first), labels.take(first), sums, group, figures, instants)

    def join(self, blocks: list[_Block]) -> Grouped:
        firsts = np.cumsum([0, *(block.group_count for block in blocks)])
        group = np.concatenate([block.group + first for block, first in zip(blocks, firsts, strict=False)])
        instants = {name: self._join_instants(blocks, title, len(group)) for name, title in self._instants.items()}
        rows = pd.DataFrame(instants | _concatenated([block.figures for block in blocks]), copy=False)
        parsed = pa.concat_tables([block.labels for block in blocks])
        labels = pd.DataFrame(
            {
                name: _categories(parsed[title]) if title else constant(None, firsts[-1])
                for name, title in self._labels.items()
            }
        )
        groups = labels.assign(**_concatenated([block.sums for block in blocks]))
        rows["group"] = group
        return _without_blank_rows(Grouped(rows, groups), labels.isna().all(axis=1).to_numpy())

    def _read_figures(self, rows: Any, title: str) -> NDArray[np.float64]:
        column = rows[title] if rows[title].type == pa.float64() else self._digits(rows, title).cast(pa.float64())
        values: NDArray[np.float64] = column.to_numpy(zero_copy_only=False)
        impossible = (values < 0) | (values > MAX_FIGURE)
        return np.where(impossible, np.nan, values) if impossible.any() else values

    def _read_instants(self, rows: Any, title: str) -> Any:
        """A float holds microseconds since 1970 only to 0.25 us."""
        text = self._digits(rows, title)
        if "e" in self._marks[title]:
            return pa.nulls(len(rows), pa.int64())
        exact = text.cast(pa.decimal128(30, 3 if title.endswith("(us)") else 0), safe=False)
        return exact.view(pa.decimal128(30, 0)).cast(pa.int64())

    def _join_instants(self, blocks: list[_Block], title: str | None, length: int) -> "pd.Series[Any]":
        """Instants that a spreadsheet rounded come back missing. It keeps 15 digits: here, tens of microseconds."""
        if title and "e" not in self._marks[title]:
            column = pa.chunked_array([block.instants[title] for block in blocks])
            instants: pd.Series[Any] = column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
            if self._marks[title] or length <= 3 or not ((instants > 10**18) & (instants % 10_000 == 0)).all():
                return instants
        return pd.Series(index=pd.RangeIndex(length), dtype="Int64")

    def _digits(self, rows: Any, title: str) -> Any:
        """Numbers as text with a decimal point."""
        text = pc.utf8_trim_whitespace(rows[title].combine_chunks())
        unknown = pc.is_in(text, pa.array(UNKNOWN))
        if pc.any(unknown).as_py():
            text = pc.if_else(unknown, None, text)
        known = text.drop_null()
        characters = pc.binary_join(pa.ListArray.from_arrays([0, len(known)], known), "")[0].as_py().lower()
        marks = self._marks[title]
        marks.update(mark for mark in ".,e" if mark in characters)
        if {".", ","} <= marks:
            raise pa.ArrowInvalid("a column has both commas and points in its numbers; save it without digit grouping")
        return pc.replace_substring(text, ",", ".") if "," in marks else text


def _without_blank_rows(table: Grouped, unlabelled: NDArray[np.bool_]) -> Grouped:
    if not unlabelled.any():
        return table
    rows = table.rows
    blank = unlabelled[rows["group"]] & rows.drop(columns="group").isna().all(axis=1)
    rows = rows[~blank].reset_index(drop=True)
    return table._replace(rows=rows).only(np.isin(table.groups.index, rows["group"]))


def _titles(file: File, columns: Columns) -> dict[str, str | None]:
    present = titles_of(file)
    return {
        name: next((title for title in options.split("|") if title in present), None)
        for name, options in columns.items()
    }


def _varying_codes(labels: Any) -> Iterator[NDArray[Any]]:
    for column in map(pa.ChunkedArray.combine_chunks, labels.columns):
        if len(column.dictionary) > 1 or column.null_count:
            yield column.indices.fill_null(-1).to_numpy()


def _categories(column: Any) -> "pd.Categorical[str]":
    raw = column.to_pandas()
    stripped = raw.cat.categories.astype("str").str.strip()
    return relabel(raw, stripped.where(~stripped.isin(UNKNOWN)))


def _concatenated(parts: list[Figures]) -> Figures:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
