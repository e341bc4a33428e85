"""Sample the process's memory while a model runs."""

import contextlib
import mmap
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .protocol import Series


def _memory_gauge() -> Callable[[], int] | None:
    """A function that gives this process's resident bytes, where the system tells."""
    try:
        import psutil
    except ImportError:
        pages = Path("/proc/self/statm")
        return (lambda: int(pages.read_text().split()[1]) * mmap.PAGESIZE) if pages.exists() else None
    process = psutil.Process()
    return lambda: int(process.memory_info().rss)


@contextlib.contextmanager
def sampling_memory(hz: float | None) -> Iterator[list[tuple[float, int]]]:
    """Yield a list that fills with `perf_counter` readings and resident bytes, from the block's start to its end."""
    samples: list[tuple[float, int]] = []
    if not hz or not (gauge := _memory_gauge()):
        yield samples
        return
    done = threading.Event()

    def sample() -> None:
        samples.append((time.perf_counter(), gauge()))
        while not done.is_set():
            done.wait(1 / hz)
            samples.append((time.perf_counter(), gauge()))

    thread = threading.Thread(target=sample, name="qprof-memory", daemon=True)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def share_out(samples: list[tuple[float, int]], traced: list[Series]) -> None:
    """Give each sample to the series that was running."""
    for instant, size in samples:
        series = next((series for series in reversed(traced) if series.origin_s <= instant), traced[0])
        series.memory.append(((instant - series.origin_s) * 1e6, size))
