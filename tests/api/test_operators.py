import numpy as np
import pytest

import qprof_jupyter as qp

QUICK = {"runs": 5, "threads": 1}


def test_the_latency_is_the_operators_own_and_survives_saving(tmp_path):
    report = qp.profile_op("Conv", [(1, 32, 28, 28), (32, 32, 3, 3)], attributes={"pads": [1] * 4}, **QUICK)
    [conv] = report.ops[~report.ops.inserted].itertuples()
    assert conv.macs == 32 * 32 * 9 * 28 * 28
    for model in (report.models.iloc[0], qp.load(report.save(tmp_path / "conv.qprof")).models.iloc[0]):
        assert (model.latency_us, model.latency_source) == (conv.time_us, "operator")
        assert (model.efficiency, model.gb_per_s) == pytest.approx((conv.efficiency, conv.gb_per_s))
        assert model.call_us > 0
    assert all(words in str(report) for words in ("GB/s", "MACs per s", "roofline", "bound by compute"))
    assert "Conv" in report.to_html(tmp_path / "conv.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("op_type", ["Identity", "Dropout", "Shape"])
def test_an_operator_that_could_be_optimised_away_really_runs(op_type):
    report = qp.profile_op(op_type, [(2, 3)], **QUICK)
    assert list(report.ops.op_type) == [op_type]
    assert report.models.latency_us[0] == report.ops.time_us[0]


def test_float16_run_as_float32_is_said():
    report = qp.profile_op("Softsign", [(8, 64)], dtype="float16", **QUICK)
    assert any("ran in float32" in note for note in report.notes)


def test_shapes_that_the_runtime_refuses_quote_the_schema():
    with pytest.raises(qp.ProfileError, match=r"(?s)Incompatible dimensions.*A: .*float"):
        qp.profile_op("Add", [(2, 3), (4,)])


def test_falling_back_to_the_cpu_is_an_error():
    pytest.importorskip("onnxruntime_qnn")
    with pytest.raises(qp.ProfileError, match="to the CPU"):
        qp.profile_op("Det", [(4, 4)], backend="htp", runs=1)


def test_an_operator_runs_on_the_npu():
    pytest.importorskip("onnxruntime_qnn")
    report = qp.profile_op("Softmax", [np.ones((4, 32), np.float32)], backend="htp", runs=1)
    assert set(report.nodes.device) == {"NPU"}
