"""The task table, with one row per execution of a kernel, that every Ascend format is read into."""

import re
from typing import NamedTuple

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.tables import stack
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.kinds import Kind
from qprof_jupyter.readers.ascend.pipes import counter_columns
from qprof_jupyter.readers.ascend.table import constant, read_table, relabel, titles_of

AI_CPU = "AI_CPU"
COMMUNICATION = "HCCL"
LABELS = {
    "name": "op name|name|kernel_name",
    "op_type": "op type|type",
    "core": "task type|accelerator core|kernel_type",
    "device_id": "device_id|device id",
    "model_name": "model name",
    "model_id": "model id",
    "stream": "stream id|stream_id",
    "op_state": "op state",
    **{
        f"{side}_{part}": f"{side} {part.replace('_', ' ')}"
        for side in ("input", "output")
        for part in ("shapes", "data_types", "formats")
    },
}
FIGURES = {
    "duration_us": "task duration(us)|duration(us)|task_time(us)",
    "step": "infer id|step id",
    "blocks": "block dim|block num",
}
_INSTANTS = {"start_ns": "task start time(us)|start time(us)|task_start(us)|task start time"}
_CORES = {"AICORE": "AI_CORE", "AICPU": AI_CPU, "AIVEC": "AI_VECTOR_CORE", "COMMUNICATION": COMMUNICATION}
_KERNEL_CORE = re.compile(r"AI_|MIX_|DSA|HCCL")
_CONTROL_NAME = re.compile(r"[A-Z]+(_[A-Z0-9]+)+|SDMA|RDMA\w*|(Notify|Write|Reduce)[ _]\w+")


class Recording(NamedTuple):
    """What the file that lists the kernels holds."""

    tasks: pd.DataFrame
    iterations: pd.DataFrame | None = None
    samples: pd.DataFrame | None = None
    clock_mhz: float | None = None
    notes: tuple[str, ...] = ()


def core_name(text: str) -> str:
    """One spelling for `AI Core`, `KERNEL_AICORE` and `AI_CORE`."""
    word = text.upper().replace(" ", "_").removeprefix("KERNEL_")
    return _CORES.get(word, word)


def is_kernel(name: str, core: str) -> bool:
    """Timelines also list control tasks and copies. Some call the type of every task `Other`."""
    return bool(_KERNEL_CORE.match(core)) or (core == "OTHER" and not _CONTROL_NAME.fullmatch(name))


def as_tasks(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that `rows` lacks, and type them all."""
    types = dict.fromkeys(LABELS, "str") | dict.fromkeys(FIGURES, "float64") | {"start_ns": "Int64"}
    rows = rows.reindex(columns=rows.columns.union(pd.Index(list(types)), sort=False))
    return rows.astype(types).astype(dict.fromkeys(LABELS, "category"))


def read_tasks(files: list[File]) -> Recording:
    short_rows: list[str] = []
    tasks = stack([_read(file, short_rows) for file in files])
    note = (
        f"{len(short_rows):,} of the rows of {files[0].name} lack cells, so their figures may be in the wrong columns. "
        "Export the file again."
    )
    return Recording(tasks, notes=(note,) if short_rows else ())


def with_device(table: pd.DataFrame, file: File) -> pd.DataFrame:
    """Older files give their device only in their path."""
    return table if table["device_id"].notna().any() else table.assign(device_id=constant(file.device, len(table)))


def _read(file: File, short_rows: list[str]) -> pd.DataFrame:
    tasks = with_device(
        read_table(file, LABELS, FIGURES | counter_columns(titles_of(file)), _INSTANTS, short_rows), file
    )
    if file.kind == Kind.TASK_TIME:
        tasks = tasks[tasks["name"].notna()].reset_index(drop=True)
    incomplete = tasks["name"].isna() | tasks["duration_us"].isna()
    if incomplete.any():
        raise ProfileError(
            f"Task {incomplete.argmax() + 1} of {file.name} has no name or no valid duration. Export it again."
        )
    if len(file.ids) == 3 and tasks["step"].isna().all():
        tasks = tasks.assign(step=float(file.ids[2]))
    tasks = tasks.assign(core=relabel(tasks["core"], [core_name(core) for core in tasks["core"].cat.categories]))
    # A profiler step spans every graph that ran in it, while each graph numbers its own inferences.
    if "infer id" not in titles_of(file) and "model name" not in titles_of(file) and len(file.ids) < 3:
        return tasks.assign(model_id=constant(None, len(tasks)))
    return tasks
