"""Contain the files and the chatter of vendors' libraries."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from qprof_jupyter.capture.worker import protocol
from qprof_jupyter.core.errors import ProfileError

_OUR_OWN = shutil.ignore_patterns(protocol.REQUEST, protocol.ARRAYS, protocol.RESULT, "probe*", "nul")


def artifacts_folder(path: str | os.PathLike[str]) -> Path:
    """Checked before the work starts. It must be new or empty, so that two captures never mix."""
    folder = Path(path).expanduser().absolute()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ProfileError(f"artifacts needs a new or empty folder, and {folder} is neither.")
    return folder


def keep_artifacts(scratch: Path, folder: Path) -> None:
    shutil.copytree(scratch, folder, ignore=_OUR_OWN, dirs_exist_ok=True)


@contextlib.contextmanager
def contained(folder: Path) -> Iterator[None]:
    """For a vendor's library in this process: it writes to the working directory and straight to the descriptors."""
    with contextlib.chdir(folder), Path(protocol.LOG).open("ab") as log, contextlib.ExitStack() as restore:
        for descriptor in (1, 2):
            original = os.dup(descriptor)
            restore.callback(os.close, original)
            restore.callback(os.dup2, original, descriptor)
            os.dup2(log.fileno(), descriptor)
        yield
