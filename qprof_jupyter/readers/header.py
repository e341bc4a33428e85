"""Find the header of a CSV file, as its tool wrote it or as a spreadsheet saved it again."""

import csv
from collections.abc import Iterable
from typing import NamedTuple

from qprof_jupyter.readers.source import Source

DELIMITERS = ",;\t"
MAX_TITLE_LINES = 50


class Header(NamedTuple):
    line: int  # from 0; titles and blank lines may come before it
    delimiter: str
    names: list[str]  # as `column_name` gives them


def column_name(text: str) -> str:
    return " ".join(text.split()).lower()


def find_header(source: Source, required: Iterable[str]) -> Header | None:
    """The first line that has all the `required` columns, in any letter case and order."""
    wanted = set(map(column_name, required))
    lines = source.head.splitlines()[:MAX_TITLE_LINES]
    for number, raw in enumerate(lines):
        line = raw.decode(errors="replace").replace("\0", "")
        if all(name.split()[0] in line.lower() for name in wanted):
            for delimiter in DELIMITERS:
                names = [
                    column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                if wanted <= set(names):
                    return Header(number, delimiter, names)
    return None
