"""XRT's `summary.csv`: a version and the program's running time, with no layer data."""

import re
from typing import NamedTuple

from qprof_jupyter.readers.ryzenai.vaiml import read_text
from qprof_jupyter.readers.source import Source


class Summary(NamedTuple):
    xrt_version: str | None
    run_time_ms: float | None
    written_ms: int | None  # since the epoch


def read_summary(source: Source) -> Summary:
    text = read_text(source).replace('"', "")
    version = re.search(r"(?i)XRT build version: *([\d.]+)", text)
    written = re.search(r"(?i)Msec since Epoch: *(\d{1,18})", text)
    time = re.search(
        r"(?i)APPLICATION_RUN_TIME_MS(?:,all,(\d+(?:\.\d+)?)|[;\t]all[;\t](\d+(?:[.,]\d+)?))[,;\t\r\n]", text
    )
    return Summary(
        version[1] if version else None,
        float((time[1] or time[2]).replace(",", ".")) if time else None,
        int(written[1]) if written else None,
    )
