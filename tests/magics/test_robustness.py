"""Hard conditions in a real kernel, whose model and temporary folder have spaces and non-ASCII letters."""

import os
import shutil
import sys
from importlib.util import find_spec

import pytest

from tests.kernel import running_kernel
from tests.magics.conftest import SETUP

CELL = "%%profile -o report --runs 3\nsession.run(None, feed)[0].shape"
OPS = "sorted(report.ops.op_type)"
REPEATS = int(os.environ.get("QPROF_REPEATS", "25"))

HELPERS = """
import contextlib, gc, os, psutil, threading, weakref
process = psutil.Process()

def stall(*arguments, **named):
    print("stalled", flush=True)
    for _ in range(6000):
        time.sleep(0.01)

def usage():
    gc.collect()
    handles = process.num_handles() if os.name == "nt" else process.num_fds()
    objects = sum(type(each) is not weakref.ref for each in gc.get_objects())  # pandas prunes its dead ones lazily
    return process.memory_info().rss, objects, process.num_threads(), handles

def open_scratch_files():
    paths = []
    for name in os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else []:
        with contextlib.suppress(FileNotFoundError):  # closed since it was listed
            paths.append(os.readlink(f"/proc/self/fd/{name}"))
    return [path for path in paths if "qprof-" in path]
"""

# Root ignores permissions unless it gives up its capabilities. Threads started afterwards inherit the loss.
OBEY_PERMISSIONS = """
import ctypes
if os.geteuid() == 0:
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
"""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="The condition is set up through Linux calls")
with_htp = pytest.mark.skipif(not find_spec("onnxruntime_qnn"), reason="onnxruntime-qnn is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("robust") / "Zoë 模型"
    path.mkdir()
    return path


@pytest.fixture(scope="module")
def shared_kernel(folder, model):
    path = shutil.copy(model, folder / "modèle 一.onnx")
    with running_kernel(folder) as kernel:
        kernel.ok(f"path = {str(path)!r}\n{SETUP}\n{HELPERS}")
        kernel.ok(CELL)
        yield kernel


def assert_recovered(kernel):
    """The `kernel` fixture checks the hooks and the files."""
    assert kernel.value("[child.cmdline() for child in process.children(recursive=True)]") == []
    assert kernel.value("open_scratch_files()") == []  # Windows could not delete them
    assert kernel.value("[t.name for t in threading.enumerate() if 'qprof' in t.name or '_forward' in t.name]") == []
    assert kernel.ok(CELL).stderr == ""
    assert kernel.value(OPS) == ["Sin", "Softmax"]


@pytest.mark.parametrize(
    ("cell", "cue"),
    [
        pytest.param("%%profile --runs 3\nsession.run(None, feed)\nstall()", "stalled", id="cell"),
        pytest.param("%%profile --runs 10000000\nsession.run(None, feed)", "<progress", id="replay"),
        pytest.param("%profile path --inputs feed --runs 10000000", "<progress", id="direct"),
        pytest.param(
            "%profile path --inputs feed --backend htp --runs 10000000", "Profiling", id="worker", marks=with_htp
        ),
    ],
)
def test_an_interrupt_while_measuring_leaves_nothing_behind(kernel, cell, cue):
    assert kernel.run(cell, interrupt_on=cue).error == "KeyboardInterrupt"
    assert_recovered(kernel)


@pytest.mark.parametrize("cell", [CELL, "%profile path --inputs feed --runs 3"], ids=["observed", "direct"])
@pytest.mark.parametrize(
    "step", ["capture.worker.measuring.run_job", "capture.assemble.read_trace", "analysis.ops._figures"]
)
def test_an_interrupt_while_calibrating_or_analysing_leaves_nothing_behind(kernel, step, cell):
    kernel.ok(f"stalling = mock.patch('qprof_jupyter.{step}', stall)\nstalling.start()")
    outcome = kernel.run(cell, interrupt_on="stalled")
    kernel.ok("stalling.stop()")
    assert outcome.error == "KeyboardInterrupt"
    assert_recovered(kernel)


def test_many_cells_do_not_grow_the_kernel(kernel):
    def usage_after(cells):
        for _ in range(cells):
            assert kernel.ok(f"{CELL};").stderr == ""
        return kernel.value("usage()")

    before, after = usage_after(3), usage_after(REPEATS)
    print(f"Bytes, objects, threads and handles: {before}, then {after}")
    memory, objects, threads, handles = (late - early for early, late in zip(before, after, strict=True))
    assert memory < 20 * 2**20
    assert objects < 500
    assert threads <= 0
    assert handles <= 0


def test_nested_profilers_each_count_their_own_calls(kernel):
    kernel.ok(
        "%%profile -q -o outer --runs 3\n"
        "session.run(None, feed)\n"
        "with qp.Profiler(runs=3) as middle:\n"
        "    session.run(None, feed)\n"
        "    get_ipython().run_cell_magic('profile', '-q -o inner --runs 3', 'session.run(None, feed)')\n"
        "    qp.profile(path, feed, runs=3)\n"
        "session.run(None, feed)"
    )
    assert kernel.value("[r.models.calls.tolist() for r in (outer, middle.report(), inner)]") == [[4], [2], [1]]


def test_the_extension_may_be_reloaded_while_it_profiles(kernel):
    kernel.ok(
        "%%profile -o report --runs 3\nsession.run(None, feed)\n%reload_ext qprof_jupyter\nsession.run(None, feed)"
    )
    assert kernel.value("report.models.calls.tolist()") == [2]
    assert_recovered(kernel)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("htp", marks=with_htp)])
def test_paths_may_hold_spaces_and_any_letters(kernel, folder, backend):
    page, saved, raw = (folder / f"résumé 二 {backend}{suffix}" for suffix in (".html", ".qprof", ""))
    kernel.ok(
        f'%profile "{folder / "modèle 一.onnx"}" -o report --inputs feed --runs 3 --backend {backend} --html "{page}"'
    )
    kernel.ok(f"qp.profile(path, feed, runs=3, backend={backend!r}, artifacts={str(raw)!r}).save({str(saved)!r})")
    assert "modèle 一" in page.read_text(encoding="utf-8")
    assert any(raw.glob("trace*.json"))
    assert "modèle 一" in kernel.ok(f'%profile "{saved}" -o report').visible[0]
    assert kernel.value(OPS)


@linux_only
@pytest.mark.parametrize("limit", [0, 4000])
def test_a_full_temporary_folder_is_named_and_the_cell_keeps_its_result(kernel, limit):
    kernel.ok("import resource\nlimits = resource.getrlimit(resource.RLIMIT_FSIZE)")
    kernel.ok("history = mock.patch.object(get_ipython().history_manager, 'store_inputs')\nhistory.start()")
    kernel.ok(f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, limits[1]))")
    observed, direct = kernel.run(CELL), kernel.run("%profile path --inputs feed --runs 3")
    kernel.ok("resource.setrlimit(resource.RLIMIT_FSIZE, limits)\nhistory.stop()")
    assert (observed.status, observed.value) == ("ok", "(2, 4)")
    assert "Free some space" in kernel.value("' '.join(report.notes)")
    assert kernel.value("report.models.calls.tolist()") == [1]
    assert direct.error == "UsageError"
    assert "Free some space" in direct.stderr
    assert_recovered(kernel)


@linux_only
def test_a_read_only_working_directory_stops_only_writing_there(tmp_path, model):
    with running_kernel(tmp_path) as kernel:
        kernel.cwd.chmod(0o555)
        kernel.ok(f"path = {str(model)!r}\n{SETUP}\nimport os\n{OBEY_PERMISSIONS}")
        assert kernel.run("open('file', 'w')").error == "PermissionError"
        for cell in (CELL, "%profile path --inputs feed -o report --runs 3"):
            assert kernel.ok(cell).stderr == ""
            assert kernel.value(OPS) == ["Sin", "Softmax"]
        outcome = kernel.ok("%%profile --runs 3 --html page.html\nsession.run(None, feed)[0].shape")
        assert outcome.value == "(2, 4)"
        assert "Softmax" in outcome.visible[0]
        assert "page.html: Permission denied" in outcome.stderr
