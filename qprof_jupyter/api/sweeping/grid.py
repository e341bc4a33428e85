"""Expand lists of values into configurations."""

import hashlib
import inspect
import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from qprof_jupyter.api.operators import profile_op
from qprof_jupyter.api.profiling import profile
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.model_names import UNNAMED, name_of_model
from qprof_jupyter.core.origin import FileVersion
from qprof_jupyter.graph.weightless import external_files, read_weightless
from qprof_jupyter.report import Report

MAX_CONFIGURATIONS = 10_000
SWEPT = ("backend", "soc", "target", "threads", "dtype")
SWEPT_BY_KEY = ("shapes", "options")
RESERVED = ("model", "configuration", "error", "machine", "workload", *SWEPT)


@dataclass(frozen=True)
class Configuration:
    labels: dict[str, Any]  # what tells it from the others
    function: Callable[..., Report]
    subject: tuple[Any, ...]
    arguments: dict[str, Any]
    file_name: str  # changes with anything that would change the result


class _Axis(NamedTuple):
    argument: str
    key: str | None
    values: list[Any]


class _Subject(NamedTuple):
    labels: dict[str, Any]
    positional: tuple[Any, ...]


def model_grid(model: Any, arguments: Mapping[str, Any]) -> list[Configuration]:
    several = model.values() if isinstance(model, Mapping) else model
    models = list(several) if isinstance(model, Mapping | list | tuple) else [model]
    if not all(isinstance(one, str | os.PathLike | bytes | onnx.ModelProto) for one in models):
        raise ProfileError("A sweep takes models as paths, bytes or ModelProtos. Export or save any other kind first.")
    names = list(map(str, model)) if isinstance(model, Mapping) else _names(models)
    located = [Path(one).expanduser().absolute() if isinstance(one, str | os.PathLike) else one for one in models]
    subjects = [_Subject({"model": name}, (one,)) for name, one in zip(names, located, strict=True)]
    return _grid(profile, subjects, arguments, also_allowed=())


def operator_grid(op_type: str, shapes: Sequence[Sequence[Any]], arguments: Mapping[str, Any]) -> list[Configuration]:
    if not all(
        isinstance(inputs, list | tuple) and not any(isinstance(one, int) for one in inputs) for inputs in shapes
    ):
        raise ProfileError("shapes lists the cases, each a list of inputs: [[(8, 8), (8, 8)], [(64, 64), (64, 64)]].")
    subjects = [
        _Subject({"model": op_type, "shapes": ", ".join(map(_text, inputs))}, (op_type, inputs)) for inputs in shapes
    ]
    return _grid(profile_op, subjects, arguments, also_allowed=("dtype", "attributes", "domain", "constants"))


def _grid(
    function: Callable[..., Report], subjects: list[_Subject], arguments: Mapping[str, Any], also_allowed: Sequence[str]
) -> list[Configuration]:
    allowed = {*inspect.signature(profile).parameters, *also_allowed} - {"artifacts"}
    if unknown := arguments.keys() - allowed:
        raise ProfileError(f"A sweep has no argument {unknown.pop()!r}.")
    axes = list(_axes(arguments))
    count = len(subjects) * math.prod(len(axis.values) for axis in axes)
    if not 0 < count <= MAX_CONFIGURATIONS:
        raise ProfileError(f"These values make {count:,} configurations. A sweep takes 1 to {MAX_CONFIGURATIONS:,}.")
    fixed = {name: value for name, value in arguments.items() if name not in {axis.argument for axis in axes}}
    configurations = []
    for subject in subjects:
        identity = _digest([subject.positional, fixed])
        for values in itertools.product(*(axis.values for axis in axes)):
            chosen, labels = _choose(axes, values)
            file_name = f"{_digest([identity, chosen])}.qprof"
            configurations.append(
                Configuration(subject.labels | labels, function, subject.positional, fixed | chosen, file_name)
            )
    return configurations


def _axes(arguments: Mapping[str, Any]) -> Iterator[_Axis]:
    for name, given in arguments.items():
        if name in SWEPT_BY_KEY and isinstance(given, Mapping):
            # A tuple is one whole shape, so only a list or a range is swept.
            yield from (_Axis(name, key, list(v) if isinstance(v, list | range) else [v]) for key, v in given.items())
        elif name in (*SWEPT, *SWEPT_BY_KEY) and given is not None:
            is_many = isinstance(given, list | range) or (isinstance(given, tuple) and name != "dtype")
            yield _Axis(name, None, list(given) if is_many else [given])


def _choose(axes: Sequence[_Axis], values: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    chosen: dict[str, Any] = {}
    labels: dict[str, Any] = {}
    for axis, value in zip(axes, values, strict=True):
        if axis.key is None:
            chosen[axis.argument] = value
        else:
            chosen.setdefault(axis.argument, {})[axis.key] = value
        named = {axis.key: value} if axis.key else value if isinstance(value, Mapping) else None
        if named is None:
            labels[axis.argument] = _label(value)
        else:
            labels |= {f"{axis.argument}.{key}" if key in RESERVED else key: _label(v) for key, v in named.items()}
    return chosen, labels


def _label(value: Any) -> Any:
    return _text(value) if isinstance(value, list | tuple) else getattr(value, "__name__", value)


def _text(shape: Any) -> str:
    return "none" if shape is None else "×".join(map(str, getattr(shape, "shape", shape))) or "scalar"


def _names(models: list[Any]) -> list[str]:
    stems = [name_of_model(Path(one)) if isinstance(one, str | os.PathLike) else UNNAMED for one in models]
    return [stem if stems.count(stem) == 1 else f"{stem} #{index + 1}" for index, stem in enumerate(stems)]


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(part + b"\0")
    return digest.hexdigest()[:20]


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, Mapping):
        yield from _parts(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield b"%d" % len(value)
        for item in value:
            yield from _parts(item)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + (
            repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
        )
    elif isinstance(value, Path):
        yield repr([FileVersion.of(path) for path in _files_of(value)]).encode() + bytes(value)
    elif isinstance(value, onnx.ModelProto):
        yield value.SerializeToString()
    else:
        yield value if isinstance(value, bytes) else repr(value).encode()


def _files_of(model: Path) -> list[Path]:
    try:
        return [model, *(model.parent / name for name in sorted(external_files(read_weightless(model))))]
    except ProfileError:  # its own row will say what is wrong
        return [model]
