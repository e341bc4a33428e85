"""Read the files of one capture into a profile."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.ascend import companions, single_op
from qprof_jupyter.readers.ascend.assemble import assemble
from qprof_jupyter.readers.ascend.export import File, missing_slices
from qprof_jupyter.readers.ascend.kinds import Kind
from qprof_jupyter.readers.ascend.runs import read_iterations
from qprof_jupyter.readers.ascend.statistic import disagreement, read_statistic, statistic_profile
from qprof_jupyter.readers.ascend.tasks import Recording, read_tasks
from qprof_jupyter.readers.ascend.timeline import read_timeline

KERNEL_KINDS = (Kind.TASKS, Kind.TASK_TIME, Kind.TIMELINE, Kind.STATISTIC, *single_op.KINDS)
_STANDALONE_KINDS = (Kind.API, Kind.MEMORY)
_JOINS = {
    Kind.API: companions.with_host_calls,
    Kind.STAGES: companions.with_stages,
    Kind.FUSIONS: companions.with_fusions,
    Kind.BANDWIDTH: companions.with_bandwidth,
}


def read_capture(files: list[File], main: Kind, name: str, folder: Path | None = None) -> Profile:
    """The files of the `main` kind supply the kernels. `folder` is the capture's, where it is known."""
    own = _of(files, main)
    if main == Kind.TIMELINE:  # old exports repeat the tasks of msprof_*.json in task_time_*.json
        own = [file for file in own if file.table != "task_time"] or own
    samples = [companions.read_memory(file) for file in _of(files, Kind.MEMORY)]
    if main in _STANDALONE_KINDS:
        profile, origin_ns = _without_kernels(name, main), _earliest(samples, "time_ns")
    elif main == Kind.STATISTIC:
        profile, origin_ns = statistic_profile(read_statistic(own), name), _earliest(samples, "time_ns")
    else:
        recording = _record(files, own)
        samples += [] if recording.samples is None else [recording.samples]
        origin_ns = _earliest([recording.tasks.rows], "start_ns")
        profile = _checked(assemble(recording, name, origin_ns), recording, files, own)
    if profile.models.empty:
        raise no_device_tasks(own[0].name)

    for file in files:
        if file.kind in _JOINS and not _restated(file, files):
            profile = _JOINS[file.kind](profile, file)
    if samples:
        profile = companions.with_samples(profile, pd.concat(samples), origin_ns)
    if folder and (clock_mhz := companions.read_clock(folder)):
        profile = replace(profile, models=profile.models.fillna({"clock_mhz": clock_mhz}))
    return replace(profile, metadata={"backend": "Huawei Ascend", "files": sorted({file.name for file in files})})


def no_device_tasks(name: str) -> ProfileError:
    return ProfileError(
        f"{name} holds no device tasks: no kernel ran on the NPU while it was recorded, or task times were not "
        "collected. Check that the program succeeds, and record with `msprof --task-time=on` or ACL_PROF_TASK_TIME."
    )


def _of(files: list[File], *kinds: Kind) -> list[File]:
    return [file for file in files if file.kind in kinds]


def _restated(file: File, files: list[File]) -> bool:
    return file.table == "acl" and any(other.table == "acl_statistic" for other in files)


def _earliest(tables: list[pd.DataFrame], column: str) -> int:
    return min((int(table[column].min()) for table in tables if table[column].notna().any()), default=0)


def _record(files: list[File], own: list[File]) -> Recording:
    main = own[0].kind
    if main not in KERNEL_KINDS:
        raise ProfileError(f"{own[0].name} is Ascend's {main}, which lists no kernels. Open the folder of its capture.")
    if main in single_op.KINDS:
        recording = single_op.read_launches(_of(files, *single_op.KINDS))
    else:
        recording = read_timeline(own) if main == Kind.TIMELINE else read_tasks(own)
    if recording.tasks.rows.empty:
        raise no_device_tasks(own[0].name)
    if recording.iterations is not None:
        return recording
    if tables := _of(files, Kind.ITERATIONS):
        return recording._replace(iterations=pd.concat([read_iterations(file) for file in tables]))
    if timelines := _of(files, Kind.ITERATION_TIMELINE):
        return recording._replace(iterations=read_timeline(timelines).iterations)
    return recording


def _checked(profile: Profile, recording: Recording, files: list[File], own: list[File]) -> Profile:
    warnings = []
    if missing := missing_slices(own):
        warnings.append(f"Slice {missing[0]} of {own[0].table} is missing, so the figures cover part of the capture.")
    statistics = [file for file in _of(files, Kind.STATISTIC) if file.table != "task_time"]
    if statistics and own[0].kind == Kind.TASKS:
        warnings += disagreement(read_statistic(statistics), recording.tasks)
    return replace(profile, notes=(*warnings, *profile.notes))


def _without_kernels(name: str, kind: Kind) -> Profile:
    models = pd.DataFrame([{"model": name, "workload": DEFAULT_WORKLOAD, "scope": "capture", "device_id": None}])
    return Profile(models, notes=(f"This file has {kind} and no device tasks. Open its folder for the kernels.",))
