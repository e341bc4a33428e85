"""Files of format version 1 must always open. When one fails here, fix the reader: never save the file again."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import qprof_jupyter as qp
from qprof_jupyter.core.storage import load_profile

STORED = Path(__file__).parent / "fixtures" / "version_1" / "convnet.qprof"
ROWS = {
    "models": 1,
    "timings": 6,
    "runs": 6,
    "events": 36,
    "ops": 6,
    "phases": 1,
    "nodes": 6,
    "graph": 6,
    "tensors": 20,
    "peaks": 6,
}


@pytest.fixture(scope="module")
def report():
    return qp.load(STORED)


@pytest.mark.parametrize("name", ROWS)
def test_every_stored_value_is_read(name):
    with zipfile.ZipFile(STORED) as archive, archive.open(f"{name}.parquet") as member:
        stored = pd.read_parquet(member)
    table = load_profile(STORED).tables()[name]
    assert len(table) == ROWS[name]
    pd.testing.assert_frame_equal(table[stored.columns], stored, check_dtype=False, check_categorical=False)


def test_the_figures_are_those_of_the_day_it_was_saved(report):
    model = report.models.iloc[0]
    assert model.latency_us == pytest.approx(179.287)
    assert model.macs == 64 * 64 * 3 * 3 * (3 * 16 + 16 * 32) + 32 * 10
    assert report.ops["time_us"].head(2).tolist() == pytest.approx([144.34, 19.67], abs=0.01)
    assert report.runs["warmup"].tolist() == [True] + [False] * 5
    assert report.metadata["settings"] == {"level": "detailed", "runs": 5, "warmup": 1}


def test_ops_are_still_traced_to_the_models_nodes(report):
    assert report.ops["sources"].head(2).tolist() == [["/body/Conv"], ["/stem/Conv", "/stem/Relu"]]
    assert report.ops.loc[report.ops["inserted"], "op"].tolist() == ["ReorderOutput"]
    assert report.nodes["fate"].tolist() == ["fused"] * 2 + ["kept"] * 4
    assert "convnet: 179 µs per inference" in str(report)
