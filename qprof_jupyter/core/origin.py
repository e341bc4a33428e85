"""Where a profiled model can be read again, and whether it is still the same. It is kept in memory only."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self


class FileVersion(NamedTuple):
    path: Path
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: str | Path) -> Self | None:
        try:
            status = Path(path).stat()
        except OSError:
            return None
        return cls(Path(path).absolute(), status.st_size, status.st_mtime_ns)

    def is_current(self) -> bool:
        return FileVersion.of(self.path) == self


@dataclass(frozen=True)
class Origin:
    model: Path | bytes = field(repr=False)
    versions: dict[Path, FileVersion | None] = field(repr=False)

    @classmethod
    def of(cls, model: Path | bytes, weight_files: Iterable[str]) -> Self:
        files = [model, *(model.parent / name for name in weight_files)] if isinstance(model, Path) else []
        return cls(model, {path: FileVersion.of(path) for path in files})

    def changed_files(self) -> list[Path]:
        return [path for path, version in self.versions.items() if FileVersion.of(path) != version]
