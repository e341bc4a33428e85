import sys

import pytest

import bootstrap


def test_an_old_python_is_told_what_it_needs(monkeypatch):
    monkeypatch.setattr(bootstrap, "OLDEST_PYTHON", (99, 0))
    with pytest.raises(SystemExit, match="needs Python"):
        bootstrap.main()


@pytest.mark.parametrize("arguments", [[], ["deploy"]])
def test_an_unknown_task_lists_the_known_ones(monkeypatch, arguments):
    monkeypatch.setattr(sys, "argv", ["bootstrap.py", *arguments])
    with pytest.raises(SystemExit, match=r"bootstrap\.py lab"):
        bootstrap.main()


def test_a_failing_step_stops_with_its_status():
    with pytest.raises(SystemExit) as stop:
        bootstrap.run(sys.executable, "-c", "raise SystemExit(3)")
    assert stop.value.code == 3
