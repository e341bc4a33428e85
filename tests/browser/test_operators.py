import csv

import pytest
from playwright.sync_api import expect

from qprof_jupyter.report import Report
from tests.profiles import cpu_profile, npu_profile

HOSTILE = ["</script><b>", "<img src=x onerror=alert(1)>", "a \"quoted\", 'name'", "卷积层", "=1+1"]
SMALL = {"Conv_1": 50, "Add_10": 30, "Add_2": 20}


@pytest.fixture
def operators(show, open_tab):
    return lambda profile: open_tab(show(Report(profile)), "Operators")


def names(panel):
    return panel.locator("tbody td:first-child")


def test_a_heading_sorts_and_a_search_filters(operators):
    panel = operators(cpu_profile([SMALL] * 3))
    expect(names(panel)).to_have_text(["Conv_1", "Add_10", "Add_2"])
    panel.get_by_role("button", name="Op", exact=True).click()
    expect(names(panel)).to_have_text(["Add_2", "Add_10", "Conv_1"])
    expect(panel.locator('[aria-sort="ascending"]')).to_have_text("Op")
    panel.get_by_label("Search ops").fill("conv")
    expect(names(panel)).to_have_text(["Conv_1"])
    expect(panel.get_by_role("button", name="MACs")).to_have_count(0)


def test_a_group_sums_and_selects_its_ops(operators):
    panel = operators(cpu_profile([SMALL] * 3))
    panel.get_by_label("Group by").select_option(label="Type")
    group = panel.get_by_role("row").filter(has_text="Add")
    expect(group.locator("td")).to_contain_text(["Add", "2", "50 µs", "50.0 %"])
    group.click()
    panel.get_by_label("Group by").select_option(label="Op")
    expect(panel.locator('[aria-selected="true"] td:first-child')).to_have_text(["Add_10", "Add_2"])


def test_derived_cycles_follow_the_typed_clock(operators):
    panel = operators(cpu_profile([SMALL] * 3))
    panel.get_by_role("button", name="Cycles").click()
    clock = panel.get_by_label("Clock in MHz")
    for typed in ("2000", "-5"):
        clock.fill(typed)
        clock.press("Enter")
        expect(clock).to_have_value("2000")
    expect(panel.get_by_role("row").nth(1)).to_contain_text("100 k")
    expect(panel.get_by_role("status")).to_contain_text("per inference · time measured · cycles derived at 2,000 MHz")


def test_ops_inside_a_partition_are_never_ranked_or_added_with_the_rest(operators):
    panel = operators(npu_profile())
    inside = "Inside Partition_0 · share of work cycles cycles emulated"
    expect(names(panel)).to_contain_text(["Top level", "Partition_0", "Softmax_0", inside, "Conv_1", "Relu_1"])
    panel.get_by_label("Group by").select_option(label="Module")
    expect(panel.locator(".qp-ops-share")).to_have_text(["100.0 %", "100.0 %"])


def test_keys_reach_the_end_of_a_table_that_draws_only_what_is_in_view(operators):
    panel = operators(cpu_profile([{f"Add_{number}": 600 - number for number in range(500)}]))
    grid, selected = panel.get_by_role("grid"), panel.locator('[aria-selected="true"] td:first-child')
    expect(grid).to_have_attribute("aria-rowcount", "501")
    grid.press("End")
    grid.press("ArrowUp")
    expect(selected).to_have_text("Add_498")
    expect(selected).to_be_in_viewport()
    assert names(panel).count() < 60
    names(panel).last.click(modifiers=["ControlOrMeta"])
    expect(selected).to_have_text(["Add_498", "Add_499"])


def test_hostile_names_stay_text_in_the_table_and_its_csv(operators, page):
    panel = operators(cpu_profile([{name: 10 - rank for rank, name in enumerate(HOSTILE)}]))
    expect(names(panel)).to_have_text(HOSTILE)
    with page.expect_download() as download:
        panel.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["op"] for row in rows] == [*HOSTILE[:-1], "'=1+1"]
    assert (rows[0]["time_us"], rows[0]["time_basis"]) == ("10", "measured")
