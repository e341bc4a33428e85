"""Open a profile that was recorded earlier or elsewhere."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.formats import read_profile
from qprof_jupyter.readers.source import Source
from qprof_jupyter.report import Report


def load(
    path: str | os.PathLike[str],
    *,
    model: Any = None,
    warmup: int | None = None,
    shapes: Mapping[str, int | Sequence[int]] | None = None,
) -> Report:
    """Read any supported file or folder. A bare `.onnx` gives its structure and costs, with nothing run.

    `model` (a path, bytes or a ModelProto) traces the recorded ops to its nodes and modules. `shapes` sets its free
    dimensions where no recording does. `warmup` overrides how many leading runs are set apart.
    """
    source = Source(path)
    is_model = _is_model(source.head)
    if is_model and model is not None:
        raise ProfileError(f"{source.path.name} is a model itself. Pass the recorded profile first, and it as model=.")
    if is_model or model is not None:
        from qprof_jupyter.api.models import describe_model, join_recorded  # onnx is slow to import

        profile = describe_model(source.path, shapes) if is_model else join_recorded(read_profile(path), model, shapes)
    elif shapes:
        raise ProfileError("shapes sets a model's free dimensions. Pass model= too.")
    else:
        profile = read_profile(path)
    return Report(profile) if warmup is None else Report(profile).with_warmup(warmup)


def _is_model(head: bytes) -> bool:
    """ONNX opens with its IR version, and goes on with another of its first fields."""
    is_onnx = len(head) > 2 and head[0] == 0x08 and 0 < head[1] < 64 and head[2] in b"\x12\x1a\x22\x28\x32\x3a\x42"
    return is_onnx or head[4:8] == b"ORTM"
