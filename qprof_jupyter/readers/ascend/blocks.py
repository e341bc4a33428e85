"""Parse an Ascend CSV file in blocks of rows, several at a time."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from csv import reader as csv_reader
from csv import writer as csv_writer
from typing import Any, BinaryIO, TypeVar

import pyarrow as pa
from pyarrow import csv

from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.header import Header

BLOCK_BYTES = 4 * 2**20
MAX_SHORT_ROWS = 10_000
UNKNOWN = ["", "N/A", "NA", "n/a", "na", "N/a", "N/A\t"]
_THREADS = min(pa.cpu_count(), 8)  # Arrow and numpy release the interpreter's lock

Digest = TypeVar("Digest")


def map_blocks(
    file: File, types: dict[str, Any], digest: Callable[[Any], Digest], short_rows: list[str] | None
) -> list[Digest]:
    """What `digest` makes of each block, in the file's order. It gets an Arrow table of the columns in `types`.

    One thread reads, parses and digests a block, and so keeps reusing the same little memory.
    """
    header = file.header
    assert header
    splitting = csv.ParseOptions(delimiter=header.delimiter)
    typing = csv.ConvertOptions(
        column_types=types, include_columns=list(types), null_values=UNKNOWN, strings_can_be_null=True
    )
    digests: list[Any] = []
    turn = threading.Lock()

    def parse(text: bytes) -> Any:
        at_once = csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(text) + 1)
        return csv.read_csv(pa.py_buffer(text), at_once, splitting, typing)

    def work(stream: BinaryIO) -> None:
        while True:
            with turn:
                if not (text := stream.read(BLOCK_BYTES) + stream.readline()):
                    return
                position = len(digests)
                digests.append(None)
            try:
                rows = parse(text)
            except pa.ArrowInvalid:
                rows = parse(_evened(text, header, short_rows))
            digests[position] = digest(rows)

    preamble = b"".join(file.source.head.splitlines(keepends=True)[: header.line + 1])
    # The stream closes first, which stops the other threads after an error.
    with ThreadPoolExecutor(_THREADS) as pool, file.source.open() as stream:
        stream.read(len(preamble))
        for worker in as_completed([pool.submit(work, stream) for _ in range(_THREADS)]):
            worker.result()
    return digests or [digest(pa.schema(types).empty_table())]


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
