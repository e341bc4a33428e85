import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from qprof_jupyter.views.viewer.payload import REPORT_MIME

NOTEBOOKS = sorted((Path(__file__).parents[1] / "example_notebooks").glob("*.ipynb"))
pytestmark = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_a_notebook_is_stored_without_outputs(path):
    assert outputs_of(nbformat.read(path, as_version=4)) == []


def test_a_notebook_shows_a_report_and_reaches_a_conclusion(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    for module in path.parent.glob("*.py"):
        shutil.copy(module, tmp_path)
    shutil.copytree(path.parent / "vendor_files", tmp_path / "vendor_files")
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = outputs_of(notebook)
    assert not [output for output in outputs if output.output_type == "error"]
    assert "its report failed" not in "".join(output.get("text", "") for output in outputs)
    shown = [output.data for output in outputs if output.output_type == "display_data"]
    assert any(REPORT_MIME in bundle and "per inference" in bundle["text/plain"] for bundle in shown)

    last_code = [cell for cell in notebook.cells if cell.cell_type == "code"][-1]
    conclusion = "".join(output.get("text", "") for output in last_code.outputs)
    assert conclusion and not re.search(r"\b(nan|None|NA)\b", conclusion)
