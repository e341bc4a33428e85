"""Unpack what a target sent back, which is not trusted."""

import re
import zipfile
from pathlib import Path
from typing import IO

from qprof_jupyter.core.errors import ProfileError

MAX_BYTES = 8 * 2**30
MAX_FILES = 20_000


def unpack(archive: IO[bytes], folder: Path) -> None:
    """zipfile makes no links or devices, and reads no more of a file than its stated size."""
    try:
        with zipfile.ZipFile(archive) as packed:
            entries = packed.infolist()
            check_size(sum(entry.file_size for entry in entries), len(entries))
            for entry in entries:
                if not all(map(is_plain_name, entry.filename.split("/"))):
                    raise ProfileError(f"The target sent a file named {entry.filename!r}. Check that machine.")
            packed.extractall(folder)
    except (ProfileError, OSError):
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise ProfileError(f"The target's results arrived damaged ({error}). Try again.") from error


def check_size(size: int, files: int = 1) -> None:
    if size > MAX_BYTES or files > MAX_FILES:
        raise ProfileError(f"The target's results exceed {MAX_BYTES // 2**30} GB or {MAX_FILES:,} files. Lower runs.")


def is_plain_name(name: str) -> bool:
    return name not in ("", ".", "..") and not re.search(r"[/\\]|^\w:", name) and name.isprintable()
