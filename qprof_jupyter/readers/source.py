"""A file to be read, plain or gzipped, or a folder."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, TextIO

from qprof_jupyter.core.errors import ProfileError

HEAD_BYTES = 64 * 1024
MAX_BYTES = 8 * 2**30  # after decompression; ONNX Runtime stops recording at about an eighth of this
# Traces shrink 20 to 100 times, while filler approaches deflate's ceiling of 1032. The ratio exposes it long before
# MAX_BYTES would.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 64 * 2**20

_GZIP_MAGIC = b"\x1f\x8b"


_root: ContextVar[Path | None] = ContextVar("root", default=None)


@contextmanager
def confined_to(root: Path) -> Iterator[None]:
    """Open nothing outside `root`, not even a companion file that a link leads to."""
    token = _root.set(root.resolve())
    try:
        yield
    finally:
        _root.reset(token)


class Source:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)  # noqa: PTH112 - Path.is_dir raises on a path that may not be looked at

    @property
    def stem(self) -> str:
        """The file's name without its extensions: `bert` for `bert.json.gz`."""
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem

    @cached_property
    def head(self) -> bytes:
        """The start of what `open` yields, by which formats are recognised. A folder's is empty."""
        if self.is_folder:
            return b""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Stream the content, decompressed and without a byte order mark."""
        if (root := _root.get()) and not self.path.resolve().is_relative_to(root):
            raise ProfileError(f"{self.path.name} lies outside the folder that is served.")
        try:
            with ExitStack() as stack:
                stream = stack.enter_context(self.path.open("rb"))
                if os.fstat(stream.fileno()).st_size > MAX_BYTES:
                    raise _too_large(self.path.name)
                if stream.peek(2).startswith(_GZIP_MAGIC):
                    stream = stack.enter_context(io.BufferedReader(_Inflater(stream, self.path.name)))
                if stream.peek(3).startswith(codecs.BOM_UTF8):
                    stream.read(3)
                yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ProfileError(f"{self.path.name} is a damaged or cut-off gzip file. Copy it again.") from error
        except FileNotFoundError as error:
            raise ProfileError(f"{self.path} does not exist. Check the path.") from error
        except OSError as error:
            raise ProfileError(
                f"Cannot read {self.path}: {error.strerror or error}. Check the path and its permissions."
            ) from error

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """As `open`, decoded. Lines keep their own endings."""
        with self.open() as stream, io.TextIOWrapper(stream, "utf-8", "replace", newline="") as text:
            yield text


def entries(folder: Path) -> list[Path]:
    """Its files and folders, by name; none if it cannot be listed. Pipes are left out: opening one would block."""
    with suppress(OSError), os.scandir(folder) as found:
        return sorted(Path(entry) for entry in found if os.path.isfile(entry) or os.path.isdir(entry))  # noqa: PTH112, PTH113
    return []


class _Inflater(io.RawIOBase):
    """Gunzips, counting the output against the limits."""

    def __init__(self, packed: BinaryIO, name: str) -> None:
        self._packed = packed
        self._name = name
        self._unpacked = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = self._unpacked.readinto(buffer)
        size = self._unpacked.tell()
        if size > MAX_BYTES:
            raise _too_large(self._name)
        if size > EXPANSION_ALLOWANCE + MAX_EXPANSION * self._packed.tell():
            raise ProfileError(
                f"{self._name} expands more than {MAX_EXPANSION} times, which is the limit. "
                "If it is a profile, decompress it first."
            )
        return count


def _too_large(name: str) -> ProfileError:
    return ProfileError(f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Record fewer runs.")
