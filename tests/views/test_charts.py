from dataclasses import replace

import numpy as np
import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.report import Report
from qprof_jupyter.views.charts import CHARTS
from tests.profiles import basic_profile, cpu_profile, npu_profile, table, with_phases, with_timings


def bars(chart):
    (rows,) = chart.to_dict()["datasets"].values()
    return {row["label"]: row["value"] for row in rows}


@pytest.fixture(scope="module")
def large():
    profile = cpu_profile([{f"Add_{index}": 1 + index for index in range(6000)}])
    ops = profile.ops.assign(macs=10, bytes=10, module="block." + profile.ops["op"])
    counters = table({"time_us": range(9000), "value": 1}, counter="process memory", unit="bytes")
    profile = replace(profile, ops=ops, counters=counters)
    return Report(with_phases(with_timings(profile, observed=np.random.default_rng(0).normal(100, 1, 20_000))))


@pytest.mark.parametrize("name", CHARTS)
def test_every_chart_is_valid_and_aggregated(large, name):
    (rows,) = large.chart(name, top=10_000).to_dict()["datasets"].values()
    assert 0 < len(rows) <= 5000


def test_ops_past_the_top_are_one_bar():
    chart = Report(cpu_profile([{"A": 5, "B": 2, "C": 1}])).chart("cycles", top=1)
    assert bars(chart) == {"A": 5000, "2 more": 3000}
    assert "derived at 1,000 MHz" in chart.title.subtitle


def test_without_cycles_the_chart_shows_time_and_says_so():
    chart = Report(cpu_profile([{"A": 5}], clock_mhz=None)).chart("cycles_by_type")
    assert bars(chart) == {"A": 5}
    assert "shows time" in chart.title.subtitle


def test_levels_are_never_mixed():
    report = Report(npu_profile())
    assert list(bars(report.chart("cycles"))) == ["Partition_0", "Softmax_0"]
    assert bars(report.chart("cycles", nested=True)) == {"Conv_1": 3000, "Relu_1": 1000}


def test_the_default_is_the_model_that_took_most_time():
    report = Report(merge([cpu_profile([{"A": 9}], model="rare"), cpu_profile([{"B": 5}] * 3, model="busy")]))
    assert list(bars(report.chart("cycles"))) == ["B"]
    assert list(bars(report.chart("cycles", model="rare"))) == ["A"]


def test_charts_without_data_are_not_listed():
    assert Report(basic_profile(replay=[1, 2])).chart() == ["runs", "histogram"]
    assert Report(Profile()).chart() == []


@pytest.mark.parametrize(
    ("name", "choice", "words"),
    [
        ("phases", {}, "no data"),
        ("pie", {}, "no chart 'pie'"),
        ("cycles", {"model": "x"}, "Choose from: 'net'"),
        ("cycles", {"basis": "x"}, "Choose from: nested=False"),
        ("cycles", {"top": 0}, "whole number"),
    ],
)
def test_a_bad_request_names_the_remedy(name, choice, words):
    with pytest.raises(ProfileError, match=words):
        Report(npu_profile()).chart(name, **choice)
