"""Run the worker in another process, so that a vendor's compiler cannot take the kernel down with it."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import msgspec

from qprof_jupyter.capture import worker
from qprof_jupyter.capture.worker import Progress, Request, Result, protocol
from qprof_jupyter.core.errors import ProfileError

LOG_LINES = 5


def measure_in_child(request: Request, folder: Path, progress: Progress, timeout_s: float) -> Result:
    protocol.write_request(request, folder)
    command = [sys.executable, "-m", worker.__name__, str(folder)]
    status = supervise(command, progress, timeout_s, os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    return read_answer(folder, status)


def supervise(command: Sequence[str], progress: Progress, timeout_s: float, env: dict[str, str] | None = None) -> int:
    """Relay a worker's progress, and return its exit status. It is ended if it gets no further for `timeout_s`."""
    lines: queue.Queue[str | None] = queue.Queue()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        reader = threading.Thread(target=_forward, args=(process.stdout, lines), daemon=True)
        reader.start()
        try:
            follow(lines, progress, timeout_s)
            return process.wait()
        finally:
            process.kill()
            reader.join(timeout=1)


def read_answer(folder: Path, status: int) -> Result:
    """What the runtime raised in the worker is raised again here."""
    if (folder / protocol.RESULT).exists():
        try:
            return msgspec.convert(json.loads((folder / protocol.RESULT).read_bytes()), Result)
        except (ValueError, msgspec.ValidationError) as error:
            raise ProfileError(f"The worker's result is damaged ({error}). Try again.") from error
    if (folder / protocol.FAILURE).exists():
        raise RuntimeError((folder / protocol.FAILURE).read_text(encoding="utf-8", errors="replace"))
    raise crash(
        folder, status, "The backend crashed", "Try other options or a smaller model, and check the free memory."
    )


def crash(folder: Path, status: int, what: str, remedy: str) -> ProfileError:
    log = folder / protocol.LOG
    last_words = log.read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES:] if log.exists() else []
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return ProfileError(f"{what}: its process {how}. {remedy}" + "".join(f"\n{line[:300]}" for line in last_words))


def _forward(stream: IO[bytes], lines: "queue.Queue[str | None]") -> None:
    for line in stream:
        lines.put(line.decode(errors="replace").strip())
    lines.put(None)


def follow(lines: "queue.Queue[str | None]", progress: Progress, timeout_s: float, who: str = "The backend") -> None:
    """Relay lines of `fraction stage` until None."""
    stage, fraction, moved_at = "Starting", 0.0, time.monotonic()
    while time.monotonic() - moved_at < timeout_s:
        try:
            line = lines.get(timeout=0.2)
        except queue.Empty:
            line = ""
        if line is None:
            return
        number, _, text = line.partition(" ")
        if number.replace(".", "", 1).isdecimal() and (text, float(number)) != (stage, fraction):
            stage, fraction, moved_at = text, float(number), time.monotonic()
        progress(stage, fraction)
    raise ProfileError(
        f"{who} got no further for {timeout_s:g} s ({stage.lower()}), and was stopped. "
        "If the model needs longer, raise timeout."
    )
