"""Carry out the request in a folder, as a process of its own.

Progress goes to standard output as lines of `fraction stage`. The process ends when its standard input closes, so that
it never outlives whoever asked.
"""

import os
import sys
import threading
import time
from pathlib import Path

from .measuring import measure
from .protocol import FAILURE, LOG, read_request, write_result

INTERVAL_S = 0.2


def main(folder: Path) -> None:
    os.chdir(folder)  # vendors' libraries drop files in the working directory
    channel = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    with Path(LOG).open("wb") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    lifeline = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:  # on Windows, a library can hang as it loads while stdin is being read
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_exit_when_abandoned, args=(lifeline,), daemon=True).start()
    due, last_stage = 0.0, ""

    def progress(stage: str, fraction: float) -> None:
        nonlocal due, last_stage
        if stage != last_stage or time.monotonic() >= due:
            print(f"{fraction:.4f} {stage}", file=channel)
            due, last_stage = time.monotonic() + INTERVAL_S, stage

    try:
        write_result(measure(read_request(folder), folder, progress), folder)
    except Exception as error:
        Path(FAILURE).write_text(str(error) or type(error).__name__, encoding="utf-8")
    os._exit(0)  # some vendors' libraries crash or hang while they unload


def _exit_when_abandoned(lifeline: int) -> None:
    while os.read(lifeline, 1024):
        pass
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
