from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import qprof_jupyter as qp
from tests.models import build, mlp, mlp_feed

HOSTILE = '</text><img src=x onerror="window.ran=1">&卷积'


class GraphTab:
    def __init__(self, page, panel):
        self.page, self.panel = page, panel
        self.canvas = panel.locator(".qp-surface > canvas")
        self.status = panel.locator(".qp-graph [aria-live]")

    def settle(self):
        expect(self.page.get_by_role("tabpanel")).to_have_attribute("aria-busy", "false")

    def click(self, name):
        self.panel.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def press(self, key):
        self.canvas.press(key)
        self.settle()

    def find(self, text):
        search = self.panel.get_by_label("Search the graph")
        search.fill(text)
        search.press("Enter")
        self.settle()

    def texts(self):
        """All that the graph says, read from its export."""
        with self.page.expect_download() as download:
            self.click("Export SVG")
        return [element.text for element in ElementTree.parse(download.value.path()).iterfind("{*}text")]


@pytest.fixture
def graph(show, open_tab):
    def graph(report):
        page = show(report)
        return GraphTab(page, open_tab(page, "Graph"))

    return graph


@pytest.fixture(scope="module")
def layered():
    """Thirty layers, of which the runtime fuses each MatMul and Add. Layer 17 is by far the largest."""
    lines, weights = [], {}
    for layer in range(30):
        rows, columns = (4096 if layer == 18 else 8), (4096 if layer == 17 else 8)
        weights |= {f"w{layer}": (rows, columns), f"b{layer}": (columns,)}
        lines.append(f"m{layer} = MatMul(x{layer}, w{layer})  a{layer} = Add(m{layer}, b{layer})")
        lines.append(f"x{layer + 1} = Erf(a{layer})")
    model = build(f"layered (float[64, 8] x0) => (float[64, 8] x30) {{ {' '.join(lines)} }}", **weights)
    for index, node in enumerate(model.graph.node):
        node.name = f"/layer.{index // 3}/{node.op_type}"
    return qp.profile(model, {"x0": np.ones((64, 8), np.float32)}, runs=5)


def test_it_opens_the_hot_module_and_expands_and_collapses_the_rest(graph, layered):
    tab = graph(layered)
    assert tab.texts().count("Erf") in (1, 2)
    tab.click("Expand all")
    assert tab.texts().count("Erf") == 30
    tab.click("Collapse all")
    texts = tab.texts()
    assert "Erf" not in texts and {"x0", "layer.0", "layer.29", "x30", "64×8"} <= set(texts)


def test_a_module_shows_the_share_that_the_table_gives_it(graph, layered):
    share = layered.modules.set_index("module").loc["layer.17", "share"]
    tab = graph(layered)
    for kind in ("Optimized", "Original"):
        tab.click(kind)
        tab.click("Collapse all")
        texts = tab.texts()
        assert texts[texts.index("layer.17") + 1].endswith(f"{100 * share:.1f} %")


def test_hottest_selects_the_costliest_op_in_the_middle_of_the_view(graph, layered):
    tab, hottest = graph(layered), layered.ops["op"].iloc[0]
    tab.click("Collapse all")
    tab.click("Hottest")
    expect(tab.status).to_contain_text(hottest)
    tab.canvas.hover()
    expect(tab.panel.locator(".qp-tip")).to_contain_text(hottest)


def test_search_steps_through_matches_and_reveals_them(graph, layered):
    tab = graph(layered)
    tab.find("erf")
    expect(tab.status).to_contain_text("/layer.0/Erf")
    tab.find("erf")
    expect(tab.status).to_contain_text("/layer.1/Erf")
    expect(tab.panel.get_by_text("2 of 30")).to_be_visible()


def test_the_selection_carries_from_a_node_to_the_op_that_it_was_fused_into(graph, layered):
    tab = graph(layered)
    tab.click("Original")
    tab.find("/layer.3/Add")
    expect(tab.status).to_contain_text("Shared by the 2 nodes")
    for kind in ("Optimized", "Partitioned"):
        tab.click(kind)
        expect(tab.status).to_contain_text("Gemm on CPU")
        expect(tab.status).to_contain_text("/layer.3/")


def test_an_op_selected_in_another_tab_is_revealed(show, open_tab, layered):
    page = show(layered)
    link = page.locator(".qp-sheet .qp-link").nth(4)
    name = link.inner_text()
    link.click()
    expect(GraphTab(page, open_tab(page, "Graph")).status).to_contain_text(name)


def test_the_graph_is_as_it_was_left_after_a_visit_to_another_tab(graph, open_tab, layered):
    tab = graph(layered)
    tab.click("Expand all")
    open_tab(tab.page, "Summary")
    open_tab(tab.page, "Graph")
    assert tab.texts().count("Erf") == 30


def test_the_keyboard_follows_edges_and_opens_groups(graph, layered):
    tab = graph(layered)
    tab.find("/layer.3/Erf")
    tab.press("ArrowDown")
    expect(tab.status).to_contain_text("layer.4. 2 nodes")
    expect(tab.status).to_contain_text("Collapsed")
    tab.press("Enter")
    expect(tab.status).to_contain_text("Expanded")
    tab.press("ArrowDown")
    expect(tab.status).to_contain_text("Gemm")


def test_a_double_click_opens_a_group(graph, layered):
    tab = graph(layered)
    tab.find("/layer.9/Erf")
    tab.click("Collapse all")
    tab.canvas.dblclick()
    expect(tab.status).to_contain_text("layer.9. 2 nodes")
    expect(tab.status).to_contain_text("Expanded")


def test_the_legend_follows_the_colouring(graph, layered):
    tab = graph(layered)
    tab.panel.get_by_label("Colour").select_option(label="Device")
    expect(tab.panel.get_by_label("Legend")).to_have_text("CPU")


def test_a_node_that_never_ran_can_be_selected(graph):
    tab = graph(qp.load(qp.examples.mobilenet_v2()))
    tab.find("Conv")
    expect(tab.status).to_contain_text("Conv")
    expect(tab.panel.get_by_role("button", name="Hottest")).to_be_disabled()


def test_names_stay_text_in_the_export(graph):
    model = mlp()
    next(node for node in model.graph.node if node.op_type == "Tanh").name = HOSTILE
    tab = graph(qp.profile(model, mlp_feed(), runs=2))
    tab.click("Original")
    tab.panel.get_by_text("View", exact=True).click()
    tab.click("Full names")
    assert HOSTILE in tab.texts()
