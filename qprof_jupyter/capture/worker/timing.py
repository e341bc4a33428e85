"""Run a session's jobs under a stopwatch, for as long as the budget allows."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime as ort

from .protocol import Digest, Job, Progress, Request, Series

MIN_RUNS = 5
SLOW_S = 5.0  # past this, a slow model settles for fewer than MIN_RUNS
MAX_LEAD_IN = 10
DIGEST_VALUES = 4096


def run_jobs(session: Any, request: Request, max_runs: int, stage: str, progress: Progress) -> list[Series]:
    count = len(request.jobs)
    budget_s = request.budget_s / min(count or 1, 3)
    series = []
    for index, job in enumerate(request.jobs):

        def report(fraction: float, index: int = index) -> None:
            progress(stage, (index + fraction) / count)

        series.append(run_job(session, job, request.runs, request.warmup, budget_s, max_runs, report))
    return series


def run_job(
    session: Any,
    job: Job,
    runs: int | None,
    warmup: int | None,
    budget_s: float,
    max_runs: int,
    progress: Callable[[float], None],
) -> Series:
    series = Series()
    feeds = job.feeds
    run_options = None
    if job.skip_unneeded:
        run_options = ort.RunOptions()
        run_options.only_execute_path_to_fetches = True
    origin = series.origin_s = time.perf_counter()

    def run() -> float:
        """Run the next feed, and return the seconds spent on this job so far."""
        done = len(series.latency_us)
        feed = feeds[done % len(feeds)]
        start = time.perf_counter()
        outputs = session.run(job.outputs, feed, run_options)
        end = time.perf_counter()
        series.start_us.append((start - origin) * 1e6)
        series.latency_us.append((end - start) * 1e6)
        if done < 2 * len(feeds):
            series.digests.append(digest(outputs))
        return end - origin

    spent = 0.0
    while series.lead_in < (MAX_LEAD_IN if warmup is None else warmup):
        if warmup is None and series.lead_in % len(feeds) == 0 and spent > budget_s / 8:
            break
        progress(0)
        spent = run()
        series.lead_in += 1
    lead_in_s = spent
    for done in range(1, (runs or max_runs) + 1):
        spent = run() - lead_in_s
        fraction = done / runs if runs else min(spent / budget_s, max(done / MIN_RUNS, spent / SLOW_S))
        progress(min(fraction, 1))
        if fraction >= 1 and done % len(feeds) == 0:
            break
    return series


def digest(outputs: Sequence[Any]) -> list[Digest]:
    """Enough of a run's tensor outputs to tell whether another run computed the same."""
    digests = []
    for output in outputs:
        if isinstance(output, np.ndarray):
            step = max(1, output.size // DIGEST_VALUES) | 1  # odd, so that it does not stay in one column
            digests.append([output.dtype.name, list(output.shape), output.flat[::step].tolist()])
    return digests
