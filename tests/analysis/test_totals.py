from dataclasses import replace

from qprof_jupyter.report import Report
from tests.analysis.graphs import static_profile, with_ops


def test_gaps_in_tracing_and_cost_are_measured_and_noted():
    profile = with_ops({"Conv": 6, "Cast": 1, "Odd": 3}, sources=[["b"], [], []], inserted=[False, True, False])
    ops, models = profile.ops.assign(macs=[3000, None, None]), profile.models.assign(macs=3000, parameters=20)
    report = Report(replace(profile, ops=ops, models=models, nodes=static_profile().nodes))
    assert list(report.models.loc[0, ["traced_share", "macs_coverage", "gmacs_per_s"]]) == [0.7, 0.6, 0.3]
    assert "30 % of the op time could not be traced" in str(report)
    assert "MACs are known for 60.0 %" in str(report)


def test_without_a_model_coverage_is_unknown():
    models = Report(with_ops({"Conv": 6})).models
    assert models[["traced_share", "macs_coverage", "inserted_us", "efficiency"]].isna().all(axis=None)
