"""Check the inputs that a user gives, or generate plausible ones."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from qprof_jupyter.capture.ports import Port
from qprof_jupyter.capture.worker import Feed
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.shapes import Shape

MAX_GENERATED_BYTES = 8 * 2**30

Shapes = Mapping[str, int | Sequence[int]]


def check_feeds(inputs: Any, ports: Sequence[Port]) -> list[Feed]:
    """`inputs` is a feed, a list of feeds, or the one array that a model with one input takes."""
    required = [port.name for port in ports if not port.optional]
    if isinstance(inputs, np.ndarray) and len(required) == 1:
        inputs = {required[0]: inputs}
    feeds = [inputs] if isinstance(inputs, Mapping) else inputs
    if not isinstance(feeds, list | tuple) or not feeds or not all(isinstance(feed, Mapping) for feed in feeds):
        raise ProfileError(f"inputs must be a dict of arrays, or a list of such dicts, with the keys {required}.")
    by_name = {port.name: port for port in ports}
    for feed in feeds:
        unknown, missing = [name for name in feed if name not in by_name], [n for n in required if n not in feed]
        if unknown or missing:
            fault = f"has no input {unknown[0]!r}" if unknown else f"also needs the input {missing[0]!r}"
            raise ProfileError(f"The model {fault}. Its inputs are: {', '.join(map(str, ports))}.")
    return [{name: _checked(value, by_name[name]) for name, value in feed.items()} for feed in feeds]


def generate_feed(ports: Sequence[Port], shapes: Shapes) -> Feed:
    needed = [port for port in ports if not port.optional]
    resolved = resolve_shapes(needed, shapes)
    for port in needed:
        if port.dtype is None:
            raise ProfileError(f"Cannot generate the input {port.name!r}, which is not a plain tensor. Pass inputs=.")
    if sum(np.prod(shape, dtype=float) * 4 for shape in resolved.values()) > MAX_GENERATED_BYTES:
        raise ProfileError(f"These shapes need over {MAX_GENERATED_BYTES >> 30} GB of inputs. Choose smaller ones.")
    rng = np.random.default_rng(0)
    return {port.name: np.asarray(_plausible(port, resolved, rng), port.dtype, order="C") for port in needed}


def resolve_shapes(ports: Sequence[Port], shapes: Shapes, partial: bool = False) -> dict[str, Shape]:
    """Each input's shape, from sizes given by dimension name or whole shapes given by input name.

    With `partial`, an input that `shapes` does not settle is left out and is no error.
    """
    sizes = dimension_sizes(ports, shapes)
    resolved: dict[str, Shape] = {}
    flags: dict[str, str] = {}
    for port in ports:
        dims = [_size(dim, sizes) for dim in port.shape or ()]
        if port.name in shapes and port.name not in sizes:
            resolved[port.name] = _whole_shape(shapes[port.name])
        elif port.shape is None or None in port.shape:
            example = "x".join("1" if dim is None else str(dim) for dim in dims) or "1x3x224x224"
            flags[port.name] = f"--shape {port.name}={example}"
        elif None not in dims:
            resolved[port.name] = tuple(dim or 0 for dim in dims)
        else:
            unset = [
                term for dim in port.shape if _size(dim, sizes) is None for term in _terms(dim) if term not in sizes
            ]
            flags |= {term: f"--shape {term}=N" for term in unset if not term.isdigit()}
    if flags and not partial:
        raise ProfileError(
            f"Inputs cannot be generated while the size of {', '.join(map(repr, flags))} is unknown. "
            f"Add {' '.join(flags.values())} (in Python, shapes={{name: size}}), or pass your own inputs."
        )
    return resolved


def dimension_sizes(ports: Sequence[Port], shapes: Shapes) -> dict[str, int]:
    if not isinstance(shapes, Mapping):
        raise ProfileError('shapes must be a dict, such as {"batch_size": 1} or {"input": (1, 3, 224, 224)}.')
    by_name = {port.name: port for port in ports}
    named = [dim for port in ports for dim in port.shape or () if isinstance(dim, str)]
    dimensions = dict.fromkeys(term for dim in named for term in (dim, *_terms(dim)) if not term.isdigit())
    sizes: dict[str, int] = {}
    for name, value in shapes.items():
        if name in dimensions and isinstance(value, Integral):
            sizes[name] = _whole_shape(value)[0]
        elif name in by_name:
            port, shape = by_name[name], _whole_shape(value)
            _check_shape(shape, port)
            sizes = {dim: n for dim, n in zip(port.shape or (), shape, strict=False) if isinstance(dim, str)} | sizes
        elif name in dimensions:
            raise ProfileError(f"The dimension {name!r} takes one whole number, not {value!r}.")
        else:
            raise ProfileError(
                f"The model has no dimension or input {name!r}. Its inputs are: {', '.join(map(str, ports))}."
            )
    return sizes


def _terms(dim: int | str | None) -> list[str]:
    """Exporters name some dimensions as sums: `past_sequence_length + 1`."""
    return [term.strip() for term in dim.split("+")] if isinstance(dim, str) else []


def _size(dim: int | str | None, sizes: Mapping[str, int]) -> int | None:
    if not isinstance(dim, str) or dim in sizes:
        return sizes[dim] if isinstance(dim, str) else dim
    terms = [int(term) if term.isdigit() else sizes.get(term) for term in _terms(dim)]
    return None if None in terms else sum(term or 0 for term in terms)


def _whole_shape(value: Any) -> Shape:
    dims = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(dim, Integral) and int(dim) >= 0 for dim in dims):
        raise ProfileError(f"A shape takes whole numbers from 0, not {value!r}.")
    return tuple(map(int, dims))


def _check_shape(shape: Shape, port: Port) -> None:
    if port.shape is not None and (
        len(shape) != len(port.shape)
        or any(isinstance(dim, int) and dim != given for dim, given in zip(port.shape, shape, strict=True))
    ):
        raise ProfileError(f"The input {port.name!r} cannot have the shape {list(shape)}. The model takes {port}.")


def _checked(value: Any, port: Port) -> Any:
    if port.dtype is None:
        return value
    if not isinstance(value, np.ndarray):
        value = value.numpy() if hasattr(value, "numpy") else _as_array(value, port)
    is_text = port.dtype.kind == "O" and value.dtype.kind in "OUS"
    if value.dtype != port.dtype and not is_text:
        raise ProfileError(
            f"The input {port.name!r} is {value.dtype}, but the model takes {port.dtype}. "
            f"Convert it with .astype(np.{port.dtype})."
        )
    _check_shape(value.shape, port)
    return value


def _as_array(value: Any, port: Port) -> Any:
    try:
        return np.asarray(value, port.dtype)
    except (TypeError, ValueError) as error:
        raise ProfileError(f"The input {port.name!r} is not an array ({error}). The model takes {port}.") from error


def _plausible(port: Port, shapes: Mapping[str, Shape], rng: np.random.Generator) -> Any:
    """Values that a model accepts and does its usual work on, judged by the names that exporters commonly give."""
    assert port.dtype is not None
    name, shape, kind = port.name.lower(), shapes[port.name], port.dtype.kind
    if kind == "O":
        return np.full(shape, "a short text", object)
    if "use_cache" in name:
        return np.full(shape, any("past" in other and 0 not in dims for other, dims in shapes.items()))
    if "mask" in name or kind == "b":
        return np.ones(shape)
    if kind not in "iu":
        is_factor = re.search("scale|speed|temperature", name) and np.prod(shape) <= 4
        return np.ones(shape) if is_factor else rng.random(shape, np.float32)
    if re.search("token_type|segment", name):
        return np.zeros(shape)
    if "position" in name and shape:
        return np.broadcast_to(np.arange(shape[-1]), shape)
    if re.search(r"len(gth)?s?$", name) and len(shape) <= 1:
        return np.full(shape, next((dims[1] for dims in shapes.values() if len(dims) > 1), 1))
    if name in ("sr", "sample_rate"):
        return np.full(shape, 16000)
    if port.dtype.itemsize == 1:
        return rng.integers(np.iinfo(port.dtype).min, np.iinfo(port.dtype).max, shape, endpoint=True)
    if port.table_rows:
        return rng.integers(min(1, port.table_rows - 1), port.table_rows, shape)
    return np.ones(shape)
