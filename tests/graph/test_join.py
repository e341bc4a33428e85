import numpy as np
import onnx
import pytest

import qprof_jupyter as qp

STUMP = """
<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 3]>
stump (float[4, 1] x) => (string[4] label, float[4, 2] scores) {
    label, scores = ai.onnx.ml.TreeEnsembleClassifier<
        classlabels_strings = ["healthy", "ill"], class_ids = [0, 1], class_nodeids = [1, 2], class_treeids = [0, 0],
        class_weights = [1.0, 1.0], nodes_nodeids = [0, 1, 2], nodes_treeids = [0, 0, 0], nodes_featureids = [0, 0, 0],
        nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values = [0.5, 0.0, 0.0],
        nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0]
    >(x)
}
"""


@pytest.fixture(scope="module")
def trees():
    return qp.profile(onnx.parser.parse_model(STUMP), np.ones((4, 1), np.float32), runs=2, warmup=1)


def test_trees_have_unknown_macs_parameters_and_efficiency_rather_than_zero(trees):
    assert trees.ops.sources.map(len).tolist() == [1]
    assert trees.models[["macs", "parameters", "efficiency"]].isna().all(axis=None)
    assert "MACs" not in str(trees)


def test_categories_from_the_training_data_are_not_stored(trees):
    attributes = trees.nodes.attributes[0]
    assert "classlabels_strings" in attributes and "healthy" not in attributes
