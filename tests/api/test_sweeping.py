from concurrent.futures import ThreadPoolExecutor

import pytest

import qprof_jupyter as qp
from qprof_jupyter.api.progress import redirected
from tests.models import mlp, save

QUICK = {"level": "basic", "runs": 3}


@pytest.fixture
def model(tmp_path):
    return save(mlp(), tmp_path / "mlp.onnx")


def never_overlap(table):
    ordered = table.sort_values("started")
    return (ordered.started.to_numpy()[1:] >= ordered.ended.to_numpy()[:-1]).all()


def test_every_combination_gets_a_row_and_a_report(model):
    sweep = qp.sweep(model, threads=[1, 2], shapes={"batch": [1, 512]}, runs=3)
    table = sweep.to_dataframe()
    assert table[["threads", "batch"]].values.tolist() == [[1, 1], [1, 512], [2, 1], [2, 512]]
    assert table.throughput_per_s.tolist() == pytest.approx((table.batch * 1e6 / table.latency_us).tolist())
    assert sweep.best().latency_us == table.latency_us.min()
    assert sweep.best("throughput").throughput_per_s == table.throughput_per_s.max()
    assert sweep.report(3).models[["threads", "shapes"]].values.tolist() == [[2, "x 512×16"]]
    assert sweep.chart("throughput", x="batch").to_dict()["encoding"]["x"]["axis"]["title"] == "batch"
    assert "Best latency" in sweep._repr_mimebundle_()["text/html"]


def test_a_failed_configuration_is_a_row_with_its_error(model):
    sweep = qp.sweep({"good": model, "bad": b"junk"}, backend=["cpu", "cuda"], shapes={"batch": 1}, **QUICK)
    errors = sweep.to_dataframe().error
    assert errors.isna().tolist() == [True, False, False, False] and "not available" in errors[1]
    assert "3 of 4" in str(sweep)
    with pytest.raises(qp.ProfileError, match="corrupt"):
        sweep.report(2)


def test_an_interrupt_keeps_what_finished_and_a_folder_resumes(model, tmp_path):
    arguments = {"shapes": {"batch": [1, 2, 3]}, "results": tmp_path / "results", **QUICK}

    def interrupt(stage, fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with redirected(interrupt):
        first = qp.sweep(model, **arguments)
    assert first.to_dataframe().error.isna().tolist() == [True, True, False] and "interrupted" in first.notes[0]
    second = qp.sweep(model, **arguments).to_dataframe()
    assert second.error.isna().all() and second.started[:2].equals(first.to_dataframe().started[:2])
    save(mlp("Relu"), model)
    assert (qp.sweep(model, **arguments).to_dataframe().started > second.ended.max()).all()


def test_threads_take_turns_on_the_machine(model):
    with ThreadPoolExecutor(3) as pool:
        table = qp.sweep(model, shapes={"batch": [1, 2, 3, 4]}, executor=pool, **QUICK).to_dataframe()
    assert table.error.isna().all() and never_overlap(table)


def test_a_dask_cluster_takes_turns_and_says_where_it_ran(model):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        sweep = qp.sweep(model, shapes={"batch": [1, 2, 3, 4]}, executor=client, **QUICK)
    table = sweep.to_dataframe()
    assert table.error.isna().all() and never_overlap(table) and table.machine.str.contains("cores").all()
    assert sweep.report(2).models.shapes[0] == "x 3×16"


def test_an_operator_is_swept_over_shapes_and_types():
    cases = [[(32, 32), (32, 32)], [(256, 256), (256, 256)]]
    table = qp.sweep_op("MatMul", cases, dtype=["float32", "float64"], runs=3).to_dataframe()
    assert table[["dtype", "macs"]].values.tolist() == [[t, n**3] for n in (32, 256) for t in ("float32", "float64")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"thread": [1]}, "no argument 'thread'"),
        ({"threads": []}, "0 conf"),
        ({"threads": range(10**5)}, "1 to 10,000"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(model, arguments, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.sweep(model, **arguments)
