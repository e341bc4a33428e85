import pytest

import qprof_jupyter as qp
from qprof_jupyter.core.model_names import name_of_model
from tests.models import mlp, mlp_feed, save, session

SNAPSHOT = "hub/models--Xenova--all-MiniLM-L6-v2/snapshots/751bff"


@pytest.mark.parametrize(
    ("file", "config", "name"),
    [
        (f"{SNAPSHOT}/onnx/model.onnx", None, "all-MiniLM-L6-v2"),
        (f"{SNAPSHOT}/onnx/model_quantized.onnx", None, "all-MiniLM-L6-v2_quantized"),
        (f"{SNAPSHOT}/onnx/encoder_model.onnx", None, "encoder_model"),
        ("hub/models--gpt2/snapshots/1/model.onnx", None, "gpt2"),
        ("model.onnx", '{"model_type": "vit"}', "vit"),
        ("onnx/model_O2.onnx", '{"model_type": "bert"}', "bert_O2"),
        ("modelling.onnx", '{"model_type": "vit"}', "modelling"),
        ("model.onnx", '{"learning_rate": 1}', "model"),
        ("model.onnx", "not JSON", "model"),
        ("alice/model.onnx", None, "model"),
    ],
)
def test_only_a_hugging_face_export_is_named_by_more_than_its_file(tmp_path, file, config, name):
    if config:
        (tmp_path / "config.json").write_text(config)
    assert name_of_model(tmp_path / file) == name


def test_every_way_in_gives_the_same_name(tmp_path):
    path = tmp_path / "model.onnx"
    save(mlp(), path)
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    reports = [qp.load(path), qp.profile(path, mlp_feed(), runs=1), qp.profile(session(path), mlp_feed(), runs=1)]
    tables = [*(report.models for report in reports), qp.sweep(path, inputs=mlp_feed(), runs=1).to_dataframe()]
    assert [table["model"].tolist() for table in tables] == [["vit"]] * 4
