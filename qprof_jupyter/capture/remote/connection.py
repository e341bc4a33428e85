"""Our end of a connection: one command on the target, which takes files, runs a module and sends files back.

`agent` describes the exchange. It blocks on pipes, so it has a thread, while the caller's stays free to show progress,
time out and be interrupted. Ending the local program is what tells the target to stop and clean up.
"""

import contextlib
import json
import queue
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from qprof_jupyter.capture.child import follow
from qprof_jupyter.capture.remote import agent
from qprof_jupyter.capture.remote.address import Address
from qprof_jupyter.capture.remote.archive import check_size, unpack
from qprof_jupyter.capture.remote.bundles import Bundle, worker_bundle
from qprof_jupyter.capture.remote.transport import remedy_for
from qprof_jupyter.capture.worker import Progress
from qprof_jupyter.core.errors import ProfileError

T = TypeVar("T")

HEARTBEAT_S = 5
MAX_LINE = 2**16
COMPLAINT_BYTES = 4096
OLD_PYTHON, NOT_EXECUTABLE, NOT_FOUND = 125, 126, 127  # the last two are the shell's
# The working directory leaves the path, so that a file in the user's home cannot stand in for a module.
_LOADER = (
    f"import sys; sys.version_info < (3, 10) and sys.exit({OLD_PYTHON}); sys.path[:] = filter(None, sys.path); "
    "exec(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))"
)


@dataclass(frozen=True)
class Errand:
    module: str  # of the worker; it is given the folder to work in
    bundles: Sequence[Bundle] = ()
    files: Callable[[str], Bundle] = lambda shelf: Bundle({})  # for that folder, given where the bundles are kept


def carry_out(address: Address, errand: Errand, folder: Path, progress: Progress, timeout_s: float) -> int:
    """Bring what the module wrote into `folder`, and return its exit status."""
    with tempfile.TemporaryFile() as complaints, tempfile.TemporaryFile() as archive:
        process = _connect(address, complaints)
        exchange = _Exchange(address, process, archive)
        thread = threading.Thread(target=exchange.hold, args=(errand,), name="qprof-remote", daemon=True)
        try:
            thread.start()
            follow(exchange.lines, progress, timeout_s, address.transport.name)
            status = exchange.status.result()
        except (EOFError, BrokenPipeError) as error:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout=2)
            raise _explain(address, process.returncode, _tail(complaints), exchange.answered) from error
        finally:
            process.kill()
            process.wait()
            thread.join(timeout=1)
        unpack(archive, folder)
    return status


def _connect(address: Address, complaints: IO[bytes]) -> "subprocess.Popen[bytes]":
    home, python = ('"$HOME"/', address.python[2:]) if address.python.startswith("~/") else ("", address.python)
    command = address.transport.command(f"exec {home}{shlex.quote(python)} -c {shlex.quote(_LOADER)}")
    try:  # a new session has no terminal for a jump host to prompt on
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints, start_new_session=True
        )
    except OSError as error:
        raise ProfileError(f"Cannot run {command[0]} ({error.strerror}). Install it, and put it on PATH.") from error


class _Exchange:
    def __init__(self, address: Address, process: "subprocess.Popen[bytes]", archive: IO[bytes]) -> None:
        self.lines: queue.Queue[str | None] = queue.Queue()
        self.status: Future[int] = Future()
        self.answered = False
        self._address, self._archive = address, archive
        self._outgoing, self._incoming = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self._over = threading.Event()

    def hold(self, errand: Errand) -> None:
        try:
            self._send(errand)
            threading.Thread(target=self._beat, daemon=True).start()
            self.status.set_result(self._fetch())
        except Exception as error:
            self.status.set_exception(error)
        finally:
            self._over.set()
            self.lines.put(None)
            self._incoming.close()
            with contextlib.suppress(OSError):
                self._outgoing.close()

    def _send(self, errand: Errand) -> None:
        self.lines.put("0 Connecting")
        code, source = worker_bundle(), Path(agent.__file__).read_bytes()
        bundles = {bundle.key: bundle for bundle in (code, *errand.bundles)}
        with contextlib.suppress(BrokenPipeError):  # the next read gets the reason, if the target gave one
            self._outgoing.write(b"%d\n%b" % (len(source), source))
            self._tell(cache=self._address.cache, bundles={key: bundle.listing for key, bundle in bundles.items()})
        shelf, lacking = self._await("lacks", tuple[str, list[str]])
        files = errand.files(shelf)
        with contextlib.suppress(BrokenPipeError):
            for key, bundle in bundles.items():
                if key in lacking:
                    self._upload(bundle, "Sending the worker" if bundle is code else "Sending the model")
            self._tell(module=errand.module, bundle=code.key, files=files.listing)
            self._upload(files, "Sending the inputs")

    def _tell(self, **message: Any) -> None:
        self._outgoing.write(json.dumps(message).encode() + b"\n")
        self._outgoing.flush()

    def _upload(self, bundle: Bundle, stage: str) -> None:
        sent, total = 0, sum(size for _, size, _ in bundle.listing)
        for name, size, _ in bundle.listing:
            with bundle.open(name) as file:
                while left := size - file.tell():
                    if not (chunk := file.read(min(left, agent.CHUNK))):
                        raise ProfileError("The model changed while it was sent. Try again.")
                    sent += self._outgoing.write(chunk)
                    self.lines.put(f"{sent / total:.6f} {stage}")
        self._outgoing.flush()

    def _beat(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            while not self._over.wait(HEARTBEAT_S):
                self._tell()

    def _fetch(self) -> int:
        status, size = self._await("done", tuple[int, int])
        check_size(size)
        while (left := size - self._archive.tell()) > 0:
            if not self._archive.write(self._incoming.read(min(left, agent.CHUNK))):
                raise EOFError
            self.lines.put(f"{self._archive.tell() / size:.6f} Fetching the results")
        return status

    def _await(self, wanted: str, shape: type[T]) -> T:
        name = self._address.transport.name
        while line := self._incoming.readline(MAX_LINE):
            words = line.decode(errors="replace").split(" ", 2)
            if len(words) < 3 or words[0] != agent.MARK or not line.endswith(b"\n"):
                continue
            self.answered = True
            _, verb, content = words
            try:
                if verb == wanted:
                    return msgspec.json.decode(content, type=shape)
                text = msgspec.json.decode(content, type=str)
            except msgspec.DecodeError as error:
                raise ProfileError(f"{name} gave an answer that makes no sense ({error}). Try again.") from error
            if verb == "refused":
                raise ProfileError(f"{name} {text}")
            self.lines.put(text)
        raise EOFError


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, 2) - COMPLAINT_BYTES))
    return file.read().decode(errors="replace").strip()


def _explain(address: Address, status: int | None, complaint: str, answered: bool) -> ProfileError:
    transport = address.transport
    last_words = "".join(f"\n{transport.kind}: {line[:300]}" for line in complaint.splitlines()[-3:])
    if answered:
        return ProfileError(f"The connection to {transport.name} was lost. Check that it is on, and retry.{last_words}")
    if status in (NOT_FOUND, NOT_EXECUTABLE):
        return ProfileError(f"{transport.name} has no Python to run as {address.python}. {transport.no_python}")
    if status == OLD_PYTHON:
        return ProfileError(
            f"{address.python} on {transport.name} is older than 3.10. Choose another with ?python=PATH."
        )
    remedy = remedy_for(transport, complaint) or f"Check that {transport.kind} gets a POSIX shell there."
    return ProfileError(f"Cannot reach {transport.name}. {remedy}{last_words}")
