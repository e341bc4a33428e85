import json

import nbformat
import pytest
from playwright.sync_api import expect

import qprof_jupyter as qp
from qprof_jupyter.views.drawing.offline import CHART_MIME
from qprof_jupyter.views.viewer.payload import REPORT_MIME
from tests.browser.driver import command, jupyter, open_notebook, open_tab
from tests.models import mlp, mlp_feed

SET_UP = """%load_ext qprof_jupyter
import numpy as np, onnxruntime as ort, qprof_jupyter as qp
session = ort.InferenceSession(qp.examples.mobilenet_v2())
feed = {"input": np.ones((1, 3, 224, 224), np.float32)}"""
PROFILE = "%%profile -o report --runs 4 --html report.html\nsession.run(None, feed);"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyter(folder) as url:
        yield folder, url


def write_notebook(path, *cells):
    cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), path)


def start(page, lab, name, *cells):
    folder, url = lab
    page.set_viewport_size({"width": 1300, "height": 2400})
    write_notebook(folder / name, *cells)
    open_notebook(page, url(f"lab/workspaces/{name.split('.')[0]}/tree/{name}"))


def stored_output(mime, content):
    return nbformat.v4.new_code_cell("", outputs=[nbformat.v4.new_output("display_data", {mime: content})])


def test_a_report_is_interactive_in_its_cell_in_a_tab_and_after_reopening(page, lab):
    start(page, lab, "main.ipynb", SET_UP, PROFILE, 'report.chart("cycles")')
    command(page, "notebook:run-all-cells")
    expect(page.locator(".qp-lone-chart svg")).to_contain_text("Cycles by op")
    open_tab(page, "Summary").locator(".qp-sheet button").first.click()
    chosen = page.locator(".qp-sheet .qp-selected button").inner_text()
    for tab in ("Operators", "Graph", "Timeline", "Partitions", "Hardware"):
        open_tab(page, tab)
        expect(page.get_by_role("complementary", name="Properties")).to_contain_text(chosen)
    expect(open_tab(page, "Operators").locator("tr[aria-selected=true]")).to_have_count(1)

    page.get_by_role("tab", name="Operators").focus()
    page.keyboard.type("dd")
    expect(page.locator(".jp-CodeCell")).to_have_count(3)

    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator(".qp-report")).to_have_css("color-scheme", "dark")
    command(page, "apputils:change-theme", theme="JupyterLab Light")
    command(page, "docmanager:save")
    page.get_by_role("button", name="Open in a tab").click()
    expect(open_tab(page.locator(".qp-full"), "Graph")).to_be_visible()

    folder, url = lab
    saved = nbformat.read(folder / "main.ipynb", 4)
    assert (folder / "report.html").exists() and str(folder) not in json.dumps(saved)
    saved.metadata = {"title": "changed, so no longer trusted"}
    nbformat.write(saved, folder / "reopened.ipynb")
    page.goto(url("lab/workspaces/reopened"))
    page.wait_for_function("window.jupyterapp?.commands.hasCommand('docmanager:open')")
    page.evaluate("window.jupyterapp.restored")
    asking = page.locator(".jp-Dialog", has_text="Select Kernel")  # JupyterLab 4.4 asks despite the preference
    page.add_locator_handler(asking, lambda dialog: dialog.locator(".jp-mod-reject").first.click())
    command(page, "docmanager:open", path="reopened.ipynb", kernelPreference={"shouldStart": False, "canStart": False})
    expect(open_tab(page, "Operators")).to_contain_text("Conv")


def test_the_widgets_selection_travels_both_ways(page, lab):
    start(page, lab, "widget.ipynb", SET_UP, "view = qp.profile(session, feed, runs=2).widget()\nview")
    command(page, "notebook:run-all-cells")
    open_tab(page, "Summary").locator(".qp-sheet button").first.click()
    chosen = page.locator(".qp-sheet .qp-selected button").inner_text()
    command(page, "notebook:insert-cell-below")
    code = 'print("got", view.selected.op[0]); view.selection = ["/classifier/Gemm"]'
    command(page, "notebook:replace-selection", text=code)
    command(page, "notebook:run-cell")
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text(f"got {chosen}")
    expect(page.get_by_role("complementary", name="Properties")).to_contain_text("/classifier/Gemm")


def test_the_panel_runs_a_model(page, lab):
    start(page, lab, "panel.ipynb", SET_UP, "qp.ProfilerPanel(qp.examples.mobilenet_v2())")
    command(page, "notebook:run-all-cells")
    page.locator(".jupyter-button", has_text="Run").click()
    expect(open_tab(page, "Summary")).to_contain_text("Latency")


def test_bad_outputs_give_a_message_and_run_nothing(page, lab):
    good = qp.profile(mlp(), mlp_feed(), runs=1)._repr_mimebundle_()[REPORT_MIME]
    binding = {"input": "img", "src": "x", "onerror": "window.ran = true"}
    chart = {"data": {"values": [{"a": 1}]}, "mark": "point", "params": [{"name": "p", "value": 1, "bind": binding}]}
    outputs = [
        (REPORT_MIME, good | {"data": good["data"][:200]}),
        (REPORT_MIME, good | {"version": 2}),
        (CHART_MIME, chart),
    ]
    start(page, lab, "bad.ipynb", *(stored_output(*output) for output in outputs))
    expect(page.locator(".qp-alert")).to_contain_text(["damaged", "newer"])
    expect(page.locator(".qp-lone-chart svg")).to_be_visible()
    assert page.locator(".qp img").count() == 0 and page.evaluate("window.ran") is None


def test_notebook_7_shows_the_viewer(page, tmp_path):
    output = stored_output(REPORT_MIME, qp.profile(mlp(), mlp_feed(), runs=1)._repr_mimebundle_()[REPORT_MIME])
    write_notebook(tmp_path / "n.ipynb", output)
    with jupyter(tmp_path, "notebook") as url:
        open_notebook(page, url("notebooks/n.ipynb"))
        expect(open_tab(page, "Operators")).to_contain_text("Tanh")
        page.close()
