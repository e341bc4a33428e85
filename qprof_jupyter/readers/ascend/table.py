"""Read the columns of an Ascend CSV file: labels as categories, figures as floats, instants as whole nanoseconds."""

import io
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from csv import Error as CsvError
from csv import reader as csv_reader
from csv import writer as csv_writer
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.kinds import Columns
from qprof_jupyter.readers.header import Header

MAX_FIGURE = 1e30  # leaves room to multiply and add without overflow
MAX_SHORT_ROWS = 10_000
_UNKNOWN = ["", "N/A", "NA", "n/a", "na", "N/a", "N/A\t"]
_LABEL = pa.dictionary(pa.int32(), pa.string())
_BLOCK_BYTES = 8 * 2**20
_SAMPLE_ROWS = 1000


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
    titles = {name: _title(file, options) for name, options in {**instants, **labels, **figures}.items()}
    # Only where commas separate the cells is the decimal mark certain.
    figure_type = pa.float64() if file.header.delimiter == "," else pa.string()
    types = dict.fromkeys(labels, _LABEL) | dict.fromkeys(figures, figure_type) | dict.fromkeys(instants, pa.string())
    try:
        table = _parse(file, {title: types[name] for name, title in titles.items() if title}, short_rows)
        index = pd.RangeIndex(table.num_rows)
        parsed = dict(zip(table.column_names, table.columns, strict=True))
        del table  # each column's memory is then reused as soon as it has been converted

        def convert(name: str, title: str | None) -> Any:
            if title is None:
                return constant(None, len(index)) if name in labels else pd.Series(index=index, dtype=float)
            column = parsed.pop(title)
            if name in labels:
                return _labels(column)
            return _figures(column) if name in figures else _nanoseconds(column, title)

        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow and numpy release the interpreter's lock
            columns = dict(zip(titles, pool.map(convert, titles, titles.values()), strict=True))
    except (pa.ArrowException, CsvError, UnicodeError) as error:
        cause = re.sub(r"Row #\d+: ", "", str(error))[:160]  # Arrow counts rows from the start of a block
        raise ProfileError(
            f"{file.name} is cut off, damaged or not UTF-8 text ({cause}). Copy or export it again."
        ) from error
    frame = pd.DataFrame(columns, copy=False)
    frame = frame.astype(dict.fromkeys(labels, "category") | dict.fromkeys(instants, "Int64"))
    if not all(frame[name].hasnans for name in frame):
        return frame
    return frame.dropna(how="all").reset_index(drop=True)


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
    delimiter = file.header.delimiter
    parse = partial(
        csv.read_csv,
        read_options=csv.ReadOptions(column_names=file.header.names),
        parse_options=csv.ParseOptions(delimiter=delimiter),
        convert_options=csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=_UNKNOWN, strings_can_be_null=True
        ),
    )
    tables = [pa.schema(types).empty_table()]
    preamble = b"".join(file.source.head.splitlines(keepends=True)[: file.header.line + 1])
    with file.source.open() as stream:
        stream.read(len(preamble))
        # Arrow gets bytes, not the stream: its threads would go on reading that after an error has closed it.
        while block := stream.read(_BLOCK_BYTES) + stream.readline():
            try:
                tables.append(parse(pa.py_buffer(block)))
            except pa.ArrowInvalid:
                tables.append(parse(pa.py_buffer(_evened(block, file.header, short_rows))))
    return pa.concat_tables(tables)


def _evened(block: bytes, header: Header, short_rows: list[str] | None) -> bytes:
    """Drop blank rows and stray spaces, and pad short rows. One with no line end is where the file was cut off."""
    evened = io.StringIO()
    writer = csv_writer(evened, delimiter=header.delimiter)
    for line in map(bytes.decode, block.splitlines(keepends=True)):
        cells = [cell.strip() for cell in next(csv_reader([line], delimiter=header.delimiter, skipinitialspace=True))]
        lacking = len(header.names) - len(cells)
        if not any(cells):
            continue
        if lacking > 0 and short_rows is not None and line.endswith("\n") and len(short_rows) < MAX_SHORT_ROWS:
            short_rows.append(line)
            cells += [""] * lacking
        writer.writerow(cells)
    return evened.getvalue().encode() or b"\n"


def _labels(column: Any) -> "pd.Categorical[str]":
    raw = column.to_pandas()
    stripped = raw.cat.categories.astype("str").str.strip()
    return relabel(raw, stripped.where(~stripped.isin(_UNKNOWN)))


def _digits(column: Any) -> Any:
    """Numbers as text with a decimal point."""
    text = pc.utf8_trim_whitespace(column)
    unknown = pc.is_in(text, pa.array(_UNKNOWN))
    if pc.any(unknown).as_py():
        text = pc.if_else(unknown, None, text)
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
    values = column.combine_chunks().to_numpy(zero_copy_only=False)
    impossible = (values < 0) | (values > MAX_FIGURE)
    return np.where(impossible, np.nan, values) if impossible.any() else values


def _nanoseconds(column: Any, title: str) -> "pd.Series[Any]":
    """A float holds microseconds since 1970 only to 0.25 us. Instants that a spreadsheet rounded come back missing."""
    lost = pd.Series(index=pd.RangeIndex(len(column)), dtype="Int64")
    text = _digits(column)
    opening = pc.utf8_upper(text.slice(0, _SAMPLE_ROWS))  # a spreadsheet treats the whole column alike
    if _any_has(opening, "E"):
        return lost
    exact = text.cast(pa.decimal128(30, 3 if title.endswith("(us)") else 0), safe=False)
    unscaled = exact.combine_chunks().view(pa.decimal128(30, 0))
    instants: pd.Series[Any] = unscaled.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    # A spreadsheet keeps 15 digits, which here are tens of microseconds.
    rounded = not _any_has(opening, ".") and len(text) > 3 and ((instants > 10**18) & (instants % 10_000 == 0)).all()
    return lost if rounded else instants
