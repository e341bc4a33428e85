import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from qprof_jupyter import cli
from tests.kernel import running_kernel
from tests.models import build, save
from tests.readers import ascend_files, qhas_files, ryzenai_files

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
NEEDS_A_BOARD = "target="

# What the examples take for granted.
SET_UP = """
%load_ext qprof_jupyter
import shutil
import numpy as np, onnxruntime as ort, torch, qprof_jupyter as qp
from onnxruntime.quantization import quantize_dynamic

quantize_dynamic("model.onnx", "int8.onnx")
session = ort.InferenceSession("model.onnx")
feeds = {"x": np.ones((1, 64), np.float32)}
batches = [feeds] * 3
torch_module, example_tensor = torch.nn.Linear(4, 4).eval(), torch.ones(1, 4)

options = ort.SessionOptions()
options.enable_profiling = True
traced = ort.InferenceSession("model.onnx", options)
for _ in range(5):
    traced.run(None, feeds)
shutil.move(traced.end_profiling(), "trace.json")
shutil.copytree(".", "traces", ignore=lambda _, names: set(names) - {"trace.json"})
shutil.move("traces/trace.json", "traces/run 1.json")
qp.profile("model.onnx", feeds).save("run.qprof")
"""


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def examples(page):
    """Those that need a board run with the tests of targets."""
    return [block for block in code_blocks(page, "python") if NEEDS_A_BOARD not in block]


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    model = build(
        "g (float[batch_size, 64] x) => (float[batch_size, 64] y) { h = MatMul(x, w) y = Tanh(h) }",
        w=np.eye(64, dtype=np.float32),
    )
    model.graph.node[0].name = "/layer.0/MatMul"
    with running_kernel(tmp_path_factory.mktemp("docs")) as kernel:
        save(model, kernel.cwd / "model.onnx")
        profile = {"mindstudio_profiler_output/op_summary_1.csv": next(iter(ascend_files.FILES.values()))}
        ascend_files.write(kernel.cwd / "PROF_000001_20260511093035_ABCD", profile)
        ascend_files.write(kernel.cwd / "decoded", {"summary.json": next(iter(qhas_files.FILES.values()))})
        ascend_files.write(kernel.cwd / "my_run", ryzenai_files.INT8)
        kernel.ok(SET_UP)
        yield kernel


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(kernel, page):
    kernel.ok('report = qp.load("run.qprof")')
    for example in examples(page):
        assert "its report failed" not in kernel.ok(example).stderr


def test_the_qprof_commands_run(kernel, monkeypatch):
    kernel.ok('for name in ("base", "new"): shutil.copy("run.qprof", f"{name}.qprof")')
    monkeypatch.chdir(kernel.cwd)
    lines = [line for page in PAGES for block in code_blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("qprof ")]
    assert commands
    assert [cli.main(words) for words in commands] == [0] * len(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in headings(target)
