import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.report import Report
from tests.analysis.graphs import static_profile, with_ops


def test_time_rolls_up_the_tree():
    times = {"A": 1, "B": 2, "C": 4, "D": 8, "E": 16}
    report = Report(with_ops(times, module=["f.a", "f", "", None, None], inserted=[False] * 4 + [True]))
    modules = report.modules.set_index("module")
    assert modules["time_us"].to_dict() == {"f": 3, "f.a": 1, "(top level)": 4, "(unknown)": 8, "(inserted)": 16}
    assert list(modules.loc["f.a", ["parent", "depth"]]) == ["f", 2]
    assert modules.loc["f", "self_us"] == 2
    assert report.models["inserted_us"].item() == 16
    assert "Costliest modules" in str(report)


@given(st.lists(st.none() | st.text("ab.", max_size=5), max_size=8))
def test_the_tree_conserves_time(names):
    times = {f"Op_{index}": index + 1 for index in range(len(names) + 1)}
    modules = Report(with_ops(times, module=["a", *names])).modules
    assert modules.query("depth == 1")["share"].sum() == pytest.approx(1)
    assert modules["self_us"].sum() == sum(times.values())


def test_without_modules_the_table_is_empty():
    assert Report(with_ops({"A": 1})).modules.empty


def test_a_static_report_adds_up_nodes():
    report = Report(static_profile())
    assert list(report.op_types["op_type"]) == ["Conv", "Relu", "Odd"]
    assert report.modules.set_index("module").loc["f", "macs"] == 3000
    assert report.modules["time_us"].isna().all()
    assert report.chart() == ["modules"]
    for form in map(report._repr_mimebundle_().get, ("text/plain", "text/html")):
        assert "3.00 k MACs" in form
        assert "1 node are unknown" in form
