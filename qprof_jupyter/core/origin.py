"""Where a profiled model can be read again. It is kept in memory only."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Origin:
    model: Path | bytes = field(repr=False)
    stamps: dict[Path, tuple[int, int] | None] = field(repr=False)

    @classmethod
    def of(cls, model: Path | bytes, weight_files: Iterable[str]) -> Self:
        files = [model, *(model.parent / name for name in weight_files)] if isinstance(model, Path) else []
        return cls(model, {path: _stamp(path) for path in files})

    def changed_files(self) -> list[Path]:
        return [path for path, stamp in self.stamps.items() if _stamp(path) != stamp]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
