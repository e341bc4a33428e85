"""Open a profile that was recorded earlier or elsewhere."""

import os
from pathlib import Path

from qprof_jupyter.readers.formats import read_profile
from qprof_jupyter.report import Report


def load(path: str | os.PathLike[str], *, warmup: int | None = None) -> Report:
    """Read any supported file or folder. `warmup` overrides how many leading runs are set apart."""
    report = Report(read_profile(Path(path).expanduser()))
    return report if warmup is None else report.with_warmup(warmup)
