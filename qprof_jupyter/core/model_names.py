"""What a report calls a model."""

import contextlib
import re
from pathlib import Path

import msgspec

UNNAMED = "model"
_HUB_FOLDER = re.compile(r"models--(?:.+?--)?(.+)")


class _Config(msgspec.Struct):
    model_type: str


def name_of_model(path: str | Path) -> str:
    """The file's stem. Hugging Face calls every export `model`, so there its repository or architecture stands in."""
    path = Path(path).absolute()
    generic = re.fullmatch(rf"{UNNAMED}([_-].*)?", path.stem)
    known = generic and (_repository(path) or _architecture(path))
    return f"{known}{generic[1] or ''}" if generic and known else path.stem


def _repository(path: Path) -> str | None:
    cached = (_HUB_FOLDER.fullmatch(folder.parent.name) for folder in path.parents if folder.name == "snapshots")
    return next((match[1] for match in cached if match), None)


def _architecture(path: Path) -> str | None:
    """Not the folder's name, which may be a temporary one or the user's own."""
    folder = path.parent.parent if path.parent.name == "onnx" else path.parent
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / "config.json").read_bytes(), type=_Config).model_type
    return None
