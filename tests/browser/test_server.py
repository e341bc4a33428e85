"""Opening files, through `qprof view` and through JupyterLab."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

import qprof_jupyter as qp
from tests.browser.driver import jupyter, open_tab, wait_for_server
from tests.models import mlp, mlp_feed, save
from tests.ports import free_port

NAME = "<b>跑 & 1#.qprof"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    root = outside / "root"
    (root / "runs").mkdir(parents=True)
    report = qp.profile(mlp(), mlp_feed(), runs=2)
    for path in (root / "top.qprof", root / "runs" / NAME, root / ".hidden.qprof", outside / "secret.qprof"):
        report.save(path)
    save(mlp(), root / "model.onnx")
    (root / "links").mkdir()
    (root / "links" / "out.qprof").symlink_to(outside / "secret.qprof")
    return root


@pytest.fixture(scope="module")
def viewer(folder):
    """The address and token of `qprof view`, for a user whose own settings turn authentication off."""
    private = folder.parent / "settings"
    private.mkdir()
    (private / "jupyter_server_config.json").write_text(json.dumps({"IdentityProvider": {"token": ""}}))
    places = {"JUPYTER_CONFIG_DIR": str(private), "JUPYTER_RUNTIME_DIR": str(private)}
    command = [sys.executable, "-m", "qprof_jupyter.cli", "view", folder, "-n", "-b", "127.0.0.1", "-p"]
    command.append(str(free_port()))
    with subprocess.Popen(command, env=os.environ | places, stderr=subprocess.DEVNULL) as server:
        try:
            record = wait_for_server(server, private)
            yield f"http://127.0.0.1:{record['port']}", record["token"]
        finally:
            server.terminate()


def status(viewer, path, token=None):
    request = urllib.request.Request(viewer[0] + path, headers={"Authorization": f"token {token or viewer[1]}"})
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).status
    except urllib.error.HTTPError as error:
        return error.code


def test_view_lists_the_captures_and_shows_one(page, viewer):
    page.goto(f"{viewer[0]}/?token={viewer[1]}")
    expect(page.get_by_role("link")).to_have_text([f"runs/{NAME}", "top.qprof"])
    page.get_by_role("link").first.click()
    expect(open_tab(page, "Graph")).to_be_visible()


def test_view_needs_its_token_and_offers_nothing_but_profiles(viewer):
    assert status(viewer, "/qprof/api/report?path=top.qprof") == 200
    assert status(viewer, "/qprof/api/report?path=top.qprof", token="wrong") == 403
    assert {status(viewer, path) for path in ("/api/kernels", "/api/contents", "/files/top.qprof")} == {403}


def test_nothing_outside_the_root_or_hidden_is_read(viewer, folder):
    for path in ("../secret.qprof", folder.parent / "secret.qprof", "links/out.qprof", ".hidden.qprof"):
        assert status(viewer, f"/qprof/api/report?path={path}") == 404
    assert status(viewer, "/qprof/api/report?path=links") == 422


def test_jupyterlab_opens_files_and_folders(page, folder):
    with jupyter(folder) as url:
        page.goto(url("lab"))
        page.locator(".jp-DirListing-item", has_text="top.qprof").dblclick()
        expect(open_tab(page, "Operators")).to_contain_text("Tanh")
        for name, shown in {"model.onnx": "nothing was timed", "runs": "Latency"}.items():
            page.locator(".jp-DirListing-item", has_text=name).click(button="right")
            page.get_by_text("Open as Profile").click()
            expect(page.locator(".qp-full:visible")).to_contain_text(shown)
        page.close()
