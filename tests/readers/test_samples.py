"""Every real capture, through the things that users do with one."""

import gzip
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import qprof_jupyter as qp
from qprof_jupyter.readers.formats import captures_in

ROOT = Path(os.environ.get("QPROF_SAMPLES", "absent"))
# These hold nothing to report, and say so.
EMPTY = ("no_device_tasks_2024",)
CAPTURES = [c.source.path for c in captures_in(ROOT) if not any(name in str(c.source.path) for name in EMPTY)]
each_capture = pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.relative_to(ROOT).as_posix()[:70])


@each_capture
def test_a_capture_survives_saving(path, tmp_path):
    report = qp.load(path)
    reloaded = qp.load(report.save(tmp_path / "saved.qprof"))
    for table in ("models", "ops", "runs", "phases", "resources", "fallbacks"):
        pd.testing.assert_frame_equal(getattr(reloaded, table), getattr(report, table))
    assert str(reloaded) == str(report)


@each_capture
def test_a_capture_loads_under_a_meaningless_name(path, tmp_path):
    if path.is_dir():
        original, renamed = path, shutil.copytree(path, tmp_path / "x", copy_function=shutil.copyfile)
    else:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        (tmp_path / "alone").mkdir()
        original, renamed = shutil.copyfile(path, tmp_path / "alone" / path.name), tmp_path / "x"
        renamed.write_bytes(gzip.compress(content, 1))
    figures = ["op", "time_us", "cycles"]
    pd.testing.assert_frame_equal(qp.load(renamed).ops[figures], qp.load(original).ops[figures])
