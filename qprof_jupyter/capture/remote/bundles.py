"""Sets of files that a target keeps under the hash of their content."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import onnx

from qprof_jupyter.capture import worker
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.weightless import external_files, is_ort_format, read_weightless

WORKER = "qprof_worker"  # the package's name on the target


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, Path | bytes]  # by relative name; a model comes before its weights

    @cached_property
    def listing(self) -> list[tuple[str, int, str]]:
        """Each file's name, size and hash."""
        return [(name, *_measure(content)) for name, content in self.files.items()]

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.listing).encode()).hexdigest()[:32]

    def open(self, name: str) -> BinaryIO:
        content = self.files[name]
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def worker_bundle() -> Bundle:
    return Bundle({f"{WORKER}/{path.name}": path for path in sorted(Path(worker.__file__).parent.glob("*.py"))})


def model_bundle(model: Path | bytes) -> Bundle:
    """The model goes under a fixed name, so that a renamed copy is not sent again."""
    if is_ort_format(model):
        return Bundle({"qprof-model.ort": model})
    proto = read_weightless(model)
    folder = model.parent if isinstance(model, Path) else Path()
    files = {"qprof-model.onnx": model}
    for name in sorted(external_files(proto) | _context_files(proto)):
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts or not (folder / name).is_file():
            raise ProfileError(f"The model needs {name}, which is not within its folder. Save the two together.")
        files[str(relative)] = folder / name
    return Bundle(files)


def _context_files(proto: onnx.ModelProto) -> set[str]:
    """What a provider compiled earlier and left beside the model."""
    names = set()
    for node in proto.graph.node:
        attributes = {attribute.name: attribute for attribute in node.attribute} if node.op_type == "EPContext" else {}
        if {"embed_mode", "ep_cache_context"} <= attributes.keys() and attributes["embed_mode"].i == 0:
            names.add(attributes["ep_cache_context"].s.decode())
    return names - {""}


def _measure(content: Path | bytes) -> tuple[int, str]:
    if isinstance(content, bytes):
        return len(content), hashlib.sha256(content).hexdigest()
    status = content.stat()
    return status.st_size, _file_hash(content, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=1024)
def _file_hash(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
