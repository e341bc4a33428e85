import base64
import gzip
import json

import pytest

import qprof_jupyter as qp
from benchmarks.models import model_inputs, model_path
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.views.viewer.payload import IN_FULL, REPORT_MIME, build_payload
from tests.models import mlp, mlp_feed


def unpack(payload):
    return json.loads(gzip.decompress(base64.b64decode(payload["data"])))


@pytest.mark.parametrize(("name", "limit"), [("minilm", 300_000), ("piper", 1_500_000)])
def test_a_cells_output_is_small_and_says_what_it_left_out(name, limit, tmp_path):
    report = qp.profile(model_path(name), model_inputs(name), runs=6)
    forms = report._repr_mimebundle_()
    assert len(json.dumps(forms, indent=1)) < limit
    shown = unpack(forms[REPORT_MIME])
    inferences = shown["workloads"][0]["timelines"][0]["inferences"]
    assert sorted(role for inference in inferences for role in inference["roles"]) == ["first", "median", "slowest"]
    assert shown["workloads"][0]["ops"]["rows"] == len(report.ops)
    assert "report.widget()" in shown["omitted"]
    assert name == "piper" or report.to_html(tmp_path / "r.html").stat().st_size < 2_000_000


def test_the_full_form_has_every_inference_within_its_run():
    report = qp.profile(mlp(), mlp_feed(), runs=9, warmup=1)
    shown = unpack(build_payload(Results(report.profile), 5, IN_FULL))
    inferences = shown["workloads"][0]["timelines"][0]["inferences"]
    assert shown["omitted"] is None and [inference["run"] for inference in inferences] == list(range(10))
    assert all(0 <= start <= inference["span"] for inference in inferences for start in inference["start"])


def test_the_widgets_selection_gives_rows():
    widget = qp.profile(mlp(), mlp_feed(), runs=1).widget()
    widget.selection = ["act"]
    assert widget.selected.op_type.tolist() == ["Tanh"]
