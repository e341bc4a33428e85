"""Every kind of report goes through every use, and either works or is refused with a reason."""

import gc
from itertools import combinations_with_replacement

import pytest

import qprof_jupyter as qp
from tests import models
from tests.readers import ascend_files, qhas_files, ryzenai_files

pytestmark = pytest.mark.filterwarnings("error::ResourceWarning", "error::pytest.PytestUnraisableExceptionWarning")
RAN = ("basic", "detailed", "workloads", "ascend", "qualcomm", "ryzen")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    models.save(models.mlp(), folder / "mlp.onnx")
    with qp.Profiler(runs=2) as profiler:
        models.generate(models.session(models.decoder()), 5, 6)
    vendors = {
        "ascend": {"file": ascend_files.FILES["op_summary.csv"]},
        "qualcomm": {"file": next(iter(qhas_files.FILES.values()))},
        "ryzen": ryzenai_files.INT8,
    }
    return {
        **{level: qp.profile(models.mlp(), models.mlp_feed(), level=level, runs=3) for level in ("basic", "detailed")},
        **{name: qp.load(ascend_files.write(folder / name, files)) for name, files in vendors.items()},
        "workloads": profiler.report(),
    }


@pytest.mark.parametrize(("a", "b"), list(combinations_with_replacement(RAN, 2)))
def test_any_two_reports_compare_and_show(reports, a, b):
    if "workloads" in (a, b) and a != b:
        with pytest.raises(qp.ProfileError, match="No workload is on both sides"):
            qp.compare(reports[a], reports[b])
        return
    for first, second in {(a, b), (b, a)}:
        comparison = qp.compare(reports[first], reports[second])
        assert len(comparison._repr_mimebundle_()) == 3
        assert a != b or set(comparison.models["verdict"]) <= {"same", "unclear"}


def test_several_workloads_open_with_a_table_of_them(reports):
    title, header, *rows = str(reports["workloads"]).partition("\n\n")[0].splitlines()
    assert title.startswith("Workloads") and header.split()[:3] == ["workload", "calls", "latency"]
    assert sorted(row.split()[2] for row in rows) == ["decode", "prefill"]
    assert "Workloads" not in str(reports["detailed"])


@pytest.mark.parametrize("timeout", [0, -1, "soon"])
def test_a_timeout_that_could_never_be_met_is_refused(timeout):
    with pytest.raises(qp.ProfileError, match="timeout cannot be"):
        qp.profile(models.mlp(), models.mlp_feed(), timeout=timeout)


def test_a_sweeps_reports_are_deleted_with_it():
    sweep = qp.sweep(models.mlp(), shapes={"batch": 1}, level="basic", runs=1)
    (file,) = sweep._files
    assert file.exists()
    del sweep
    gc.collect()
    assert not file.parent.exists()
