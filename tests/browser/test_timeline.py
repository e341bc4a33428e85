from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from qprof_jupyter.report import Report
from tests.browser.test_operators import HOSTILE
from tests.profiles import cpu_profile, npu_profile, table


@pytest.fixture
def timeline(show, open_tab):
    return lambda profile: open_tab(show(Report(profile)), "Timeline")


def exported_texts(panel):
    with panel.page.expect_download() as download:
        panel.get_by_role("button", name="Export SVG").click()
    return [text.text for text in ElementTree.parse(download.value.path()).iterfind(".//{*}text")]


def test_a_click_selects_an_op_and_arrows_step_on(timeline, page):
    canvas = timeline(cpu_profile([{"Conv_0": 80, "Relu_0": 20}])).locator("canvas")
    heading = page.get_by_role("complementary", name="Properties").get_by_role("heading", level=3)
    canvas.hover(position={"x": 300, "y": 40})
    expect(page.locator(".qp-tip")).to_contain_text("80 µs")
    canvas.click(position={"x": 300, "y": 40})
    expect(heading).to_have_text("Conv")
    canvas.press("ArrowRight")
    expect(heading).to_have_text("Relu")


def test_the_median_inference_opens_first(timeline):
    panel = timeline(cpu_profile([{"Add_0": time} for time in (10, 30, 20)]))
    options = ["first · run 0 · 10 µs", "median · run 2 · 20 µs", "slowest · run 1 · 30 µs"]
    expect(panel.get_by_label("Inference").locator("option")).to_have_text(options)
    expect(panel.get_by_label("Inference").locator("option:checked")).to_have_text(options[1])


def test_zoom_narrows_the_view_and_fit_restores_it(timeline):
    panel = timeline(cpu_profile([{"Add_first": 20, "Add_middle": 60, "Add_last": 20}]))
    whole = exported_texts(panel)
    for _ in range(4):
        panel.locator("canvas").press("+")
    assert [text for text in exported_texts(panel) if text.startswith("Add_")] == ["Add_middle"]
    panel.get_by_role("button", name="Fit").click()
    assert exported_texts(panel) == whole


def test_a_selection_in_the_table_is_revealed(timeline, page):
    panel = timeline(cpu_profile([{"Add_0": 100_000, "Mul_0": 1}]))
    assert "0" in exported_texts(panel)
    page.get_by_role("button", name="Table").click()
    panel.get_by_role("row").filter(has_text="Mul_0").click()
    assert "0" not in exported_texts(panel)


def test_modules_lie_above_the_ops_and_counters_beneath(timeline):
    profile = cpu_profile([{"Add_0": 50, "Add_1": 50}])
    counters = table({"time_us": [0, 50], "value": [1000, 3000]}, counter="memory", unit="bytes")
    profile = replace(profile, ops=profile.ops.assign(module=["encoder.layer.0", "encoder.layer.1"]), counters=counters)
    texts = exported_texts(timeline(profile))
    expected = ["encoder", "layer.0", "layer.1", "Add_0", "memory", "max 3.00 kB"]
    assert sorted(expected, key=texts.index) == expected


def test_events_with_no_start_say_that_they_show_order_only(timeline):
    panel = timeline(npu_profile())
    expect(panel).not_to_contain_text("Order only")
    panel.get_by_role("combobox", name="Timeline").select_option(label="NPU (cycles)")
    expect(panel).to_contain_text("Order only")
    expect(panel).to_contain_text("emulated")


def test_hostile_names_stay_text_in_the_svg(timeline):
    assert set(HOSTILE) <= set(exported_texts(timeline(cpu_profile([dict.fromkeys(HOSTILE, 10)]))))
