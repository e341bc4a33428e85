import pandas as pd

from qprof_jupyter.report import Report
from tests.analysis.graphs import with_graph, with_ops

WIRING = {"A": ["x", "w"], "Reshape": ["A"], "B": ["Reshape"], "C": ["B"]}
SIZES = {"x": 1, "w": 5000, "A": 10, "Reshape": 10, "B": 100, "C": 2}


def report_of(**sizes):
    return Report(with_graph(with_ops(dict.fromkeys(WIRING, 1)), WIRING, SIZES | sizes))


def test_a_view_adds_nothing_and_keeps_its_input_alive():
    report = report_of()
    assert list(report.memory["live_bytes"]) == [11, 10, 110, 102]
    assert list(report.peak_tensors["tensor"]) == ["B", "A"]
    assert report.models["peak_activation_bytes"].item() == 110


def test_an_unknown_size_leaves_the_peak_unknown():
    report = report_of(C=None)
    assert list(report.memory["live_bytes"].isna()) == [False, False, False, True]
    assert pd.isna(report.models["peak_activation_bytes"].item())
    assert "at least" in report.chart("memory").title.subtitle
