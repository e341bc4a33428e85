import re
import sys
from importlib.util import find_spec
from urllib.parse import quote

import numpy as np
import pytest

import qprof_jupyter as qp
from tests import models
from tests.test_docs import NEEDS_A_BOARD, PAGES, code_blocks


@pytest.mark.skipif(not find_spec("onnxruntime_qnn"), reason="onnxruntime-qnn is not installed")
def test_the_examples_that_need_a_board_run_on_stand_ins(board, adb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = "g (float[1, 8] x) => (float[1, 8] y) { y = MatMul(x, w) }"
    models.save(models.build(graph, w=np.ones((8, 8), np.float32)), tmp_path / "model.onnx")
    adb({"SERIAL": "device"})
    phone = f"adb://SERIAL?python={quote(sys.executable)}&cache={quote(str(tmp_path / 'cache'))}"
    examples = [block for page in PAGES for block in code_blocks(page, "python") if NEEDS_A_BOARD in block]
    assert examples
    for example in examples:
        exec(re.sub(r'ssh://[^"]*', board.target(), example).replace("adb://SERIAL", phone), {"qp": qp})
