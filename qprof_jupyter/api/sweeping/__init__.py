"""Profile many configurations."""

import os
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qprof_jupyter.api.progress import progress_bar
from qprof_jupyter.api.sweeping.grid import Configuration, model_grid, operator_grid
from qprof_jupyter.api.sweeping.running import run_all
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.sweep_result import Sweep

Folder = str | os.PathLike[str]


def sweep(model: Any, *, executor: Any = None, results: Folder | None = None, **arguments: Any) -> Sweep:
    """Profile every combination of the values given.

    `model` is one model, a list of them, or a dict of them by name. The other arguments are those of `profile`.
    `threads`, `backend`, `soc` and `target` may be lists, and so may each value in `shapes` and `options`.

    `executor` is a `concurrent.futures` executor or a Dask client. With a `results` folder, each report is kept there,
    and a second sweep runs only what is missing.
    """
    return _run(model_grid(model, arguments), executor, results)


def sweep_op(
    op_type: str,
    shapes: Sequence[Sequence[Any]],
    *,
    dtype: Any = "float32",
    attributes: Mapping[str, Any] | None = None,
    executor: Any = None,
    results: Folder | None = None,
    **arguments: Any,
) -> Sweep:
    """`profile_op` for each list of inputs in `shapes`, and for each type where `dtype` is a list."""
    return _run(
        operator_grid(op_type, shapes, arguments | {"dtype": dtype, "attributes": attributes}), executor, results
    )


def _run(configurations: list[Configuration], executor: Any, results: Folder | None) -> Sweep:
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)  # or Dask would take a repeated measurement for a cached one
    if executor is not None and not hasattr(executor, "submit"):
        raise ProfileError(f"executor takes a concurrent.futures executor or a Dask client, not {executor!r}.")
    try:
        # Reports wait on disk, so that memory does not grow with their number.
        scratch = tempfile.TemporaryDirectory(prefix="qprof-sweep-") if results is None else None
        folder = Path(scratch.name if scratch else str(results)).expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ProfileError(f"Cannot make a folder for the results ({error}). Choose another with results=.") from error
    with progress_bar() as progress:
        rows = run_all(configurations, executor, folder, progress)
    files = [folder / configuration.file_name for configuration in configurations]
    found = Sweep([configuration.labels for configuration in configurations], rows, files)
    if scratch:
        weakref.finalize(found, scratch.cleanup)
    return found
