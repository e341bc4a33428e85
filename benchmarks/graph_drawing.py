"""How soon the Graph tab draws a model, beside Netron in the same browser, and how fast it then answers."""

import logging
import shutil
import tempfile
from pathlib import Path

import netron
from playwright.sync_api import sync_playwright

import qprof_jupyter as qp
from benchmarks.harness import print_table
from benchmarks.models import model_inputs, model_path
from tests.browser.driver import launch

MODELS = ("minilm", "kokoro", "piper")
PATIENCE_MS = 300_000

CLICK_UNTIL_DRAWN = """async (name) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const start = performance.now();
    [...document.querySelectorAll("button")].find((button) => button.textContent === name).click();
    do await frame(); while (document.querySelector('.qp-panel[aria-busy="true"]'));
    return performance.now() - start;
}"""

# Reading a pixel makes the canvas finish drawing. The steps zoom from the whole graph to full size, and pan at each.
SLOWEST_MOVE = """async () => {
    const canvas = document.querySelector(".qp-surface > canvas");
    let slowest = 0;
    for (let step = 0; step < 40; step++) {
        const start = performance.now();
        const key = step % 2 ? "+" : "ArrowDown";
        canvas.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey: true }));
        await Promise.resolve();
        canvas.getContext("2d").getImageData(0, 0, 1, 1);
        slowest = Math.max(slowest, performance.now() - start);
        await new Promise(requestAnimationFrame);
    }
    return slowest;
}"""

# Netron's page has no `eval`, which Playwright's `evaluate` needs, so this reports through the console.
LOG_WHEN_NETRON_HAS_DRAWN = """requestAnimationFrame(function check() {
    if (!document.querySelector("body.default .graph-node")) return requestAnimationFrame(check);
    const model = performance.getEntriesByType("resource").find((entry) => entry.name.includes("/data/"));
    setTimeout(() => console.log(`drawn ${performance.now() - model.responseEnd}`));
})"""


def new_page(browser):
    page = browser.new_page(viewport={"width": 1300, "height": 850})
    page.set_default_timeout(PATIENCE_MS)
    page.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), lambda r: r.abort())
    return page


def time_viewer(browser, html):
    """Milliseconds. The expanded graph is the original one, which is what Netron draws, and includes turning to it."""
    page = new_page(browser)
    page.goto(html.as_uri())
    page.locator('.qp-panel[aria-busy="false"]').wait_for()
    first = page.evaluate(CLICK_UNTIL_DRAWN, "Graph")
    expanded = sum(page.evaluate(CLICK_UNTIL_DRAWN, name) for name in ("Original", "Expand all"))
    page.evaluate(CLICK_UNTIL_DRAWN, "Fit")
    move = page.evaluate(SLOWEST_MOVE)
    page.close()
    return first, expanded, move


def time_netron(browser, path):
    """Milliseconds from having the model's bytes to having drawn it. Its consent dialog comes before that."""
    host, port = address = netron.serve(str(path), address=("127.0.0.1", 0))
    page = new_page(browser)
    page.add_init_script(LOG_WHEN_NETRON_HAS_DRAWN)
    try:
        page.goto(f"http://{host}:{port}/")
        with page.expect_console_message(lambda message: message.text.startswith("drawn ")) as drawn:
            page.get_by_role("button", name="Accept").click(timeout=20_000)
        return float(drawn.value.text.split()[1])
    finally:
        page.close()
        netron.stop(address)


def measure(browser, name, folder):
    path = model_path(name)
    report = qp.profile(path, model_inputs(name), runs=3, warmup=1)
    first, expanded, move = time_viewer(browser, report.to_html(folder / f"{name}.html"))
    peer = time_netron(browser, shutil.copy(path, folder))  # a download is a link, and Netron serves only files
    return {
        "Model": name,
        "Nodes": len(report.nodes),
        "First view": f"{first:.0f} ms",
        "Fully expanded": f"{expanded:.0f} ms",
        "Netron": f"{peer:.0f} ms",
        "Netron over expanded": f"{peer / expanded:.1f}x",
        "Slowest pan or zoom": f"{move:.0f} ms",
    }


def main():
    logging.getLogger("netron").setLevel(logging.WARNING)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        print_table([measure(browser, name, Path(folder)) for name in MODELS])


if __name__ == "__main__":
    main()
