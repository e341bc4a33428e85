"""Read `op_statistic`, which restates the task table by op type: a check on it, or a stand-in for it."""

import pandas as pd

from qprof_jupyter.core.categories import relabel
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD, stack
from qprof_jupyter.readers.ascend.assemble import TOTALS_NOTE, model_row, split_models
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.ops import describe_ops, fallbacks_of
from qprof_jupyter.readers.ascend.table import Grouped, read_table
from qprof_jupyter.readers.ascend.tasks import COMMUNICATION, LABELS, core_name, with_device

TOLERANCE = 0.01
# The second titles are those of the aggregated task_time of old releases.
_LABELS = {
    "name": "op name",
    "op_type": "op type",
    "core": "core type|type",
    **{name: LABELS[name] for name in ("device_id", "model_name", "model_id")},
}
_FIGURES = {
    "executions": "count",
    "time_us": "total time(us)|time(us)",
    "mean_us": "avg time(us)|avg(us)",
    "min_us": "min time(us)|min(us)",
    "max_us": "max time(us)|max(us)",
}


def read_statistic(files: list[File]) -> pd.DataFrame:
    # Old exports have both, which tell of the same kernels.
    files = [file for file in files if file.table != "task_time"] or files
    rows = stack([with_device(read_table(file, _LABELS, _FIGURES), file) for file in files])
    rows = rows.assign(core=relabel(rows["core"], [core_name(core) for core in rows["core"].cat.categories]))
    if rows["time_us"].hasnans:
        raise ProfileError(f"A row of {files[0].name} has no valid total time. Export it again.")
    rows = rows.assign(name=rows["name"].astype("str").fillna(rows["op_type"].astype("str")))
    return rows[rows["name"].notna() & (rows["core"] != COMMUNICATION)].reset_index(drop=True)


def statistic_profile(rows: pd.DataFrame, name: str) -> Profile:
    profiles = []
    for model, wanted in split_models(rows, name):
        own = rows[wanted]
        groups = own.astype({"op_type": "str", "core": "str"}).groupby(["name", "op_type", "core"], dropna=False)
        totals = groups[["executions", "time_us"]].sum(min_count=1)
        ops = totals.assign(
            mean_us=totals["time_us"] / totals["executions"].where(totals["executions"] > 0),
            min_us=groups["min_us"].min(),
            max_us=groups["max_us"].max(),
        )
        ops = describe_ops(ops.reset_index().astype({"op_type": "str", "core": "str"}))
        ops = ops.assign(model=model, workload=DEFAULT_WORKLOAD)
        profiles.append(Profile(model_row(own, model), ops=ops, fallbacks=fallbacks_of(ops).assign(model=model)))
    return merge(profiles).with_notes("This file has only totals. op_summary lists each kernel.", TOTALS_NOTE)


def disagreement(rows: pd.DataFrame, tasks: Grouped) -> list[str]:
    stated = rows["time_us"].sum()
    found = tasks.rows["duration_us"][tasks.of_rows("core") != COMMUNICATION].sum()
    if rows.empty or abs(stated - found) <= TOLERANCE * stated:
        return []
    return [
        f"The tasks add up to {found:,.1f} µs, but op_statistic says {stated:,.1f} µs: one file is cut off, or they "
        "are from different captures. The figures are those of the tasks. Export the capture again."
    ]
