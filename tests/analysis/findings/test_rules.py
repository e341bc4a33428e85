import base64
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.analysis.findings.rules import RULES
from qprof_jupyter.core.emulated import as_emulated
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.report import Report
from qprof_jupyter.views.static_html import render_fragment
from qprof_jupyter.views.viewer.payload import IN_CELL
from tests.analysis.findings.cases import with_ops
from tests.profiles import capture_profile, cpu_profile, npu_profile, with_timings

FAULTY = with_timings(cpu_profile([{"Conv_0": 80, "Transpose_0": 20}]), observed=[10**6] + [100] * 30)


def test_the_most_at_stake_comes_first():
    assert Report(FAULTY).findings["rule"].tolist() == ["costly-first-run", "copies"]


def test_an_emulator_gives_no_timing_finding():
    assert Report(as_emulated(FAULTY)).findings.empty


@pytest.mark.parametrize("profile", [Profile(), cpu_profile([{"Conv_0": 9}]), capture_profile(), npu_profile()])
def test_a_healthy_report_has_the_columns_and_no_rows(profile):
    findings = Report(profile).findings
    assert findings.empty
    assert list(findings) == ["model", "workload", "rule", "message", "advice", "ops", "share", "share_basis"]


def test_every_form_of_the_report_has_the_findings(tmp_path):
    report = Report(FAULTY)
    message = report.findings["message"][1]
    viewer = json.loads(gzip.decompress(base64.b64decode(report._payload(IN_CELL)["data"])))
    assert str(report).index(message) < str(report).index("by op type")
    assert message in render_fragment(report._summary())
    assert viewer["workloads"][0]["findings"][1]["ops"] == ["Transpose_0"]
    assert json.loads(report.to_json(tmp_path / "report.json").read_bytes())["findings"][1]["message"] == message


FIGURES = dict.fromkeys(
    "time_us cycles path_cycles wait_cycles overlap_cycles dram_bytes vtcm_bytes bound_ratio executions".split(),
    st.sampled_from([0.0, 1.0, 1e6]),
)
LABELS = {
    "op_type": st.sampled_from(["Conv", "Transpose", "QuantizeLinear", None]),
    "device": st.sampled_from(["CPU", "GPU", "NPU", None]),
    "bound": st.just("vec (vector unit)"),
}


@given(st.lists(st.fixed_dictionaries({}, optional=FIGURES | LABELS), min_size=1, max_size=5))
def test_whatever_is_missing_findings_name_real_ops_and_real_shares(rows):
    report = Report(with_ops(*({"op": f"Add_{n}", **row} for n, row in enumerate(rows))))
    for finding in report.findings.itertuples():
        assert set(finding.ops) <= set(report.ops["op"])
        assert 0 <= finding.share <= 1
        assert "nan %" not in finding.message


def test_every_rule_is_documented():
    manual = (Path(__file__).parents[3] / "docs" / "findings.md").read_text(encoding="utf-8")
    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []
