"""Time vendor files' way to `report.ops`. Run: python -m benchmarks.vendor_files"""

import argparse
import multiprocessing
import os
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.trace_reading import peak_bytes

KERNELS = 500
TRIALS = 9
PIPES = {"aic": ("mac", "scalar", "mte1", "mte2", "fixpipe"), "aiv": ("vec", "scalar", "mte2", "mte3")}
LEADING = (
    "Device_id,Model Name,Model ID,Task ID,Stream ID,Infer ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Dim,Input Shapes,Input Data Types,Input Formats,Output Shapes,"
    "Output Data Types,Output Formats"
)


def counter_titles():
    for core, pipes in PIPES.items():
        yield from ("aicore_time(us)" if core == "aic" else "aiv_time(us)", f"{core}_total_cycles")
        for pipe in pipes:
            yield from (f"{core}_{pipe}_time(us)", f"{core}_{pipe}_ratio")
        yield f"{core}_icache_miss_rate"


def write_op_summary(path, rows):
    """As from a 910B with the PipeUtilization group: inferences of `KERNELS` kernels each."""
    generator = random.Random(0)
    titles = list(counter_titles())
    counters = [",".join(f"{generator.random():.3f}" for _ in titles) for _ in range(9973)]
    start_ns = 1_760_000_000 * 10**9
    with path.open("w") as file:
        print(LEADING, *titles, sep=",", file=file)
        for row in range(rows):
            inference, kernel = divmod(row, KERNELS)
            duration_ns = generator.randrange(2_000, 90_000)
            file.write(
                f"0,net,1,{kernel},2,{inference + 1},layer{kernel}/MatMul,MatMulV2,static,MIX_AIC,"
                f"{start_ns // 1000}.{start_ns % 1000:03}\t,{duration_ns / 1000},0.078,24,"
                f'"""{kernel},768;768,768""",FLOAT16;FLOAT16,ND;ND,"""{kernel},768""",FLOAT16,ND,'
                f"{counters[row % len(counters)]}\n"
            )
            start_ns += duration_ns + 78


def load_ops(path):
    return qp.load(path).ops


def measure(read, path):
    qp.load  # noqa: B018 - imported on first use, which is not part of reading
    before = psutil.Process().memory_info().rss
    return seconds(lambda: read(path)), (peak_bytes() - before) / 1e6


def in_fresh_process(read, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, read, path).result()


def op_summary_row(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "op_summary.csv")
        write_op_summary(path, rows)
        trials = [[in_fresh_process(read, path) for read in (load_ops, pd.read_csv)] for _ in range(TRIALS)]
    (ours, our_mb), (peer, peer_mb) = np.median(trials, axis=0)
    return {
        "op_summary rows": f"{rows:,}",
        "qp.load().ops, s": f"{ours:.2f}",
        "pandas.read_csv, s": f"{peer:.2f}",
        "Ratio": f"{ours / peer:.2f}",
        "Peak added, MB": f"{our_mb:,.0f}",
        "Peak added by pandas, MB": f"{peer_mb:,.0f}",
    }


def qnn_row(path):
    return {"File": path.name, "qp.load().ops, s": f"{seconds(lambda: load_ops(path), repeats=3):.2f}"}


def main(rows=(100_000, 1_000_000)):
    print_table([op_summary_row(count) for count in rows])
    samples = os.environ.get("QPROF_SAMPLES")
    if samples and (paths := sorted(Path(samples).glob("qualcomm/qnn_profile_json/*.gz"))):
        print_table([qnn_row(path) for path in paths])
    else:
        print("Set QPROF_SAMPLES to time Qualcomm's JSON too.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    main(parser.parse_args().rows)
