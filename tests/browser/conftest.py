import itertools
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import driver

expect.set_options(timeout=30_000)

# Notebook 7.7 throws while it starts, and JupyterLab when it opens a notebook with no kernel, even without us.
JUPYTERS_OWN = re.compile(r"/static/(lab|notebook)/|/@jupyter-widgets/")


def is_ours(error):
    return "/qprof-jupyter/" in error.stack or not JUPYTERS_OWN.search(error.stack)


@pytest.fixture(scope="package")
def browser():
    """For this package only: while Playwright runs, no other event loop can."""
    with sync_playwright() as playwright:
        yield driver.launch(playwright)


@pytest.fixture
def page(browser):
    """A page that fails its test on any console error, and on any request that would leave this machine."""
    context = browser.new_context(viewport={"width": 1300, "height": 850})
    page, problems = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: is_ours(error) and problems.append(str(error)))

    def is_remote(url):
        return url.startswith("http") and not url.startswith("http://127.0.0.1:")

    context.route(is_remote, lambda route: (problems.append(route.request.url), route.abort()))
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def show(page, tmp_path):
    numbers = itertools.count()

    def show(report):
        page.goto(report.to_html(tmp_path / f"report{next(numbers)}.html").as_uri())
        page.locator('.qp-panel[aria-busy="false"]').wait_for()
        return page

    return show


@pytest.fixture
def open_tab():
    return driver.open_tab
