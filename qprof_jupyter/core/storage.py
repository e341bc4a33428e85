"""The `.qprof` file: a zip of one Parquet file per table and a JSON manifest."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.files import atomic_write
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import SCHEMAS

VERSION = 1
MANIFEST = "manifest.json"
MAX_MEMBER_BYTES = 2**30  # once unzipped, and again once Parquet's own compression is undone
MAX_TABLE_VALUES = 500_000_000  # Parquet can describe any number of equal rows in a few bytes

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.DecodeError,
    pa.ArrowException,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,  # an encrypted member, or an unknown zip feature
    TypeError,
    ValueError,
)


class _Layout(msgspec.Struct):
    """What Parquet does not give back as it was written."""

    categories: dict[str, list[Any]] = {}  # unused ones included, in order
    objects: list[str] = []  # columns of Python values, such as lists


class _Versioned(msgspec.Struct):
    version: int


class _Manifest(_Versioned):
    metadata: dict[str, Any]
    notes: tuple[str, ...]
    tables: dict[str, _Layout]


def save_profile(profile: Profile, path: str | os.PathLike[str]) -> None:
    tables = profile.tables()
    layouts = {name: _layout(table) for name, table in tables.items()}
    manifest = _Manifest(VERSION, dict(profile.metadata), profile.notes, layouts)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(msgspec.to_builtins(manifest)), zipfile.ZIP_DEFLATED)
        for name, table in tables.items():
            archive.writestr(f"{name}.parquet", table.to_parquet(index=False, compression="zstd"))


def load_profile(path: str | os.PathLike[str]) -> Profile:
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            return read_archive(file, path.name)
    except OSError as error:
        raise ProfileError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error


def is_archive(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") and (MANIFEST.encode() in head or b".parquet" in head)


def read_archive(file: BinaryIO, name: str) -> Profile:
    """Read a seekable `.qprof` file; `name` is for messages."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = _parse_manifest(_read_member(archive, MANIFEST, name), name)
            tables: dict[str, Any] = {
                table: _parse_table(_read_member(archive, f"{table}.parquet", name), layout, name)
                for table, layout in manifest.tables.items()
                if table in SCHEMAS
            }
        return Profile(**tables, metadata=manifest.metadata, notes=manifest.notes)
    except _DAMAGE as error:
        raise ProfileError(f"{name} is damaged, cut off or not a .qprof file. Copy or save it again.") from error


def _layout(table: pd.DataFrame) -> _Layout:
    return _Layout(
        categories={
            column: table[column].cat.categories.tolist() for column in table.select_dtypes("category").columns
        },
        objects=[column for column in table.columns if pd.api.types.is_object_dtype(table[column])],
    )


def _read_member(archive: zipfile.ZipFile, member: str, name: str) -> bytes:
    entry = archive.getinfo(member)
    if entry.file_size > MAX_MEMBER_BYTES:
        raise _too_large(name)
    # zipfile inflates other methods, and any read with no size, in full before it looks at the stated size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member} is compressed with an unexpected method")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _parse_manifest(data: bytes, name: str) -> _Manifest:
    content = json.loads(data)
    version = msgspec.convert(content, _Versioned).version
    if version > VERSION:
        raise ProfileError(
            f"{name} was saved by a newer qprof-jupyter (format {version}; this one reads up to {VERSION}). "
            "Run `pip install --upgrade qprof-jupyter`."
        )
    return msgspec.convert(content, _Manifest)


def _parse_table(data: bytes, layout: _Layout, name: str) -> pd.DataFrame:
    parquet = pq.ParquetFile(io.BytesIO(data))
    _check_size(parquet.metadata, name)
    stored = parquet.read()
    table: pd.DataFrame = stored.to_pandas()
    for column in layout.objects:
        table[column] = pd.Series(stored[column].to_pylist(), dtype=object)
    for column, categories in layout.categories.items():
        labels = pd.Index(categories, dtype=None if categories else "str")
        table[column] = table[column].astype("category").cat.set_categories(labels)
    return table


def _check_size(metadata: pq.FileMetaData, name: str) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    values = sum(chunk.num_values for chunk in chunks)
    if values > MAX_TABLE_VALUES or sum(chunk.total_uncompressed_size for chunk in chunks) > MAX_MEMBER_BYTES:
        raise _too_large(name)


def _too_large(name: str) -> ProfileError:
    return ProfileError(
        f"{name} holds a table past the limit of {MAX_MEMBER_BYTES / 2**30:g} GiB or {MAX_TABLE_VALUES:,} values. "
        "Profile fewer runs."
    )
