"""The target's end of a connection. Its source is sent each time, and needs only Python 3.10's standard library.

It reads lines of JSON and the files that they list, and answers in lines of `MARK verb JSON`:

    -> the cache's place, and the bundles that are needed    <- lacks: the cache's full path, and which to send
    -> those bundles, then the module to run and its files   <- progress: each line that the worker prints
    -> a byte now and then, as a sign of life                <- done: the worker's status and a size, then a zip

It may answer `refused` at any point. However it ends, it first ends the worker and removes its scratch folder.
"""
# It runs only on a POSIX target, though the type checker also reads it as if on Windows.
# mypy: disable-error-code="attr-defined"

import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

MARK = "qprof-agent"  # tells our lines from whatever a login script prints
CHUNK = 2**18
SILENCE_S = 60  # a pulled cable closes nothing, so silence must count as a hang-up
DAY_S = 86_400
KEPT_DAYS = {"bundles": 30, "scratch": 2}  # scratch is left only by a power cut or SIGKILL

Listing = list[tuple[str, int, str]]


class Refusal(Exception):
    """Its message follows the target's name."""


def main() -> None:
    for number in _endings():
        signal.signal(number, _hang_up)
    print(flush=True)  # a login script may have left a line unfinished
    try:
        _serve()
    except Refusal as refusal:
        _say("refused", str(refusal))
    except OSError as error:
        _say(
            "refused",
            f"could not write its files ({error}). Free some space there, or add ?cache=FOLDER to the target.",
        )


def _serve() -> None:
    order = _read_message()
    if missing := [name for name in ("numpy", "onnxruntime") if not find_spec(name)]:
        raise Refusal(
            f"has no {' or '.join(missing)} in {sys.executable}. Run `pip install {' '.join(missing)}` there, "
            "or add ?python=/path/to/python to the target."
        )
    cache = _open_cache(order["cache"])
    scratch = cache / "scratch" / os.urandom(8).hex()
    try:
        _stock(cache, order["bundles"], scratch)
        job = _read_message()
        _receive(job["files"], scratch / "work")
        threading.Thread(target=_listen, daemon=True).start()
        status = _run(job["module"], cache / "bundles" / job["bundle"], scratch / "work")
        with tempfile.TemporaryFile(dir=scratch) as archive:
            _pack(scratch / "work", {name for name, _, _ in job["files"]}, archive)
            shutil.rmtree(scratch, ignore_errors=True)
            _say("done", [status, archive.tell()])
            archive.seek(0)
            shutil.copyfileobj(archive, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    finally:
        _ignore_endings()
        shutil.rmtree(scratch, ignore_errors=True)


def _open_cache(place: str) -> Path:
    cache = Path(place).expanduser().absolute()
    for part, days in KEPT_DAYS.items():
        (cache / part).mkdir(mode=0o700, parents=True, exist_ok=True)
        for entry in (cache / part).iterdir():
            is_ours = len(entry.name) in (16, 32) and not entry.name.strip("0123456789abcdef")
            with contextlib.suppress(OSError):
                if is_ours and time.time() - entry.stat().st_mtime > days * DAY_S:
                    shutil.rmtree(entry)
    return cache


def _stock(cache: Path, bundles: dict[str, Listing], scratch: Path) -> None:
    """Fetch what the cache lacks. A bundle gets its name only once it is whole."""
    lacking = [key for key, listing in bundles.items() if not _is_whole(cache / "bundles" / key, listing)]
    needed, free = sum(size for key in lacking for _, size, _ in bundles[key]), shutil.disk_usage(cache).free
    if needed > free:
        raise Refusal(
            f"has {free / 1e6:,.0f} MB free in {cache}, and needs {needed / 1e6:,.0f} MB. "
            "Free some space there, or add ?cache=FOLDER to the target."
        )
    _say("lacks", [str(cache / "bundles"), lacking])
    for key, listing in bundles.items():
        home = cache / "bundles" / key
        if key in lacking:
            _receive(listing, scratch / key)
            if not _is_whole(home, listing):  # another connection may have brought it meanwhile
                shutil.rmtree(home, ignore_errors=True)
                with contextlib.suppress(OSError):
                    (scratch / key).rename(home)
        os.utime(home)


def _is_whole(folder: Path, listing: Listing) -> bool:
    return all((folder / name).is_file() and (folder / name).stat().st_size == size for name, size, _ in listing)


def _receive(listing: Listing, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, size, expected in listing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with (folder / name).open("wb") as file:
            while left := size - file.tell():
                chunk = _heard(sys.stdin.buffer.read(min(left, CHUNK)))
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())  # or writing it back would compete with the measurement
        if digest.hexdigest() != expected:
            raise Refusal(f"received {name} damaged, or it changed while it was sent. Try again.")


def _run(module: str, package_home: Path, folder: Path) -> int:
    path = os.pathsep.join(filter(None, [str(package_home), os.environ.get("PYTHONPATH")]))
    with (folder / "worker.log").open("wb") as log:
        worker = subprocess.Popen(
            [sys.executable, "-m", module, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
            start_new_session=True,
        )
    try:
        for line in worker.stdout or ():
            _say("progress", line.decode(errors="replace").strip()[:200])
        return worker.wait()
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker.pid, signal.SIGKILL)  # with whatever a vendor's library started
        worker.wait()


def _pack(folder: Path, received: set[str], archive: IO[bytes]) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
        for path in folder.rglob("*"):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and not path.is_symlink() and name not in received:
                packed.write(path, name)


def _read_message() -> Any:
    return json.loads(_heard(sys.stdin.buffer.readline()))


def _heard(data: bytes) -> bytes:
    if not data:
        _hang_up()
    signal.alarm(SILENCE_S)
    return data


def _listen() -> None:
    with contextlib.suppress(OSError):
        while os.read(0, CHUNK):
            signal.alarm(SILENCE_S)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGHUP)


def _say(verb: str, content: Any) -> None:
    print(MARK, verb, json.dumps(content), flush=True)


def _endings() -> list[signal.Signals]:
    """Not a constant, because Windows lacks some and imports this file to send it."""
    return [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGALRM]


def _ignore_endings() -> None:
    for number in _endings():
        signal.signal(number, signal.SIG_IGN)


def _hang_up(*_: object) -> None:
    _ignore_endings()
    sys.exit(1)


if __name__ == "__main__":
    main()
