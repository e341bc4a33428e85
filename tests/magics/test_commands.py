import pytest

RUN = "session.run(None, feed);"


@pytest.fixture(scope="module")
def trace(shared_kernel, tmp_path_factory):
    shared_kernel.ok(f"""
options = ort.SessionOptions()
options.enable_profiling, options.profile_file_prefix = True, {str(tmp_path_factory.mktemp("traces") / "tiny")!r}
traced = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
for _ in range(5):
    traced.run(None, feed)
""")
    return shared_kernel.value("traced.end_profiling()")


def assert_usage_error(outcome, cause):
    assert (outcome.status, outcome.error) == ("error", "UsageError"), outcome.traceback
    assert cause in outcome.stderr
    assert (outcome.traceback, outcome.stdout, outcome.visible) == ("", "", [])


@pytest.mark.parametrize("magic", ["profile", "qprof"])
def test_the_cell_shows_one_report_as_text_and_html(kernel, magic):
    outcome = kernel.ok(f"%%{magic}\n{RUN}")
    [bundle] = filter(None, outcome.displays.values())
    assert "Softmax" in bundle["text/plain"]
    assert "Softmax" in bundle["text/html"]


def test_runs_and_warmup_set_the_replay(kernel):
    assert kernel.ok(f"%%profile -o report --quiet --runs 4 --warmup 2  # it's a comment\n{RUN}").visible == []
    assert kernel.value("report.runs.warmup.tolist()") == [True] * 2 + [False] * 4


def test_level_basic_has_latency_and_no_ops(kernel):
    kernel.ok(f"%%profile -o report --level basic --runs 3\n{RUN}")
    assert kernel.value("(report.ops.empty, bool(report.models.latency_us.item() > 0))") == (True, True)


def test_top_limits_the_ops_shown_but_not_the_table(kernel):
    [every] = kernel.ok(f"%%profile --runs 3\n{RUN}").visible
    [one] = kernel.ok(f"%%profile -o report --runs 3 --top 1\n{RUN}").visible
    cheapest = kernel.value("report.ops.op.iloc[1]")
    assert cheapest in every
    assert cheapest not in one


def test_html_is_written_to_the_path_as_typed(kernel, tmp_path):
    page = tmp_path / "run#1.html"
    kernel.ok(f"%%profile -q --runs 3 --html {page}\n{RUN}")
    assert "Softmax" in page.read_text(encoding="utf-8")


def test_a_cell_without_inference_says_so(kernel):
    assert "no inference" in kernel.ok("%%profile\nz = 1").visible[0].lower()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--fast", "--fast"),
        ("--level deep", "basic, detailed"),
        ("--level ''", "basic, detailed"),
        ("--runs 0", "runs"),
        ("--runs many", "--runs"),
        ("--warmup -1", "warmup"),
        ("--top 0", "--top"),
        ("-o class", "variable name"),
        ("--html missing/report.html", "does not exist"),
        ("--html .", "is a folder"),
        ("--html 'open", "quotation"),
        ("--backend cpu", "usage: %%profile ["),
    ],
)
@pytest.mark.parametrize("body", ["print('ran')", "print(await asyncio.sleep(0))"])
def test_a_bad_flag_is_a_usage_error_and_the_cell_does_not_run(kernel, line, cause, body):
    assert_usage_error(kernel.run(f"%%profile {line}\n{body}"), cause)


def test_a_failure_of_ours_keeps_the_cells_own_outcome(kernel):
    kernel.ok("patch = mock.patch.object(qp.Profiler, 'report', side_effect=RuntimeError('our bug')); patch.start()")
    fine, failing = kernel.run("%%profile\n6 * 7"), kernel.run("%%profile\n1 / 0")
    kernel.ok("patch.stop()")
    assert (fine.status, fine.value, failing.error) == ("ok", "42", "ZeroDivisionError")
    assert "our bug" in fine.stderr


@pytest.mark.parametrize(
    ("line", "inputs"),
    [
        ('"{path}" --shape batch=2 --threads 1 --backend cpu', "generated"),
        ("path --shape x=2x4", "generated"),
        ("path --inputs feed", "given"),
        ("session --inputs feed", "given"),
    ],
)
def test_the_line_magic_profiles_a_path_or_a_variable(kernel, line, inputs):
    assert "Softmax" in kernel.ok(f"%profile {line} -o report --runs 3").visible[0]
    assert kernel.value("report.models.inputs.tolist()") == [inputs]


def test_the_line_magic_opens_a_trace(kernel, trace):
    assert "Softmax" in kernel.ok(f'%profile "{trace}" -o report --warmup 2').visible[0]
    assert kernel.value("report.runs.warmup.tolist()") == [True] * 2 + [False] * 3


@pytest.mark.parametrize(
    "flag",
    [
        "--backend cpu",
        "--shape batch=1",
        "--threads 1",
        "--option a=b",
        "--runs 3",
        "--level detailed",
        "--inputs feed",
    ],
)
def test_a_flag_that_cannot_apply_to_a_recording_is_refused(kernel, trace, flag):
    assert_usage_error(kernel.run(f'%profile "{trace}" {flag}'), f"{flag.split()[0]} cannot apply")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "model"),
        ("absent.onnx", "absent.onnx"),
        ("absent", "absent"),
        ("feed", "A dict is not an ONNX model"),
        ("path --shape batch=some", "is not a size"),
        ("path --inputs absent", "absent"),
        ("path --inputs feed --shape batch=1", "Drop one"),
        ("path --shape batch=1 --backend abacus", "abacus"),
        ("session --shape batch=1 --threads 1", "its own"),
    ],
)
def test_a_bad_model_or_flag_is_a_usage_error(kernel, line, cause):
    assert_usage_error(kernel.run(f"%profile {line}"), cause)


def test_a_corrupt_model_is_a_usage_error(kernel, tmp_path):
    (tmp_path / "corrupt.onnx").write_bytes(b"not a model")
    assert_usage_error(kernel.run(f'%profile "{tmp_path / "corrupt.onnx"}"'), "corrupt")


def test_help_lists_both_forms(kernel):
    pager = kernel.ok("%%profile?").pager
    for part in ("usage: %%profile [", "usage: %profile [", "--warmup", "--shape"):
        assert part in pager


def test_vs_compares_two_settings(kernel):
    outcome = kernel.ok("%profile path --shape batch=2 --threads 1 --vs-threads 2 --runs 5 -o compared")
    assert kernel.value("compared.models['sessions'].tolist()") == [8]
    assert kernel.value("compared.b.models['threads'].tolist()") == [2]
    assert len(outcome.visible) == 1


def test_the_sweep_magic_tries_every_combination(kernel):
    kernel.ok("%profile_sweep path --threads 1,2 --shape batch=1,3 --runs 3 -o swept")
    rows = kernel.value("swept.to_dataframe()[['threads', 'batch']].astype(int).values.tolist()")
    assert sorted(rows) == [[1, 1], [1, 3], [2, 1], [2, 3]]
    kernel.ok("del swept; import gc; gc.collect()")
