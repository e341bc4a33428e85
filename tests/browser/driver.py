"""Chromium, from PATH or from QPROF_CHROMIUM."""

import os
import shutil

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch(playwright):
    names = (os.environ.get("QPROF_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=executable, args=QUIET)


def open_tab(scope, name):
    """Open a tab of the viewer within `scope`, a page or a locator, and return its panel once it is drawn."""
    scope.get_by_role("tab", name=name, exact=True).click()
    panel = scope.locator(f'.qp-panel[aria-label="{name}"][aria-busy="false"]')
    panel.wait_for()
    return panel
