from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from qprof_jupyter.report import Report
from tests.browser.test_operators import HOSTILE
from tests.profiles import cpu_profile, npu_profile, table


@pytest.fixture
def select(show, open_tab):
    """Click these rows of the op table, and return the properties panel."""

    def select(profile, *rows):
        page = show(Report(profile))
        panel = open_tab(page, "Operators")
        for row in rows:
            panel.locator("[aria-selected] td:first-child").nth(row).click(modifiers=["ControlOrMeta"])
        return page.get_by_role("complementary", name="Properties")

    return select


def fused_profile():
    profile = cpu_profile([{"Conv_0": time, "Add_0": 5} for time in (20, 30, 40)])
    conv = {"op_type": "Conv", "inputs": ["x", "w"], "attributes": '{"strides": [2, 2]}'}
    add = {"op": "Add_0", "op_type": "Add", "inputs": ["y", "y"], "outputs": ["z"]}
    nodes = [
        {"node": "conv", "op": "Conv_0", "fate": "fused", "outputs": ["c"], "source": "net.py:7 self.conv(x)", **conv},
        {"node": "relu", "op": "Conv_0", "fate": "fused", "op_type": "Relu", "inputs": ["c"], "outputs": ["y"]},
        {"node": "add", "fate": "kept", **add},
    ]
    return replace(
        profile,
        ops=profile.ops.assign(sources=[["conv", "relu"], ["add"]]),
        nodes=pd.DataFrame(nodes).assign(model="net"),
        graph=pd.DataFrame([{"op": "Conv_0", "outputs": ["y"], **conv}, add]).assign(model="net"),
        tensors=table([{"tensor": "y", "dtype": "float", "shape": "1×8"}], graph="optimized", role="activation"),
    )


def test_an_op_shows_its_timing_ports_and_code(select):
    panel = select(fused_profile(), 0)
    timing = panel.get_by_label("Timing per inference")
    expect(timing).to_contain_text("30 µs measured")
    expect(timing.locator("circle")).to_have_count(3)
    expect(panel.get_by_label("Outputs")).to_contain_text("float 1×8")
    expect(panel.locator("pre")).to_have_text(["net.py:7 self.conv(x)", "y = Conv <strides = [2, 2]> (x, w)"])


def test_ports_and_fused_nodes_lead_on(select):
    panel = select(fused_profile(), 1)
    panel.get_by_label("Inputs").get_by_role("button", name="Conv_0").first.click()
    panel.get_by_label("Fused from 2 nodes").get_by_role("button", name="relu").click()
    expect(panel.get_by_role("heading", level=3)).to_have_text("Relu")
    expect(panel).to_contain_text("Figures are for the whole fused op")


def test_totals_of_several_ops_stay_within_a_basis(select):
    panel = select(npu_profile(), 0, 2, 3)
    expect(panel.get_by_role("heading", level=3)).to_have_text("3 ops")
    expect(panel.get_by_label("Top level")).to_contain_text("90.0 k derived at 1,000 MHz")
    expect(panel.get_by_label("Inside Partition_0")).to_contain_text("4.00 k emulated")


def test_hostile_names_stay_text(select):
    panel = select(cpu_profile([{name: 10 - rank for rank, name in enumerate(HOSTILE)}]), *range(len(HOSTILE)))
    expect(panel.get_by_role("button")).to_have_text(HOSTILE)
    panel.get_by_role("button").nth(1).click()
    expect(panel.get_by_role("heading", level=3)).to_have_text(HOSTILE[1])
    expect(panel.locator("img")).to_have_count(0)
