"""A profile of MiniLM over ssh on loopback, against a local one."""

import statistics
import tempfile
from pathlib import Path

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_path
from tests.capture.remote.loopback import AVAILABLE, loopback

TRIALS = 7
SHAPES = {"batch_size": 1, "sequence_length": 16}


def trial(target):
    """The latency in milliseconds, and the seconds that profiling took."""
    reports = []
    wall_s = seconds(lambda: reports.append(qp.profile(model_path("minilm"), shapes=SHAPES, target=target)))
    return reports[0].models["latency_us"].iloc[0] / 1e3, wall_s


def main():
    if not AVAILABLE:
        print("Skipped: this needs OpenSSH's server and client.\n")
        return
    with tempfile.TemporaryDirectory() as folder, loopback(Path(folder)) as board:
        trials = {None: [], board.target(): []}
        _, first_s = [trial(target)[1] for target in trials]
        for number in range(TRIALS):
            for target in reversed(trials) if number % 2 else trials:
                trials[target].append(trial(target))
    (local_ms, local_s), (remote_ms, remote_s) = (map(statistics.median, zip(*t, strict=True)) for t in trials.values())
    rows = [
        ("latency", f"{local_ms:.2f} ms", f"{remote_ms:.2f} ms", f"{remote_ms / local_ms - 1:+.1%}", "within 5 %"),
        ("a repeat profile", f"{local_s:.2f} s", f"{remote_s:.2f} s", f"{remote_s - local_s:+.2f} s", "at most +2 s"),
        ("the first, with upload and peaks", "", f"{first_s:.2f} s", "", ""),
    ]
    print_table([dict(zip(("MiniLM 1x16", "local", "remote", "difference", "goal"), row, strict=True)) for row in rows])


if __name__ == "__main__":
    main()
