"""Read the columns of an Ascend CSV file: labels as categories, figures as floats, instants as whole nanoseconds."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.kinds import Columns

MAX_FIGURE = 1e30  # leaves room to multiply and add without overflow
MAX_SHORT_ROWS = 10_000
_UNKNOWN = ["", "N/A", "NA", "n/a", "na", "N/a", "N/A\t"]
_LABEL = pa.dictionary(pa.int32(), pa.string())
_BLOCK_BYTES = 4 * 2**20


def titles_of(file: File) -> list[str]:
    return file.header.names if file.header else []


def read_table(
    file: File, labels: Columns, figures: Columns, instants: Columns | None = None, short_rows: list[str] | None = None
) -> pd.DataFrame:
    """A column that the file lacks comes back with every value missing.

    Rows with too few cells are refused, unless there is a list of `short_rows` to report them in.
    """
    assert file.header
    instants = instants or {}
    titles = {name: _title(file, options) for name, options in {**labels, **figures, **instants}.items()}
    # Only where commas separate the cells is the decimal mark certain.
    figure_type = pa.float64() if file.header.delimiter == "," else pa.string()
    types = dict.fromkeys(labels, _LABEL) | dict.fromkeys(figures, figure_type) | dict.fromkeys(instants, pa.string())
    try:
        table = _parse(file, {title: types[name] for name, title in titles.items() if title}, short_rows)
        index = pd.RangeIndex(table.num_rows)
        columns: dict[str, Any] = {}
        for name, title in titles.items():
            if title is None:
                columns[name] = pd.Series(index=index, dtype="str" if name in labels else "float64")
            elif name in labels:
                columns[name] = _labels(table[title])
            else:
                columns[name] = _figures(table[title]) if name in figures else _nanoseconds(table[title], title)
    except (pa.ArrowException, UnicodeError) as error:
        raise ProfileError(
            f"{file.name} is cut off, damaged or not UTF-8 text ({str(error)[:160]}). Copy or export it again."
        ) from error
    frame = pd.DataFrame(columns, copy=False)
    frame = frame.astype(dict.fromkeys(labels, "category") | dict.fromkeys(instants, "Int64"))
    filled = frame.notna().any(axis=1)
    return frame if filled.all() else frame[filled].reset_index(drop=True)


def constant(label: str | None, length: int) -> "pd.Categorical[str]":
    codes = np.full(length, -1 if label is None else 0, np.int8)
    return pd.Categorical.from_codes(codes, pd.Index([] if label is None else [label], dtype="str"))


def relabel(column: "pd.Series[Any]", labels: "Sequence[str | None] | pd.Index[str]") -> "pd.Categorical[str]":
    """Give each category a new label, which it may share with others, without touching the text of every row."""
    codes, distinct = pd.factorize(pd.Series(list(labels), dtype="str"))
    return pd.Categorical.from_codes(np.append(codes, -1)[column.cat.codes.to_numpy()], pd.Index(distinct))


def _title(file: File, options: str) -> str | None:
    return next((title for title in options.split("|") if title in titles_of(file)), None)


def _parse(file: File, types: dict[str, Any], short_rows: list[str] | None) -> Any:
    assert file.header
    delimiter, width = file.header.delimiter, len(file.header.names)
    padded: list[str] = []

    def on_odd_row(row: Any) -> str:
        if not row.text.strip(f" \t{delimiter}"):
            return "skip"
        if short_rows is None or row.actual_columns > width or len(padded) >= MAX_SHORT_ROWS:
            return "error"
        padded.append(row.text + delimiter * (width - row.actual_columns))
        return "skip"

    # Arrow's threads would outlive an error, and go on reading from a closed stream.
    reading = csv.ReadOptions(column_names=file.header.names, block_size=_BLOCK_BYTES, use_threads=False)
    converting = csv.ConvertOptions(
        column_types=types, include_columns=list(types), null_values=_UNKNOWN, strings_can_be_null=True
    )
    preamble = b"".join(file.source.head.splitlines(keepends=True)[: file.header.line + 1])
    with file.source.open() as stream:
        stream.read(len(preamble))
        if not stream.peek(1):  # type: ignore[attr-defined]
            return pa.schema(types).empty_table()
        table = csv.read_csv(
            stream, reading, csv.ParseOptions(delimiter=delimiter, invalid_row_handler=on_odd_row), converting
        )
    if short_rows is None or not padded:
        return table
    if not _ends_with_newline(file):
        raise pa.ArrowInvalid("its last row is incomplete")
    short_rows += padded
    rest = csv.read_csv(
        pa.py_buffer("\n".join(padded).encode()), reading, csv.ParseOptions(delimiter=delimiter), converting
    )
    return pa.concat_tables([table, rest])


def _ends_with_newline(file: File) -> bool:
    last = b""
    with file.source.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            last = block
    return last.endswith((b"\n", b"\r"))


def _labels(column: Any) -> "pd.Categorical[str]":
    raw = column.to_pandas()
    stripped = raw.cat.categories.astype("str").str.strip()
    return relabel(raw, stripped.where(~stripped.isin(_UNKNOWN)))


def _digits(column: Any) -> Any:
    """Numbers as text with a decimal point."""
    text = pc.utf8_trim_whitespace(column)
    text = pc.if_else(pc.is_in(text, pa.array(_UNKNOWN)), None, text)
    if not _any_has(text, ","):
        return text
    if _any_has(text, "."):
        raise pa.ArrowInvalid("a column has both commas and points in its numbers; save it without digit grouping")
    return pc.replace_substring(text, ",", ".")


def _any_has(text: Any, part: str) -> bool:
    return bool(pc.any(pc.match_substring(text, part)).as_py())


def _figures(column: Any) -> Any:
    if column.type == pa.string():
        column = _digits(column).cast(pa.float64())
    values = column.to_numpy()
    return np.where((values >= 0) & (values < MAX_FIGURE), values, np.nan)


def _nanoseconds(column: Any, title: str) -> "pd.Series[Any]":
    """A float holds microseconds since 1970 only to 0.25 us. Instants that a spreadsheet rounded come back missing."""
    lost = pd.Series(index=pd.RangeIndex(len(column)), dtype="Int64")
    text = _digits(column)
    if _any_has(text, "E") or _any_has(text, "e"):
        return lost
    exact = text.cast(pa.decimal128(30, 3), safe=False)
    if title.endswith("(us)"):
        exact = pc.multiply(exact, pa.scalar(Decimal(1000)))
    instants: pd.Series[Any] = exact.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    # A spreadsheet keeps 15 digits, which here are tens of microseconds.
    rounded = not _any_has(text, ".") and len(text) > 3 and ((instants > 10**18) & (instants % 10_000 == 0)).all()
    return lost if rounded else instants
