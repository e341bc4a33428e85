"""What a sweep adds to its profiles, in time and in memory."""

import statistics

import psutil

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_path
from qprof_jupyter.api.progress import redirected
from tests.models import mlp

LENGTHS = [8, 16, 32]


def main():
    path, shapes = model_path("minilm_int8"), {"batch_size": 1}

    def one_by_one():
        return [qp.profile(path, shapes=shapes | {"sequence_length": n}).models for n in LENGTHS]

    def swept():
        return qp.sweep(path, shapes=shapes | {"sequence_length": LENGTHS}).to_dataframe()

    ratio = statistics.median(seconds(swept) / seconds(one_by_one) for _ in range(3))
    resident = {}
    with redirected(lambda _, done: resident.update({round(200 * done): psutil.Process().memory_info().rss})):
        qp.sweep(mlp(), shapes={"batch": range(1, 201)}, level="basic", runs=3)
    rows = [{"check": "Time over the same profiles one by one", "result": f"{ratio - 1:+.1%}"}]
    growth = (resident[199] - resident[20]) / 1e6
    rows.append({"check": "Memory from configuration 20 to 200", "result": f"{growth:+.1f} MB"})
    print_table(rows)


if __name__ == "__main__":
    main()
