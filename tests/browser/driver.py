"""Chromium, from PATH or from QPROF_CHROMIUM."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

from tests.ports import free_port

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


@contextlib.contextmanager
def jupyter(folder, application="lab"):
    """A real server on loopback that shares no settings with the user's. Yields a function from a path to its URL."""
    private, token = folder / ".jupyter", secrets.token_hex(16)
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    places = {name: str(private / name) for name in (*names, "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    module = "jupyterlab" if application == "lab" else application
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={free_port()}",
        f"--IdentityProvider.token={token}",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly", "--expose-app-in-browser"]
    command = [sys.executable, "-m", module, *options]
    server = subprocess.Popen(command, cwd=folder, env=os.environ | places, stderr=subprocess.DEVNULL)
    try:
        port = wait_for_server(server, private / "JUPYTER_RUNTIME_DIR")["port"]
        yield lambda path: f"http://127.0.0.1:{port}/{path}{'&' if '?' in path else '?'}token={token}"
    finally:
        server.terminate()
        server.wait()


def wait_for_server(server, runtime_folder):
    for _ in range(600):
        assert server.poll() is None, "The server stopped while starting."
        for record in runtime_folder.glob("jpserver-*.json"):
            with contextlib.suppress(ValueError):
                return json.loads(record.read_text())
        time.sleep(0.1)
    raise TimeoutError("The server did not start.")


def open_notebook(page, url):
    page.goto(url)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'")


def command(page, name, **arguments):
    page.evaluate("([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => {})", [name, arguments])
