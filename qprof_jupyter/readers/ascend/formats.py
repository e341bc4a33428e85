"""Huawei Ascend's rows in the table of formats."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.ascend import export, single_op
from qprof_jupyter.readers.ascend.capture import KERNEL_KINDS, no_device_tasks, read_capture
from qprof_jupyter.readers.ascend.kinds import Kind, recognise
from qprof_jupyter.readers.format import Format
from qprof_jupyter.readers.source import Source

_FILE_FORMATS = {
    "Ascend task table": (Kind.TASKS,),
    "Ascend task_time": (Kind.TASK_TIME,),
    "Ascend timeline": (Kind.TIMELINE,),
    "Ascend op_statistic": (Kind.STATISTIC,),
    "Ascend msprof op table": single_op.KINDS,
    "Ascend companion table": tuple(kind for kind in Kind if kind not in KERNEL_KINDS),
}
_KINDS: WeakKeyDictionary[Source, Kind | None] = WeakKeyDictionary()  # every row asks about the same file


def _folder_of(source: Source) -> Path:
    return source.path.resolve()


def _is_export(source: Source) -> bool:
    return source.is_folder and bool(export.output_folders(_folder_of(source)) or export.is_raw(_folder_of(source)))


def _read_export(source: Source) -> Profile:
    folder = _folder_of(source)
    files = export.newest_files(folder)
    if not files:
        raise ProfileError(
            f"{folder.name} holds no exported tables, only raw binary data at most. "
            f"Convert it with `msprof --export=on --output={folder.name}`, then open it again."
        )
    main = next((kind for kind in KERNEL_KINDS if any(file.kind == kind for file in files)), None)
    if main is None:
        raise no_device_tasks(folder.name)
    capture = export.capture_folder(folder)
    return read_capture(files, main, capture.name, capture)


def _read_op_folder(source: Source) -> Profile:
    folder = _folder_of(source)
    files = single_op.launch_files(folder)
    if not files:
        raise ProfileError(
            f"{folder.name} holds no measured kernel; a simulator's output is not read. Record with `msprof op`."
        )
    return read_capture(files, files[0].kind, folder.name)


def _is_kind(kinds: tuple[Kind, ...], source: Source) -> bool:
    if source not in _KINDS:
        found = recognise(source)
        _KINDS[source] = found.kind if found else None
    return _KINDS[source] in kinds


def _read_file(source: Source) -> Profile:
    file = export.describe(source)
    assert file
    files = export.with_siblings(file) if file.kind in KERNEL_KINDS else [file]
    parent = _folder_of(source).parent
    if file.kind in single_op.KINDS and file.table and export.is_one_capture(beside := export.files_in(parent)):
        files = beside
    capture = export.capture_folder(parent)
    return read_capture(files, file.kind, source.stem, capture if capture != parent else None)


def _capture_key(source: Source) -> str | None:
    """Files that were copied out of their folder are still one capture if their names leave no doubt."""
    with suppress(ProfileError):
        file = export.describe(source)
        if file and file.table:
            beside = export.files_in(source.path.parent)
            if export.is_one_capture(beside):
                return "Ascend"
            return f"Ascend {export.with_siblings(file)[0].name}"
    return None


FORMATS: tuple[Format, ...] = (
    Format("Ascend msprof op folder", lambda source: single_op.is_op_folder(source.path), _read_op_folder),
    Format("Ascend export", _is_export, _read_export),
    *(Format(name, partial(_is_kind, kinds), _read_file, _capture_key) for name, kinds in _FILE_FORMATS.items()),
)
