"""How fast the viewer answers with 10,000 ops and 100,000 events: from an input event to the next painted frame."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.harness import print_table
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.report import Report
from tests.browser.driver import launch, open_tab

OPS, EVENTS, THREADS = 10_000, 100_000, 4
REPEATS = 12
TARGET_MS = 50
TYPES = ["Conv", "Relu", "MatMul", "Add", "Softmax", "Transpose", "LayerNormalization"]

# The clock starts just after a frame, the worst moment, and a task posted from the next frame runs once it is painted.
# Reading a pixel back makes a canvas finish the drawing that it would otherwise defer.
TIME_EVENT = """async (element, [type, init, value]) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await painted();
  const start = performance.now();
  if (value !== null) element.value = value;
  const Kind = type === "wheel" ? WheelEvent : MouseEvent;
  element.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, ...init }));
  await painted();
  if (element instanceof HTMLCanvasElement) (await createImageBitmap(element, 0, 0, 1, 1)).close();
  return performance.now() - start;
}"""


def large_profile():
    """A chain in which every fifth op also reads an earlier one. Each op runs ten times in one inference."""
    key = {"model": "large", "workload": "all"}
    numbers = range(OPS)
    modules = [f"stage.{number // 1000}.block.{number // 25 % 40}" for number in numbers]
    types = [TYPES[number % len(TYPES)] for number in numbers]
    names = [f"{modules[number]}/{types[number]}_{number}" for number in numbers]
    ops = pd.DataFrame({"op": names, "op_type": types, "module": modules, "device": "CPU", **key})
    inputs = [[f"t{number}", f"t{number - 3}"] if number % 5 == 4 else [f"t{number}"] for number in numbers]
    graph = ops[["model", "op", "op_type"]].assign(inputs=inputs, outputs=[[f"t{number + 1}"] for number in numbers])

    events = ops.loc[ops.index.repeat(EVENTS // OPS)].drop(columns="module").reset_index(drop=True)
    events = events.assign(run=0, kind="compute", thread=(events.index % THREADS).astype(str))
    events["duration_us"] = np.random.default_rng(0).lognormal(2, 1, EVENTS)
    ends = events.groupby("thread")["duration_us"].cumsum()
    return Profile(
        models=pd.DataFrame([{"scope": "inference", "calls": 1, "clock_mhz": 2000, **key}]),
        runs=pd.DataFrame([{"run": 0, "warmup": False, "start_us": 0, "latency_us": ends.max(), **key}]),
        events=events.assign(start_us=ends - events["duration_us"]),
        ops=ops.assign(share_basis="time", time_basis="measured", cycles_basis="derived"),
        graph=graph,
    )


def measure(action, element, event, inits=({},), values=(None,)):
    """Send `event` again and again, taking its settings and the element's value from each list in turn."""
    turns = [[event, inits[turn % len(inits)], values[turn % len(values)]] for turn in range(REPEATS)]
    times, pictures = [], set()
    for turn in turns:
        times.append(element.evaluate(TIME_EVENT, turn))
        if len(pictures) < 2:
            pictures.add(element.page.screenshot())
    assert len(pictures) == 2, f"{action} changed nothing on the page."
    median, slowest = statistics.median(times), max(times)
    verdict = "yes" if median <= TARGET_MS else "no"
    return {
        "Action": action,
        "Median ms": f"{median:.0f}",
        "Slowest ms": f"{slowest:.0f}",
        f"Median within {TARGET_MS} ms": verdict,
    }


def table_actions(panel):
    yield measure("Sort by time", panel.get_by_role("grid").get_by_role("button", name="Time"), "click")
    yield measure("Sort by name", panel.get_by_role("button", name="Op", exact=True), "click")
    yield measure("Filter", panel.get_by_label("Search ops"), "input", values=["s", "block.1", "conv 7", ""])
    yield measure("Group", panel.get_by_label("Group by"), "change", values=["1", "2", "3", "0"])


def canvas_actions(name, panel):
    """Zooming in and out by turns keeps about as much in view as at the start."""
    canvas = panel.locator(".qp-surface > canvas").first
    canvas.focus()
    zoom = {"ctrlKey": True, "clientX": 600, "clientY": 400}
    yield measure(f"{name}: zoom", canvas, "wheel", [{"deltaY": -20, **zoom}, {"deltaY": 15, **zoom}])
    yield measure(f"{name}: pan", canvas, "wheel", [{"deltaX": 30}, {"deltaX": -30}])


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1300, "height": 850})
        page.goto(Report(large_profile()).to_html(Path(folder) / "large.html").as_uri())
        rows = [*table_actions(open_tab(page, "Operators")), *canvas_actions("Timeline", open_tab(page, "Timeline"))]
        open_tab(page, "Graph").get_by_role("button", name="Expand all").click()
        rows += canvas_actions("Graph, expanded", open_tab(page, "Graph"))
    print_table(rows)


if __name__ == "__main__":
    main()
