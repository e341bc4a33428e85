"""Run configurations here or on an executor, never two on one machine at once."""

import contextlib
import hashlib
import platform
import re
import time
from collections.abc import Iterator, Sequence
from concurrent import futures
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.sweep import Row, figures_of
from qprof_jupyter.api.progress import redirected
from qprof_jupyter.api.sweeping.grid import Configuration
from qprof_jupyter.capture.assemble import scratch_folder
from qprof_jupyter.capture.remote.address import parse_address
from qprof_jupyter.capture.worker import Progress
from qprof_jupyter.core.cache import cache_folder
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.files import write_file
from qprof_jupyter.core.storage import load_profile, save_profile

ON_THIS_MACHINE = re.compile(r"(localhost|127\.0\.0\.1)(:\d+)?|::1|emulator-\d+")


class _Outcome(NamedTuple):
    row: Row
    report: bytes | None = None  # as a .qprof file, since an executor may share no disk with us


def run_all(
    configurations: Sequence[Configuration], executor: Any, folder: Path, progress: Progress
) -> list[Row | None]:
    """A row for each configuration, or None for those that an interrupt left undone."""
    rows: list[Row | None] = [None] * len(configurations)
    with contextlib.suppress(KeyboardInterrupt):
        for index, configuration in enumerate(configurations):
            rows[index] = _resumed(folder / configuration.file_name)
        waiting = {index: one for index, one in enumerate(configurations) if rows[index] is None}
        # Even a remote profile is analysed here, which would disturb a local measurement.
        uses_this_machine = any(ON_THIS_MACHINE.fullmatch(_board(one) or "localhost") for one in waiting.values())

        def show(*_: object) -> None:
            done = len(rows) - rows.count(None)
            progress(f"Configuration {min(done + 1, len(rows))} of {len(rows)}", done / len(rows))

        if executor is None:
            outcomes: Iterator[tuple[int, _Outcome]] = (
                (i, _measure(one, uses_this_machine, show)) for i, one in waiting.items()
            )
        else:
            outcomes = _on_executor(waiting, executor, uses_this_machine, show)
        with contextlib.closing(outcomes):  # type: ignore[type-var]
            for index, outcome in outcomes:
                if outcome.report:
                    write_file(folder / configurations[index].file_name, outcome.report)
                rows[index] = outcome.row
    return rows


def _resumed(path: Path) -> Row | None:
    with contextlib.suppress(ProfileError):  # a damaged file is measured again
        return figures_of(Results(load_profile(path))) if path.exists() else None
    return None


def _on_executor(
    waiting: dict[int, Configuration], executor: Any, uses_this_machine: bool, show: Progress
) -> Iterator[tuple[int, _Outcome]]:
    """Workers on different machines share no lock, so each board is given one task at a time."""
    running: dict[futures.Future[_Outcome], tuple[int, str | None]] = {}
    try:
        while waiting or running:
            busy = {board for _, board in running.values()}
            for index, board in [(index, _board(configuration)) for index, configuration in waiting.items()]:
                if board is None or board not in busy:
                    running[executor.submit(_measure, waiting.pop(index), uses_this_machine)] = index, board
                    busy.add(board)
            show("", 0)
            for future in futures.wait(running, timeout=0.5, return_when=futures.FIRST_COMPLETED).done:
                error = future.exception()
                yield (
                    running.pop(future)[0],
                    _Outcome({"error": f"The executor failed: {error!r}"}) if error else future.result(),
                )
    finally:
        for future in running:
            future.cancel()


def _measure(configuration: Configuration, uses_this_machine: bool, progress: Progress = lambda *_: None) -> _Outcome:
    place = _board(configuration) or platform.node()
    try:
        with _lock(platform.node() if uses_this_machine else place), redirected(progress), scratch_folder() as folder:
            started = time.time()
            profile = configuration.function(*configuration.subject, **configuration.arguments).profile
            where = {"machine_id": _short_hash(place), "started": started, "ended": time.time()}
            profile = replace(profile, metadata={**profile.metadata, "sweep": where})
            save_profile(profile, folder / "report")
            return _Outcome(figures_of(Results(profile)), (folder / "report").read_bytes())
    except ProfileError as error:
        return _Outcome({"error": str(error)})
    except Exception as error:  # the other configurations are still worth running
        return _Outcome({"error": f"{type(error).__name__}: {error}"})


def _board(configuration: Configuration) -> str | None:
    with contextlib.suppress(ProfileError):  # no target; or a bad one, which its own row will explain
        return parse_address(configuration.arguments.get("target")).transport.name.lower()
    return None


def _lock(machine: str) -> FileLock:
    """Named after the machine, because a cluster's machines may share the folder."""
    return FileLock(cache_folder() / f"measuring-{_short_hash(machine)}.lock")


def _short_hash(name: str) -> str:
    """Tells machines apart, in files that may hold no host name."""
    return hashlib.sha256(name.encode()).hexdigest()[:6]
