"""The task table, with one row per execution of a kernel, that every Ascend format is read into."""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd

from qprof_jupyter.core.categories import constant, relabel
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.tables import stack
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.kinds import Kind
from qprof_jupyter.readers.ascend.pipes import counter_columns, sum_counters
from qprof_jupyter.readers.ascend.table import Grouped, read_grouped, titles_of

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
    "blocks": "block dim|block num",
    **{
        f"{side}_{part}": f"{side} {part.replace('_', ' ')}"
        for side in ("input", "output")
        for part in ("shapes", "data_types", "formats")
    },
}
FIGURES = {
    "duration_us": "task duration(us)|duration(us)|task_time(us)",
    "step": "infer id|step id",
}
_INSTANTS = {"start_ns": "task start time(us)|start time(us)|task_start(us)|task start time"}
_CORES = {"AICORE": "AI_CORE", "AICPU": AI_CPU, "AIVEC": "AI_VECTOR_CORE", "COMMUNICATION": COMMUNICATION}
_KERNEL_CORE = re.compile(r"AI_|MIX_|DSA|HCCL")
_CONTROL_NAME = re.compile(r"[A-Z]+(_[A-Z0-9]+)+|SDMA|RDMA\w*|(Notify|Write|Reduce)[ _]\w+")


class Recording(NamedTuple):
    """What the file that lists the kernels holds."""

    tasks: Grouped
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


def as_tasks(rows: pd.DataFrame) -> Grouped:
    """Add the columns that `rows` lacks, and type them all. Each task is a group of its own."""
    types = dict.fromkeys(LABELS, "str") | dict.fromkeys(FIGURES, "float64") | {"start_ns": "Int64"}
    rows = rows.reindex(columns=rows.columns.union(pd.Index(list(types)), sort=False)).astype(types)
    group = np.arange(len(rows))
    figures = {name: rows[name].to_numpy(np.float64) for name in rows.columns.drop([*LABELS, "start_ns"])}
    _, sums = sum_counters(figures, group, len(group))
    groups = rows[list(LABELS)].astype("category").assign(**sums)
    return Grouped(rows[[*FIGURES, "start_ns"]].assign(group=group), groups)


def read_tasks(files: list[File]) -> Recording:
    short_rows: list[str] = []
    tables, groups = zip(*(_read(file, short_rows) for file in files), strict=True)
    firsts = accumulate(map(len, groups), initial=0)
    rows = stack([table.assign(group=table["group"] + first) for table, first in zip(tables, firsts, strict=False)])
    note = (
        f"{len(short_rows):,} of the rows of {files[0].name} lack cells, so their figures may be in the wrong columns. "
        "Export the file again."
    )
    return Recording(Grouped(rows, stack(list(groups))), notes=(note,) if short_rows else ())


def with_device(table: pd.DataFrame, file: File) -> pd.DataFrame:
    """Older files give their device only in their path."""
    return table if table["device_id"].notna().any() else table.assign(device_id=constant(file.device, len(table)))


def _read(file: File, short_rows: list[str]) -> Grouped:
    figures = FIGURES | counter_columns(titles_of(file))
    tasks = read_grouped(file, LABELS, figures, _INSTANTS, sum_counters, short_rows)
    if file.kind == Kind.TASK_TIME:
        tasks = tasks.only(tasks.groups["name"].notna().to_numpy())
    rows, groups = tasks.rows, with_device(tasks.groups, file)
    incomplete = groups["name"].isna().to_numpy()[rows["group"]] | rows["duration_us"].isna()
    if incomplete.any():
        raise ProfileError(
            f"Task {incomplete.argmax() + 1} of {file.name} has no name or no valid duration. Export it again."
        )
    if len(file.ids) == 3 and rows["step"].isna().all():
        rows = rows.assign(step=float(file.ids[2]))
    groups = groups.assign(core=relabel(groups["core"], [core_name(core) for core in groups["core"].cat.categories]))
    # A profiler step spans every graph that ran in it, while each graph numbers its own inferences.
    if "infer id" not in titles_of(file) and "model name" not in titles_of(file) and len(file.ids) < 3:
        groups = groups.assign(model_id=constant(None, len(groups)))
    return Grouped(rows, groups)
