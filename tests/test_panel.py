import qprof_jupyter as qp
from tests.models import mlp, save


def run(panel):
    panel.run_button.click()
    panel.wait()


def test_a_missing_shape_is_named_and_then_the_run_can_be_exported(tmp_path):
    panel = qp.ProfilerPanel(save(mlp(), tmp_path / "m.onnx"))
    run(panel)
    assert "batch" in panel.status.value and panel.export_button.disabled
    panel.shapes.value, panel.destination.value = "batch=2", str(tmp_path / "out.qprof")
    run(panel)
    panel.export_button.click()
    assert len(qp.load(tmp_path / "out.qprof").ops) == 3
    panel.export_button.click()
    assert "exists" in panel.status.value


def test_cancel_stops_the_run():
    panel = qp.ProfilerPanel(qp.examples.mobilenet_v2())
    panel.run_button.click()
    panel.cancel_button.click()
    panel.wait()
    assert (panel.status.value, panel.report, panel.run_button.disabled) == ("Cancelled.", None, False)
