"""Replay sampled calls on a private copy of a user's session, and prove that it is a true copy."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from qprof_jupyter.capture import htp, runtime, worker
from qprof_jupyter.capture.artifacts import contained
from qprof_jupyter.capture.recipe import Recipe
from qprof_jupyter.capture.samples import Sample
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.worker import CPU, Digest, Job, Progress, Result, Series
from qprof_jupyter.core.origin import FileVersion
from qprof_jupyter.graph.weightless import ModelData, external_files, is_ort_format, read_weightless

MEMORY_FACTOR = 2.0  # loading holds the weights once as read and once as packed for the kernels
TOLERANCE = 0.02  # of an output's largest value, where a device may pick other kernels from session to session

_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
# Settings that would make the twin write over the user's files, and the values that turn them off.
_WRITING_ENTRIES = {
    "ep.context_enable": "0",
    "session.debug_layout_transformation": "0",
    "session.collect_node_memory_stats_to_file": "",
    "session.save_external_prepacked_constant_initializers": "0",
    "session.save_model_format": "ONNX",
}
_WRITING_OPTIONS = re.compile(r"^dump_|_dump_|profiling_file|op_trace|json_qnn_graph_dir")


class NoTwin(Exception):
    """Its message completes "... has latency only, because"."""


@dataclass
class Twin:
    recipe: Recipe
    model: ModelData
    config: dict[str, str]

    @classmethod
    def of(cls, recipe: Recipe | None, kept_files: Mapping[FileVersion, bytes]) -> "Twin":
        if recipe is None:
            raise NoTwin("its session's model and settings cannot be read")
        model = _locate(recipe, kept_files)
        config = {
            key: off
            for key, off in _WRITING_ENTRIES.items()
            if runtime.config_entry(recipe.options, key) not in (None, off)
        }
        folder = Path(
            runtime.config_entry(recipe.options, _WEIGHTS_FOLDER) or (recipe.file.path.parent if recipe.file else ".")
        )
        if recipe.file and isinstance(model, bytes):
            config[_WEIGHTS_FOLDER] = str(folder)
        _check_weights(model, folder)
        return cls(recipe, model, config)

    def replay(
        self, workloads: Sequence[Sequence[Sample]], settings: Settings, folder: Path, progress: Progress
    ) -> Result:
        """Measure this twin, with a job for each workload's samples."""
        request = replace(
            settings.plan(),
            model=str(self.model) if isinstance(self.model, Path) else self.model,
            jobs=[job_of(samples) for samples in workloads],
            providers=[(name, _without_writing(options)) for name, options in self.recipe.providers],
            config=self.config,
            disabled_optimizers=sorted(self.recipe.disabled_optimizers),
            cold_start=False,
        )
        if self.recipe.on_htp:
            request = htp.for_htp(request, settings.level, htp.is_emulated())
        try:
            with contextlib.nullcontext() if request.providers[0][0] == CPU else contained(folder):
                result = worker.measure(request, folder, progress, self._new_options)
        except runtime.RUNTIME_ERRORS as error:
            raise NoTwin(f"a copy of its session could not be run ({str(error).strip()[:300]})") from error
        wanted = [name for name, _ in self.recipe.providers]
        if result.providers != wanted:
            raise NoTwin(f"a copy of its session got the providers {result.providers} instead of {wanted}")
        if result.interface != self.recipe.interface:
            raise NoTwin("its file now holds another model. Create the session again")
        return result

    def reproduces(self, samples: Sequence[Sample], series: Sequence[Series]) -> bool:
        """Whether the replay of `samples` gave the outputs that the user got, as far as outputs repeat at all."""
        on_cpu = [name for name, _ in self.recipe.providers] == [CPU]
        for index, sample in enumerate(samples):
            # Unless we saw the session made, the last bit is our only sign that it was optimised differently.
            exact = on_cpu and sample.plain and not self.recipe.witnessed
            if sample.output_names != samples[0].output_names:  # the replay fetched other outputs than this call
                continue
            replayed = _replayed_outputs(series, index, len(samples))
            for observed in sample.outputs:
                matches = (
                    observed[0] == output[0] if varies else _same(observed, output, exact)
                    for output, varies in replayed
                )
                if not any(matches):
                    return False
        return True

    def _new_options(self) -> Any:
        options = runtime.copy_options(self.recipe.options)
        options.optimized_model_filepath = ""
        return options


def job_of(samples: Sequence[Sample]) -> Job:
    return Job([sample.feed for sample in samples], samples[0].output_names, samples[0].skip_unneeded)


def is_random(series: Sequence[Series], feeds: int) -> bool:
    return any(varies for _, varies in _replayed_outputs(series, 0, feeds))


def _replayed_outputs(series: Sequence[Series], feed: int, feeds: int) -> list[tuple[Digest, bool]]:
    """Each output for one feed, and whether it changed when that feed was run again."""
    first, *repeats = [run for part in series for run in part.digests[feed::feeds]]
    return [(output, any(not _same(output, again[at], True) for again in repeats)) for at, output in enumerate(first)]


def _locate(recipe: Recipe, kept_files: Mapping[FileVersion, bytes]) -> ModelData:
    if recipe.data is not None:
        return recipe.data
    if recipe.file is None:
        raise NoTwin("its model file is gone. Create the session inside the profiled cell, or keep the file")
    if recipe.file.is_current():
        return recipe.file.path
    if recipe.file in kept_files:
        return kept_files[recipe.file]
    raise NoTwin(f"{recipe.file.path.name} was overwritten or removed after the session was made. Create it again")


def _check_weights(model: ModelData, folder: Path) -> None:
    size = len(model) if isinstance(model, bytes) else model.stat().st_size
    for name in () if is_ort_format(model) else external_files(read_weightless(model)):
        if not (folder / name).is_file():  # they may have come from buffers that have since been freed
            raise NoTwin(f"its weights file {Path(name).name} is not beside the model")
        size += (folder / name).stat().st_size
    available = psutil.virtual_memory().available
    if size * MEMORY_FACTOR > available:
        raise NoTwin(
            f"a second copy needs about {size * MEMORY_FACTOR / 1e9:.1f} GB of memory and {available / 1e9:.1f} GB is "
            "free. Delete the session and profile the model file with qp.profile"
        )


def _without_writing(options: Mapping[str, str]) -> dict[str, str]:
    """Dropping one would not do: the copied options hold it too. A relative path is in the scratch folder."""
    harmless = {
        key: "0" if value in ("0", "1") else key for key, value in options.items() if _WRITING_OPTIONS.search(key)
    }
    return {**options, **harmless}


def _same(a: Digest, b: Digest, exact: bool) -> bool:
    if a[:2] != b[:2]:
        return False
    if not a[0].startswith("float"):
        return bool(a[2] == b[2])
    values, others = np.array(a[2]), np.array(b[2])
    scale = np.abs(values[np.isfinite(values)]).max(initial=0)
    return bool(np.allclose(values, others, rtol=0, atol=0 if exact else TOLERANCE * scale, equal_nan=True))
