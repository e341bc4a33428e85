import subprocess
import sys

import pandas as pd
import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.report import Report
from qprof_jupyter.views.viewer.payload import REPORT_MIME
from tests.profiles import basic_profile, capture_profile, cpu_profile, npu_profile

TABLES = ["models", "calls", "runs", "events", "ops", "op_types", "communication", "phases"]
WRITERS = ["to_csv", "to_chrome_trace", "to_html", "save"]


@pytest.mark.parametrize("profile", [Profile(), basic_profile(replay=[1]), capture_profile(), npu_profile()])
def test_every_kind_of_profile_has_every_table_and_shows(profile):
    report = Report(profile)
    for name in TABLES:
        table = getattr(report, name)
        assert {"model", "workload"} <= set(table)
        assert table.index.equals(pd.RangeIndex(len(table)))
    assert set(report._repr_mimebundle_()) == {
        "text/plain",
        "text/html",
        *([REPORT_MIME] if len(report.models) else []),
    }


def test_edits_never_reach_the_report():
    report = Report(npu_profile())
    ops, events = report.to_dataframe(), report.events
    ops.loc[0, "sources"].append("node")
    ops.loc[0, "time_us"] = events.loc[0, "duration_us"] = -1
    assert report.ops.loc[0, ["sources", "time_us"]].tolist() == [[], 90]
    assert report.events.loc[0, "duration_us"] == 90


def test_overrides_make_a_new_report():
    report = Report(cpu_profile([{"Add": 30}, {"Add": 10}]))
    assert report.with_warmup(1).with_clock(mhz=2).ops.loc[0, "cycles"] == 20
    assert report.ops.loc[0, "cycles"] == 20_000


def test_top_is_per_workload():
    report = Report(merge([cpu_profile([{"A": 1, "B": 2}]), cpu_profile([{"A": 4, "B": 3}], workload="other")]))
    assert report.top(1)["op"].tolist() == ["B", "A"]


@pytest.mark.parametrize("writer", WRITERS)
def test_writers_expand_the_home_folder_and_return_the_path(writer, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    path = getattr(Report(npu_profile()), writer)("~/out")
    assert path == tmp_path / "out"
    assert path.stat().st_size > 0


@pytest.mark.parametrize("writer", WRITERS)
def test_a_missing_folder_is_a_profile_error(writer, tmp_path):
    with pytest.raises(ProfileError, match="Cannot write"):
        getattr(Report(npu_profile()), writer)(tmp_path / "absent" / "out")


def test_printing_a_report_does_not_import_altair(pytestconfig):
    code = (
        "import sys; from qprof_jupyter import Report; from tests.profiles import npu_profile;"
        "report = Report(npu_profile()); str(report); report.chart(); print('altair' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath, text=True).strip() == "False"
    )
