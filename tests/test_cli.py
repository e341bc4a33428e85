import json

import numpy as np
import pandas as pd
import pytest

import qprof_jupyter as qp
from qprof_jupyter.cli import main
from tests.models import mlp, mlp_feed, save


def test_run_then_show_and_convert(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(mlp(), "模型 1.onnx")
    np.savez("feed.npz", **mlp_feed())
    assert main(["run", "模型 1.onnx", "--inputs", "feed.npz", "--runs", "6", "-o", "r.qprof"]) == 0
    assert "模型 1:" in capsys.readouterr().out
    assert main("show r.qprof --top 1 --warmup 2 --html r.html --csv r.csv --json r.json".split()) == 0
    assert "2 more" in capsys.readouterr().out
    tables = json.loads((tmp_path / "r.json").read_bytes())
    assert [op["op"] for op in tables["ops"]] == pd.read_csv("r.csv").op.tolist()
    assert tables["models"][0]["warmup"] == 2 and (tmp_path / "r.html").stat().st_size > 500_000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("show absent.json", "does not exist"),
        ("run m.onnx", "--shape batch=N"),
        ("run m.onnx --inputs m.onnx", "numpy.savez"),
        ("show m.onnx --json m.onnx", "would write over"),
        ("view m.onnx", "not a folder"),
    ],
)
def test_bad_input_is_one_line_and_status_2(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(mlp(), "m.onnx")
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["-v"])
    assert capsys.readouterr().out == f"qprof {qp.__version__}\n"
