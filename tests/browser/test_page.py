from playwright.sync_api import expect

import qprof_jupyter as qp
from tests.models import decoder, generate, mlp, mlp_feed, session

HOSTILE = '</script><img src=x onerror="window.ran=1">\'卷积<!--'


def tabs(page):
    return page.get_by_role("tab").all_inner_texts()


def test_tabs_with_no_data_are_left_out(show):
    assert tabs(show(qp.load(qp.examples.mobilenet_v2()))) == ["Summary", "Graph"]
    assert "Operators" not in tabs(show(qp.profile(mlp(), mlp_feed(), level="basic", runs=2)))


def test_names_stay_text_on_every_tab(show, open_tab):
    model = mlp()
    model.graph.name = model.graph.node[0].name = HOSTILE
    page = show(qp.profile(model, mlp_feed(), runs=2))
    expect(page.locator(".qp-sheet").first).to_contain_text(HOSTILE)
    assert tabs(page) == ["Summary", "Operators", "Graph", "Timeline", "Partitions", "Hardware"]
    for name in tabs(page):
        open_tab(page, name)
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None


def test_long_names_are_cut_and_leave_the_figures_in_view(show, open_tab):
    model = mlp()
    for node in model.graph.node:
        node.name = f"/{'a_long_module/' * 15}{node.name}"
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "a_long_tensor/" * 15
    page = show(qp.profile(model, mlp_feed(), runs=2))
    for tab in ("Summary", "Hardware"):
        sheets = open_tab(page, tab).locator(".qp-sheet")
        assert set(sheets.evaluate_all("all => all.map(sheet => sheet.scrollWidth - sheet.clientWidth)")) == {0}


def test_the_keyboard_moves_between_tabs(show):
    page = show(qp.profile(mlp(), mlp_feed(), runs=2))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Operators")


def test_the_chooser_turns_to_another_workload(show):
    with qp.Profiler(runs=2) as profiler:
        generate(session(decoder()), prompt=12, steps=30)
    page = show(profiler.report())
    page.get_by_label("Model").select_option(label="decoder · prefill")
    expect(page.get_by_role("tabpanel")).to_contain_text("input_ids 1×12")


def test_a_comparison_has_its_own_tab_and_colours_the_graph(show, open_tab):
    a, b = (qp.profile(qp.examples.mobilenet_v2(), runs=2, threads=threads) for threads in (1, 2))
    page = show(qp.compare(a, b))
    expect(open_tab(page, "Comparison")).to_contain_text("Where the difference comes from")
    expect(open_tab(page, "Graph").get_by_label("Colour").locator("option:checked")).to_have_text("Change")


def test_a_sweep_has_its_own_tab_and_each_report(show, open_tab):
    page = show(qp.sweep(mlp(), shapes={"batch": [1, 8]}, threads=[1, 2], runs=2))
    expect(open_tab(page, "Sweep")).to_contain_text("Throughput by")
    expect(page.get_by_label("Model").locator("option")).to_have_count(4)
