from urllib.parse import quote

import pytest

import qprof_jupyter as qp
from qprof_jupyter import cli
from tests.capture.remote.loopback import bare_python


@pytest.fixture
def query(tmp_path):
    python = bare_python(tmp_path / "venv", ("numpy", "onnxruntime"))
    return f"?python={quote(str(python))}&cache={quote(str(tmp_path / 'cache'))}"


def name_the_chipset(tmp_path, name):
    (tmp_path / "bin" / "getprop").write_text(f"#!/bin/sh\necho {name}\n")
    (tmp_path / "bin" / "getprop").chmod(0o755)


def test_devices_are_listed_with_their_states(adb, capsys):
    adb({"A1": "device", "10.0.0.2:5555": "offline", "B2": "unauthorized", "C3": "no permissions (udev); see [x]"})
    devices = qp.devices()
    assert devices.target.tolist() == ["adb://A1", "adb://10.0.0.2:5555", "adb://B2", "adb://C3"]
    assert devices.state.tolist() == ["device", "offline", "unauthorized", "no permissions"]
    assert devices.model.dropna().tolist() == ["Test_Phone"]
    assert cli.main(["devices"]) == 0
    assert "adb://A1" in capsys.readouterr().out


def test_no_devices_is_an_empty_table(adb):
    assert qp.devices().target.empty


def test_a_missing_adb_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for ask in (qp.devices, lambda: qp.describe_target("adb://A1")):
        with pytest.raises(qp.ProfileError, match="Cannot run adb"):
            ask()


def test_the_environment_chooses_the_server_and_the_device(adb, query, model, monkeypatch):
    adb({"A1": "offline", "B2": "device"}, server="lab")
    monkeypatch.setenv("ANDROID_HOSTNAME", "lab")
    monkeypatch.setenv("ANDROID_SERIAL", "B2")
    report = qp.profile(model, target=f"adb://{query}", shapes={"batch": 2}, level="basic", runs=3)
    assert report.metadata["machine"]["remote"] == "adb"
    assert report.models.latency_us[0] > 0


@pytest.mark.parametrize(
    ("states", "target", "message"),
    [
        ({"A1": "unauthorized"}, "adb://A1", "allow USB debugging"),
        ({"A1": "offline"}, "adb://A1", "Plug it in again"),
        ({"A1": "device"}, "adb://B2", "Attach it"),
        ({}, "adb://", "Attach it"),
        ({"A1": "device", "B2": "device"}, "adb://", "Name one"),
        ({"A1": "device"}, "adb://A1", r"no Python.*qnn-net-run.*qp\.load"),
    ],
)
def test_a_device_that_cannot_be_used_says_why(adb, states, target, message):
    adb(states)
    with pytest.raises(qp.ProfileError, match=message):
        qp.describe_target(target)


def test_a_detected_snapdragon_sets_the_htp_options(adb, model, tmp_path):
    pytest.importorskip("onnxruntime_qnn")
    adb({"A1": "device"})
    name_the_chipset(tmp_path, "SM8550")
    python = bare_python(tmp_path / "venv", ("numpy", "onnxruntime", "onnxruntime_qnn"))
    target = f"adb://A1?python={python}&cache={tmp_path}/cache"
    report = qp.profile(model, target=target, backend="htp", shapes={"batch": 1}, compile_only=True)
    assert report.metadata["machine"]["chipset"] == "SM8550"
    assert report.metadata["options"]["htp_arch"] == "73"
    assert "NPU" in set(report.nodes.device)


def test_another_makers_chipset_is_only_reported(adb, query, tmp_path):
    adb({"A1": "device"})
    name_the_chipset(tmp_path, "Tensor G3")
    assert qp.describe_target(f"adb://A1{query}")["chipset"] == "Tensor G3"
