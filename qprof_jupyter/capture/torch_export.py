"""Export a PyTorch module to ONNX, with its module paths and source lines."""

import contextlib
import importlib.util
import inspect
import io
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qprof_jupyter.core.errors import ProfileError

Feed = dict[str, np.ndarray]


class _Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    leaves: list[Any]  # every value in both, in the exporter's order
    nesting: Any


def is_torch_module(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def export(module: Any, inputs: Any, folder: Path) -> tuple[Path, list[Feed]]:
    """`inputs` is a tensor, a tuple of arguments, a dict of keywords, or a list with one of these for each feed."""
    name = type(module).__name__
    if importlib.util.find_spec("onnxscript") is None:
        raise ProfileError('Exporting a PyTorch module needs onnxscript. Run `pip install ".[torch]"`.')
    examples = inputs if isinstance(inputs, list) else [inputs]
    if inputs is None or not examples:
        raise ProfileError(f"Exporting {name} needs example inputs. Pass inputs=torch.randn(...), a tuple or a dict.")
    calls = [_call(module, example) for example in examples]
    if any(_form(call) != _form(calls[0]) for call in calls):
        raise ProfileError(f"The inputs of {name} differ in more than tensor sizes. Profile each kind on its own.")
    path = folder / f"{name}.onnx"
    try:
        with _evaluating(module), _quiet():
            program = _program(module, calls)
            program.save(path)
    except Exception as error:  # tracing runs the user's code, which may raise anything
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ProfileError(
            f"PyTorch could not export {name}: {cause}\nCheck the inputs, or export it yourself and pass the file."
        ) from error
    return path, [_feed(program, call) for call in calls]


def _call(module: Any, example: Any) -> _Call:
    import torch
    from torch.utils import _pytree

    def own_tensor(value: Any) -> Any:
        """A copy, since the exporter takes one tensor passed twice for one input."""
        if isinstance(value, np.ndarray):
            return torch.from_numpy(value.copy())
        return value.detach().clone() if isinstance(value, torch.Tensor) else value

    args: tuple[Any, ...] = ()
    kwargs = {}
    if isinstance(example, Mapping):
        declared = [name for name in inspect.signature(module.forward).parameters if name in example]
        kwargs = {name: example[name] for name in (*declared, *sorted(example))}
    else:
        args = example if isinstance(example, tuple) else (example,)
    args, kwargs = _pytree.tree_map(own_tensor, (args, kwargs))
    return _Call(args, kwargs, *_pytree.tree_flatten((args, kwargs)))


def _is_tensor(value: Any) -> bool:
    return isinstance(value, sys.modules["torch"].Tensor)


def _form(call: _Call) -> tuple[Any, list[Any]]:
    """All that an export fixes. Values other than tensors become constants."""
    return call.nesting, [(leaf.dtype, leaf.ndim) if _is_tensor(leaf) else leaf for leaf in call.leaves]


def _program(module: Any, calls: list[_Call]) -> Any:
    import torch

    # Tracing may take a size of 1 for a constant, so the largest example is the safest.
    example = max(calls, key=lambda call: sum(leaf.numel() for leaf in call.leaves if _is_tensor(leaf)))
    varying = torch.export.ShapesCollection()  # type: ignore[no-untyped-call]
    for position, leaf in enumerate(example.leaves):
        if _is_tensor(leaf):
            sizes = zip(*(call.leaves[position].shape for call in calls), strict=True)
            varying[leaf] = {axis: torch.export.Dim.DYNAMIC for axis, seen in enumerate(sizes) if len(set(seen)) > 1}
    dynamic = None
    if len(calls) > 1:
        dynamic = varying.dynamic_shapes(module, example.args, example.kwargs)  # type: ignore[no-untyped-call]
    return torch.onnx.export(
        module, example.args, kwargs=example.kwargs, dynamic_shapes=dynamic, dynamo=True, verbose=False
    )


def _feed(program: Any, call: _Call) -> Feed:
    tensors = filter(_is_tensor, call.leaves)
    return {value.name: leaf.cpu().numpy() for value, leaf in zip(program.model.graph.inputs, tensors, strict=True)}


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    flags = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        yield
    finally:
        for part, training in flags:
            part.training = training


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logger.setLevel(level)
