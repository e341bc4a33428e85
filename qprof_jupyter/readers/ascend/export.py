"""Find the files of one capture: its folders, the newest of repeated exports, and the slices of a long table."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.kinds import Kind, recognise
from qprof_jupyter.readers.header import Header
from qprof_jupyter.readers.source import Source, entries

_OUTPUT_FOLDER = re.compile(r"mindstudio_profiler_output|ascend_profiler_output", re.IGNORECASE)
_DEVICE_FOLDER = re.compile(r"device_?(\d+)")
_OLD_FOLDERS = ("summary", "timeline")
_TOOL_NAME = re.compile(
    r"(?P<table>op_summary|kernel_details|task_time|op_statistic|msprof|trace_view|step_trace(?:_time)?|fusion_op"
    r"|api_statistic|acl(?:_statistic)?|npu_mem|npu_module_mem|memory_record|hbm|ddr|opbasicinfo|pipeutilization"
    r"|arithmeticutilization|memory(?:l0|ub)?|l2cache|resourceconflictratio)"
    r"(?P<ids>(?:_\d{1,10})*)(?:_slice_(?P<slice>\d{1,6}))?(?:_(?P<stamp>\d{14,17}))?\.(?:csv|json)(?:\.gz)?"
)


class File(NamedTuple):
    source: Source
    kind: Kind
    header: Header | None
    table: str = ""  # the start of the name that the tool gave it; empty once renamed
    ids: tuple[str, ...] = ()  # device, model and iteration, in names from before 2024
    slice: int | None = None
    stamp: str = ""

    @property
    def name(self) -> str:
        return self.source.path.name

    @property
    def device(self) -> str | None:
        folder = _DEVICE_FOLDER.fullmatch(self.source.path.parent.parent.name)
        return folder[1] if folder else next(iter(self.ids), None)


def describe(source: Source) -> File | None:
    found = recognise(source)
    if found is None:
        return None
    name = _TOOL_NAME.fullmatch(source.path.name.lower())
    if name is None:
        return File(source, *found)
    number = int(name["slice"]) if name["slice"] else None
    return File(source, *found, name["table"], tuple(name["ids"].split("_")[1:]), number, name["stamp"] or "")


def files_in(folder: Path, *, renamed: bool = False) -> list[File]:
    paths = [path for path in entries(folder) if renamed or _TOOL_NAME.fullmatch(path.name.lower())]
    described = (describe(Source(path)) for path in paths if path.is_file())
    return [file for file in described if file]


def device_folders(folder: Path) -> list[Path]:
    candidates = [folder] if _DEVICE_FOLDER.fullmatch(folder.name) else entries(folder)
    return [path for path in candidates if _DEVICE_FOLDER.fullmatch(path.name)]


def output_folders(folder: Path) -> list[Path]:
    """Where the exported files lie, given a capture's folder or one inside it."""
    if _is_output(folder):
        return [folder]
    current = [path for path in entries(folder) if _OUTPUT_FOLDER.fullmatch(path.name)]
    old = [path for device in device_folders(folder) for path in entries(device) if _is_output(path)]
    return current or old


def is_raw(folder: Path) -> bool:
    """`msprof` leaves binary `data` beside a description of the device or of its own settings."""
    for device in device_folders(folder):
        names = [path.name for path in entries(device)]
        described = any(name.startswith(("info.json", "sample.json")) for name in names)
        if "data" in names and (described or device.name.startswith("device_")):
            return True
    return False


def capture_folder(folder: Path) -> Path:
    """The folder that the capture is named after."""
    if _is_output(folder):
        folder = folder.parent
    return folder.parent if _DEVICE_FOLDER.fullmatch(folder.name) else folder


def newest_files(folder: Path) -> list[File]:
    """The files of the last export. A renamed file counts only where the tool's own is absent."""
    files = [file for output in output_folders(folder) for file in files_in(output, renamed=True)]
    chosen = _newest([file for file in files if file.table])
    named = {file.kind for file in chosen}
    for kind in Kind:
        renamed = [file for file in files if file.kind == kind and kind not in named]
        if len(renamed) > 1:
            names = ", ".join(file.name for file in renamed)
            raise ProfileError(
                f"{folder.name} holds several {kind} files that may be different runs. Open one: {names}."
            )
        chosen += renamed
    return chosen


def with_siblings(file: File) -> list[File]:
    """`file`, its other slices, and the other tables beside it if they can only be from the same capture."""
    if not file.table:
        return [file]
    folder = file.source.path.parent
    files = files_in(folder)
    own = next((export for export in _exports(files) if any(other.name == file.name for other in export)), [file])
    if not (_is_output(folder.absolute()) or is_one_capture(files)):
        return own
    return own + [other for other in _newest(files) if other.kind != file.kind and other.ids == file.ids]


def is_one_capture(files: list[File]) -> bool:
    exports = _exports(files)
    tables = {(export[0].table, export[0].kind) for export in exports}
    days = {file.stamp[:8] for file in files}
    return len(tables) == len(exports) and len(days) == 1 and len({file.ids for file in files}) == 1


def missing_slices(files: list[File]) -> list[int]:
    numbers = {file.slice for file in files if file.slice is not None}
    return sorted(set(range(max(numbers, default=0))) - numbers)


def _is_output(folder: Path) -> bool:
    old = folder.name in _OLD_FOLDERS and _DEVICE_FOLDER.fullmatch(folder.parent.name)
    return bool(old or _OUTPUT_FOLDER.fullmatch(folder.name))


def _series(file: File) -> tuple[object, ...]:
    return (file.source.path.parent, file.kind, file.table, file.ids)


def _exports(files: list[File]) -> list[list[File]]:
    """Each table as one export wrote it, oldest first. Its slices can have different stamps."""
    by_series: dict[tuple[object, ...], list[list[File]]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.stamp, file.slice or 0)):
        exports = by_series[_series(file)]
        taken = {other.slice for other in exports[-1]} if exports else {None}
        if file.slice is None or taken & {None, file.slice}:
            exports.append([])
        exports[-1].append(file)
    return [sorted(export, key=lambda file: file.slice or 0) for series in by_series.values() for export in series]


def _newest(files: list[File]) -> list[File]:
    latest = {_series(export[0]): export for export in _exports(files)}
    return [file for export in latest.values() for file in export]
