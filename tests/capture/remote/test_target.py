import contextlib
import json
import shlex
import time

import numpy as np
import onnx
import psutil
import pytest
from IPython.core.error import UsageError

import qprof_jupyter as qp
from qprof_jupyter import cli
from qprof_jupyter.api import comparing
from qprof_jupyter.api.progress import redirected
from qprof_jupyter.capture import direct
from qprof_jupyter.capture.remote.address import parse_address
from qprof_jupyter.capture.remote.target import Machine, Survey, Target, reach
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.magics.commands import ProfileMagics
from tests import models
from tests.capture.remote.loopback import bare_python

QUICK = {"shapes": {"batch": 2}, "level": "basic", "runs": 3}
ENDLESS = QUICK | {"runs": 10**15}


def wrapped_python(board, folder, first):
    script = folder / "python"
    script.write_text(f'#!/bin/sh\n{first}\nexec {shlex.quote(str(board.python))} "$@"\n')
    script.chmod(0o755)
    return script


def stages_of(model, target):
    stages = set()
    with redirected(lambda stage, fraction: stages.add(stage)):
        qp.profile(model, target=target, **QUICK)
    return stages


def processes_of(board):
    listed = psutil.process_iter(["cmdline"])
    return [process for process in listed if (process.info["cmdline"] or [""])[0] == str(board.python)]


def assert_nothing_is_left(board, cache):
    deadline = time.monotonic() + 20
    while (left := [*processes_of(board), *(cache / "scratch").iterdir()]) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not left


def drop_the_connection(board):
    for process in psutil.Process(board.server_pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name().startswith("sshd"):
                process.kill()


def test_a_remote_profile_has_the_local_ops_and_names_no_machine(board, model):
    remote, local = (qp.profile(model, target=target, shapes={"batch": 2}, runs=5) for target in (board.target(), None))
    assert dict(zip(remote.ops.op, remote.ops.sources.map(list), strict=True)) == dict(
        zip(local.ops.op, local.ops.sources.map(list), strict=True)
    )
    assert remote.metadata["machine"]["remote"] == "ssh"
    assert "Measured on another machine" in str(remote)
    stored = json.dumps([dict(remote.metadata), list(remote.notes)])
    assert not any(private in stored for private in ("board", "127.0.0.1", str(board.folder)))
    assert_nothing_is_left(board, board.folder / "cache")


def test_a_target_describes_itself(board, capsys):
    assert cli.main(["devices", board.target()]) == 0
    assert "CPUExecutionProvider" in capsys.readouterr().out


def test_backends_are_the_targets(board, model):
    with pytest.raises(qp.ProfileError, match=r"The target has: cpu.*Get it there"):
        qp.profile(model, target=board.target(), backend="htp")


def test_an_arm_snapdragon_is_not_emulated_and_has_its_own_clock(model):
    machine = Machine("Linux", "aarch64", "aarch64", 8, "3.10.0", "1.32.0")
    survey = Survey(machine, 1234, ["qcom,x1e80100"], ["CPUExecutionProvider"], ["onnxruntime_qnn"])
    where = direct.Where("htp", target=Target(parse_address("ssh://board"), survey))
    task = direct.Task(direct.open_model(model), [], True, {"batch": 1}, Settings(), where)
    request, soc = direct._request(task, where.find_backend())
    assert (soc, request.time, where.clock_mhz()) == ("SC8380XP", True, 1234)


def test_a_model_is_sent_once_and_again_when_its_weights_change(board, tmp_path):
    path, weights = tmp_path / "it's $(a) model.onnx", tmp_path / "w; 'x'.bin"
    onnx.save(models.mlp(width=64), path, save_as_external_data=True, location=weights.name, size_threshold=0)
    target = board.target(cache=tmp_path / "a b'$c")
    assert "Sending the model" in stages_of(path, target)
    assert "Sending the model" not in stages_of(path, target)
    weights.write_bytes(bytes(weights.stat().st_size))
    assert "Sending the model" in stages_of(path, target)


def test_given_inputs_reach_the_target_and_outputs_come_back(board, model):
    where = direct.Where(target=reach(board.target()))
    feed = models.mlp_feed(3)
    task = direct.Task(direct.open_model(model), [feed], False, {}, Settings(), where)
    expected = models.session(onnx.load(model)).run(None, feed)[0]
    np.testing.assert_allclose(direct.outputs_of(task, lambda *_: None)["y"], expected, rtol=1e-5)


def test_an_operator_and_the_command_line_take_a_target(board, model, capsys):
    report = qp.profile_op("Relu", [(64, 64)], target=board.target(), runs=3)
    assert report.metadata["machine"]["remote"] == "ssh"
    assert cli.main(["run", str(model), "--target", board.target(), "--shape", "batch=2", "--runs", "3"]) == 0
    assert "over ssh" in capsys.readouterr().out


def test_the_command_line_compares_this_machine_with_a_target(board, model, capsys, monkeypatch):
    monkeypatch.setattr(comparing, "PAIRS", 2)
    places = []
    monkeypatch.setattr(
        comparing,
        "profile_model",
        lambda task, progress: places.append(task.where.target) or direct.profile_model(task, progress),
    )
    words = ["compare", str(model), str(model), "--shape", "batch=2", "--level", "basic", "--runs", "3"]
    assert cli.main([*words, "--vs-target", board.target()]) == 0
    assert [place is not None for place in places] == [False, True, True, False]
    assert "2 pairs of sessions" in capsys.readouterr().out


def test_a_cell_or_a_session_cannot_go_to_a_target():
    with pytest.raises(UsageError, match=r"cannot apply to a cell.*%profile model"):
        ProfileMagics(None).profile("--target ssh://board", "pass")
    with pytest.raises(qp.ProfileError, match="pass the model"):
        qp.profile(models.session(models.mlp()), target="ssh://board")


def test_a_chatty_login_does_no_harm(board, tmp_path):
    python = wrapped_python(board, tmp_path, r"printf 'Welcome \377\n0.5 no newline'")
    assert qp.describe_target(board.target(python=python))["backends"] == ["cpu"]


@pytest.mark.parametrize(("host", "message"), [("stranger", "host key is not known"), ("keyless", "ssh-add")])
def test_ssh_refusals_are_explained(board, host, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.describe_target(board.target(host))
    assert not (board.folder / "no_known_hosts").exists()


def test_a_missing_python_is_named_and_its_name_stays_text(board):
    with pytest.raises(qp.ProfileError, match="has no Python"):
        qp.describe_target(board.target(python="nothing$(touch made)"))
    assert not (board.folder / "made").exists()


def test_a_missing_runtime_is_named(board, tmp_path):
    with pytest.raises(qp.ProfileError, match="pip install onnxruntime"):
        qp.describe_target(board.target(python=bare_python(tmp_path / "venv", ["numpy"])))


def test_a_write_that_fails_leaves_no_partial_model(board, tmp_path):
    python, cache = wrapped_python(board, tmp_path, "ulimit -f 200"), tmp_path / "cache"
    with pytest.raises(qp.ProfileError, match="Free some space there"):
        qp.profile(models.mlp(width=1024), target=board.target(python=python, cache=cache), **QUICK)
    assert_nothing_is_left(board, cache)
    assert not list(cache.rglob("*.onnx"))


@pytest.mark.parametrize("stage", ["Sending the model", "Timing"])
@pytest.mark.parametrize("ending", ["interrupt", "drop"])
def test_an_early_end_leaves_nothing_behind(board, tmp_path, stage, ending):
    def end_it(now, fraction):
        if now == stage and ending == "interrupt":
            raise KeyboardInterrupt
        if now == stage:
            drop_the_connection(board)

    model = models.mlp(width=2048 if stage == "Sending the model" else 16)
    expected = (
        pytest.raises(qp.ProfileError, match="was lost") if ending == "drop" else pytest.raises(KeyboardInterrupt)
    )
    with redirected(end_it), expected:
        qp.profile(model, target=board.target(cache=tmp_path), **ENDLESS)
    assert_nothing_is_left(board, tmp_path)
    assert all(path.stat().st_size == model.ByteSize() for path in tmp_path.rglob("*.onnx"))


def test_a_target_that_gets_no_further_is_stopped(board, model, tmp_path):
    with pytest.raises(qp.ProfileError, match=r"no further for 4 s \(timing\)"):
        qp.profile(model, target=board.target(cache=tmp_path), timeout=4, **ENDLESS)
    assert_nothing_is_left(board, tmp_path)
