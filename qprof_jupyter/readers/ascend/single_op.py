"""Read `msprof op` folders, which have a row for each core of one launch."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.export import File, files_in
from qprof_jupyter.readers.ascend.kinds import Kind
from qprof_jupyter.readers.ascend.pipes import CORES, PIPES, counter_name, is_ratio
from qprof_jupyter.readers.ascend.table import read_table, titles_of
from qprof_jupyter.readers.ascend.tasks import FIGURES, LABELS, Recording, as_tasks
from qprof_jupyter.readers.source import entries

KINDS = (Kind.LAUNCH, Kind.CORES)
_DEPTH = 3  # device, kernel, launch
_CORE_KINDS = {"vector": "AI_VECTOR_CORE", "cube": "AI_CORE", "mix": "MIX"}
_UNNAMED_NOTE = "With no OpBasicInfo.csv the kernel has no name, and its time is that of its slowest core."


def is_op_folder(folder: Path) -> bool:
    return bool(re.match(r"OPPROF_", folder.name)) and folder.is_dir()


def launch_files(folder: Path, depth: int = _DEPTH) -> list[File]:
    """What the simulator wrote was not measured, and is left out."""
    inner = [path for path in entries(folder) if depth and path.is_dir() and path.name != "simulator"]
    own = [file for file in files_in(folder) or files_in(folder, renamed=True) if file.kind in KINDS]
    return own + [file for path in inner for file in launch_files(path, depth - 1)]


def read_launches(files: list[File]) -> Recording:
    by_folder: dict[Path, list[File]] = {}
    for file in files:
        by_folder.setdefault(file.source.path.parent, []).append(file)
    launches = pd.concat([_launch(own) for own in by_folder.values()], ignore_index=True)
    if launches["duration_us"].hasnans:
        raise ProfileError(
            f"{files[0].name} gives no time for its kernel. Open the whole OPPROF folder, or record again."
        )
    clocks = launches.pop("mhz").dropna() if "mhz" in launches else pd.Series()
    return Recording(
        as_tasks(launches.fillna({"name": "kernel"})),
        clock_mhz=float(clocks.iloc[0]) if clocks.nunique() == 1 and clocks.iloc[0] > 0 else None,
        notes=(_UNNAMED_NOTE,) if launches["name"].hasnans else (),
    )


def _launch(files: list[File]) -> pd.DataFrame:
    counters: dict[str, Any] = {}
    # Each group comes from its own replay of the kernel. The one with the pipes' times has the last word.
    for file in sorted(files, key=lambda file: "aiv_scalar_time(us)" in titles_of(file)):
        if file.kind == Kind.CORES:
            counters |= _over_cores(file)
    basics = [_basic_info(file) for file in files if file.kind == Kind.LAUNCH]
    if not basics:
        slowest = pd.Series([counters.get(f"{core}_time_us") for core in CORES], dtype=float).max()
        return pd.DataFrame([{"name": None, "duration_us": slowest, **counters}])
    launches = pd.concat(basics, ignore_index=True)
    if len(launches) > 1 and counters:
        raise ProfileError(f"{files[0].source.path.parent.name} mixes several launches. Keep each in its own folder.")
    return launches.assign(**counters)


def _basic_info(file: File) -> pd.DataFrame:
    """Here `Op Type` is the kind of core."""
    labels = {"name": "op name", "core": "op type", "device_id": "device id", "blocks": LABELS["blocks"]}
    table = read_table(file, labels, {**FIGURES, "mhz": "current freq"}).astype(dict.fromkeys(labels, "str"))
    return table.assign(core=table["core"].str.lower().map(_CORE_KINDS))


def _over_cores(file: File) -> dict[str, float]:
    """Cores run together: the slowest gives the time, rates are averaged, and only counts and bytes add up."""
    columns = {name: title for title in titles_of(file) if (name := counter_name(title))}
    cores = read_table(file, {"core": "sub_block_id"}, columns).drop(columns="core").dropna(axis=1, how="all")
    figures: dict[str, float] = {}
    for name in cores.columns:
        if name.endswith("_time_us"):
            figures[name] = cores[name].max()
        else:
            figures[name] = cores[name].mean() if is_ratio(name) else cores[name].sum()
    # The file's ratios divide by the core's time for some kernels, and by the task's for others.
    for core in CORES:
        for pipe in PIPES:
            busy = f"{core}_{pipe}_time_us"
            if figures.pop(busy, None) is not None and figures.get(f"{core}_time_us"):
                figures[f"{core}_{pipe}_ratio"] = cores[busy].sum() / cores[f"{core}_time_us"].sum()
    return figures
