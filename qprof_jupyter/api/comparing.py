"""Compare two reports, or measure two models against each other."""

import os
from dataclasses import replace
from typing import Any

from qprof_jupyter.analysis.comparison.outputs import output_differences
from qprof_jupyter.api.loading import load
from qprof_jupyter.api.profiling import plan, profile
from qprof_jupyter.api.progress import progress_bar
from qprof_jupyter.capture.assemble import scratch_folder
from qprof_jupyter.capture.direct import Task, feeds_for, outputs_of, profile_model
from qprof_jupyter.capture.worker import Progress
from qprof_jupyter.comparison import Comparison
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.files import has_model_suffix
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.report import Report

PAIRS = 8
SESSION_BUDGET_S = 0.1  # more sessions tell more than longer ones
PER_SIDE = ("backend", "threads", "options", "soc", "target")


def compare(a: Any, b: Any, **profile_arguments: Any) -> Comparison:
    """Say how b differs from a. Each is a report, a recorded profile's path, or a model.

    Two models are run in alternating fresh sessions, with the arguments of `profile`. To compare two settings, give
    `backend`, `threads`, `options`, `soc` or `target` as a pair: `compare(model, model, threads=(1, 2))`.
    """
    sides = [load(side) if _is_recording(side) else side for side in (a, b)]
    arguments = [_for_side(profile_arguments, index) for index in (0, 1)]
    if all(isinstance(side, Report) for side in sides) and any(
        value is not None for value in profile_arguments.values()
    ):
        given = ", ".join(name for name, value in profile_arguments.items() if value is not None)
        raise ProfileError(f"Reports are compared as they were recorded, so {given} cannot apply. Pass the models.")
    if any(isinstance(side, Report) or hasattr(side, "get_providers") for side in sides):  # nothing to start afresh
        first, second = (
            s if isinstance(s, Report) else profile(s, **own) for s, own in zip(sides, arguments, strict=True)
        )
        return Comparison([first.profile], [second.profile])
    with progress_bar() as progress, scratch_folder() as folder_a, scratch_folder() as folder_b:
        return _alternate(
            plan(a, folder_a, progress, **arguments[0]), plan(b, folder_b, progress, **arguments[1]), progress
        )


def _is_recording(side: Any) -> bool:
    return isinstance(side, str | os.PathLike) and not has_model_suffix(side)


def _for_side(arguments: dict[str, Any], index: int) -> dict[str, Any]:
    pairs = {name: value for name, value in arguments.items() if name in PER_SIDE and isinstance(value, list | tuple)}
    for name, value in pairs.items():
        if len(value) != 2:
            raise ProfileError(
                f"{name} takes one value, or one for each side, not {len(value)}. For more, use qp.sweep."
            )
    return arguments | {name: value[index] for name, value in pairs.items()}


def _alternate(a: Task, b: Task, progress: Progress) -> Comparison:
    a, b = _with_shared_inputs(a, b)
    sessions: tuple[list[Profile], list[Profile]] = ([], [])
    for pair in range(PAIRS):
        for side in (0, 1) if pair % 2 == 0 else (1, 0):  # so that neither always runs on a machine warmed by the other
            done = (len(sessions[0]) + len(sessions[1])) / (2 * PAIRS)
            task = (a, b)[side]
            settings = replace(task.settings, budget_s=SESSION_BUDGET_S, cold_start=False, with_graph=pair == 0)
            sessions[side].append(
                profile_model(replace(task, settings=settings), lambda *_, done=done: progress("Comparing", done))
            )
        if any(
            side[0].models["basis"].eq("emulated").any() for side in sessions
        ):  # there will be no verdict to support
            break
    outputs = output_differences(outputs_of(a, progress), outputs_of(b, progress)) if a.feeds is b.feeds else None
    return Comparison(*sessions, outputs)


def _with_shared_inputs(a: Task, b: Task) -> tuple[Task, Task]:
    try:
        feeds_for(b.model.ports, a.feeds, None)
    except ProfileError:  # unrelated models each keep their own
        return a, b
    return a, replace(b, feeds=a.feeds)
