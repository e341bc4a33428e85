import pytest

CALLS = "int(report.models.calls.sum())"


def test_assignments_stay_and_the_last_expression_shows(kernel):
    outcome = kernel.ok("%%profile -o report --runs 3\n[y] = session.run(None, feed)\nprint('hello')\ny.shape")
    assert (outcome.value, outcome.stdout, outcome.stderr) == ("(2, 4)", "hello\n", "")
    assert kernel.value("y.tobytes() == session.run(None, feed)[0].tobytes()")


@pytest.mark.parametrize("body", ["1 + 1;", "1 + 1;  # hidden", "z = 2", "# nothing", "for z in [1]:\n    z"])
def test_a_cell_that_would_show_no_value_shows_none(kernel, body):
    assert kernel.ok(f"%%profile -q\n{body}").value is None


def test_other_magics_work_in_the_body(kernel):
    assert kernel.ok("%%profile -q\nfolder = %pwd\nfolder[-3:]").value == "'cwd'"


@pytest.mark.parametrize("magic", ["profile", "qprof"])
def test_top_level_await_works(kernel, magic):
    body = "await asyncio.to_thread(session.run, None, feed)\nawait asyncio.sleep(0, 7)"
    assert kernel.ok(f"%%{magic} -o report --runs 3\n{body}").value == "7"
    assert kernel.value(CALLS) == 1


def test_a_coroutine_as_the_last_value_is_not_awaited(kernel):
    assert "coroutine" in kernel.ok("%%profile -q\npending = asyncio.sleep(0)\npending").value
    kernel.ok("pending.close()")


@pytest.mark.parametrize(
    ("failing", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("await asyncio.sleep(0); 1 / 0", "ZeroDivisionError"),
        ("session.run(None, {'x': np.ones(3, np.float32)})", "InvalidArgument"),
        ("ort.InferenceSession(b'not a model')", "InvalidProtobuf"),
    ],
)
def test_an_error_fails_the_cell_with_the_users_traceback_and_keeps_the_report(kernel, failing, error):
    outcome = kernel.run(f"%%profile -o report --runs 3\n\nsession.run(None, feed)\n{failing}\nprint('after')")
    assert (outcome.status, outcome.error, outcome.stdout) == ("error", error, "")
    assert f"Cell In[{outcome.number}], line 4" in outcome.traceback
    assert outcome.traceback.count("Cell In") == 1
    for ours in ("qprof_jupyter", "run_cell_magic", "contextlib", "hidden"):
        assert ours not in outcome.traceback
    assert "Softmax" in outcome.visible[0]
    assert kernel.value(CALLS) == 1


def test_a_chained_error_shows_its_cause(kernel):
    outcome = kernel.run("%%profile -q\ntry:\n    session.run(['z'], feed)\nexcept Exception:\n    raise KeyError(1)")
    assert "InvalidArgument" in outcome.traceback
    assert "KeyError" in outcome.traceback
    assert "qprof_jupyter" not in outcome.traceback


def test_a_function_keeps_its_lines_when_the_same_text_is_profiled_later(kernel):
    body = "def fail():\n    raise KeyError\n"
    kernel.ok(body)
    kernel.ok("first = fail")
    kernel.ok(f"%%profile -q\n{body}")
    assert "----> 2     raise KeyError" in kernel.run("first()").traceback


def test_an_interrupt_fails_the_cell_and_keeps_the_report(kernel):
    body = "session.run(None, feed)\nprint('waiting', flush=True); [time.sleep(0.01) for _ in range(6000)]"
    outcome = kernel.run(f"%%profile -o report --runs 3\n{body}", interrupt_on="waiting")
    assert (outcome.status, outcome.error) == ("error", "KeyboardInterrupt")
    assert f"Cell In[{outcome.number}], line 3" in outcome.traceback
    assert "qprof_jupyter" not in outcome.traceback
    assert kernel.value("sorted(report.ops.op_type)") == ["Sin", "Softmax"]


def test_a_long_replay_shows_progress_and_an_interrupt_leaves_only_the_report(kernel):
    cell = "%%profile -o report --runs 10000000\nkept = session.run(None, feed)"
    outcome = kernel.run(cell, interrupt_on="<progress")
    assert (outcome.status, outcome.error) == ("error", "KeyboardInterrupt")
    assert "qprof_jupyter" not in outcome.traceback
    [shown] = outcome.visible
    assert "interrupted" in shown
    assert kernel.value(f"({CALLS}, len(kept))") == (1, 1)


@pytest.mark.parametrize("broken", ["x = = 1", "  x = 1", "x = (1,", "return 1"])
def test_a_syntax_error_names_its_line_and_runs_nothing(kernel, broken):
    outcome = kernel.run(f"%%profile\nprint('ran')\n{broken}")
    assert outcome.error in ("SyntaxError", "IndentationError")
    assert f"Cell In[{outcome.number}], line 3" in outcome.traceback
    assert "qprof_jupyter" not in outcome.traceback
    assert (outcome.stdout, outcome.visible) == ("", [])
