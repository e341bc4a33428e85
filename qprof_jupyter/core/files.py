"""Write a file so that it is either whole or unchanged."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from qprof_jupyter.core.errors import ProfileError

MODEL_SUFFIXES = (".onnx", ".ort")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once the block has ended without an error."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    # Not `tempfile`, whose files only their owner can read.
    draft = target.parent / f".qprof-{secrets.token_hex(8)}.tmp"
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # no earlier file, or a file system without modes
                shutil.copymode(target, draft)
            yield file
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise ProfileError(
            f"Cannot write {path}: {error.strerror or error}. Give a file name in a folder that you can write to."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: bytes) -> Path:
    path = Path(path).expanduser()
    with atomic_write(path) as file:
        file.write(content)
    return path


def has_model_suffix(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in MODEL_SUFFIXES
