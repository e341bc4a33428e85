"""Files of format version 1 must always be drawn. When one fails here, fix the viewer: never save the file again."""

import json

from playwright.sync_api import expect

import qprof_jupyter as qp
from tests.browser.driver import jupyter, open_tab
from tests.test_stored import STORED


def assert_drawn_whole(page):
    expect(open_tab(page, "Summary")).to_contain_text("179 µs")
    for tab in ("Graph", "Timeline"):
        expect(open_tab(page, tab).locator("canvas").first).to_be_visible()
    expect(open_tab(page, "Hardware").locator("svg").first).to_be_visible()
    expect(open_tab(page, "Partitions")).to_contain_text("CPU")
    expect(open_tab(page, "Operators")).to_contain_text("GlobalAveragePool")
    expect(page.locator(".qp-alert")).to_have_count(0)


def test_a_stored_profile_is_drawn(show):
    assert_drawn_whole(show(qp.load(STORED)))


def test_a_stored_notebook_is_drawn_with_no_kernel(page, tmp_path):
    notebook = json.loads(STORED.with_suffix(".ipynb").read_bytes())
    notebook["metadata"] = {"kernelspec": {"name": "not-installed", "display_name": "Gone"}}
    (tmp_path / "convnet.ipynb").write_text(json.dumps(notebook))
    page.set_viewport_size({"width": 1300, "height": 2400})
    with jupyter(tmp_path) as url:
        page.goto(url("lab/tree/convnet.ipynb"))
        page.locator(".jp-Dialog .jp-mod-reject").click()
        assert_drawn_whole(page)
        expect(page.locator(".qp-lone-chart svg")).to_contain_text("Cycles by op")
        assert page.request.get(url("api/kernels")).json() == []
        page.close()
