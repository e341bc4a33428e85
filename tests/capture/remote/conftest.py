import json
import os
import sys
from pathlib import Path

import pytest

from tests import models
from tests.capture.remote.loopback import AVAILABLE, loopback


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    if not AVAILABLE:
        pytest.skip("OpenSSH's server and client are not installed")
    with loopback(tmp_path_factory.mktemp("board")) as running:
        yield running


@pytest.fixture
def model(tmp_path):
    models.save(models.mlp(), tmp_path / "mlp.onnx")
    return tmp_path / "mlp.onnx"


@pytest.fixture
def adb(tmp_path, monkeypatch):
    """Put the stand-in first on PATH. The fixture is a function that attaches devices: their states, by serial."""
    if os.name != "posix":
        pytest.skip("the stand-in needs a POSIX shell")
    program = tmp_path / "bin" / "adb"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('stand_in_adb.py').read_text()}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("ANDROID_SERIAL", "ANDROID_HOSTNAME"):
        monkeypatch.delenv(name, raising=False)

    def attach(states, server="localhost"):
        program.with_name("servers.json").write_text(json.dumps({server: states}))

    attach({})
    return attach
