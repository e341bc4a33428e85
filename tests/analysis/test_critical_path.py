from qprof_jupyter.analysis.critical_path import longest_chain
from qprof_jupyter.analysis.steps import Step
from qprof_jupyter.report import Report
from tests.analysis.graphs import with_graph, with_ops

DIAMOND = {"A": ["x"], "B": ["A"], "If": ["A"], "D": ["B", "If"]}


def test_the_path_takes_the_slower_branch_with_its_body():
    profile = with_ops({"A": 1, "B": 5, "If": 2, "Body": 6, "D": 1}, inside=[None, None, None, "If", None])
    report = Report(with_graph(profile, DIAMOND))
    assert report.critical_path[["op", "cumulative_us"]].to_numpy().tolist() == [["A", 1], ["If", 9], ["D", 10]]
    assert set(report.ops.query("critical")["op"]) == {"A", "If", "Body", "D"}
    assert report.models["parallel_speedup"].item() == 1.5


def test_a_graph_that_lacks_costly_ops_gives_no_path():
    report = Report(with_graph(with_ops({"A": 1, "Stray": 9}), DIAMOND))
    assert report.models["critical_path_us"].isna().all()
    assert report.ops["critical"].isna().all()


def test_a_long_chain_meets_no_recursion_limit():
    steps = [Step(str(index), "Add", [str(index - 1)], [str(index)]) for index in range(20_000)]
    assert longest_chain(steps, {}) == steps
