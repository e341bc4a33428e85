"""Turn what the worker returned into a profile."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from qprof_jupyter import __version__
from qprof_jupyter.capture import calibration
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.worker import Result, Series
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.source import Source


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="qprof-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise _no_scratch_space(error) from error


def assemble(result: Result, folder: Path, model: str, workloads: Sequence[str], settings: Settings) -> Profile:
    """The measured tables of one model. Its caller knows the `models` rows and the phases."""
    timings = [
        _series_table(series, settings).assign(model=model, workload=workload, source="replay")
        for workload, series in zip(workloads, result.timed, strict=True)
    ]
    trace = _read_calibrated(result, folder, model, workloads, settings) if result.trace_file else Profile()
    return replace(trace, timings=pd.concat(timings), models=pd.DataFrame(), phases=pd.DataFrame(), metadata={})


def describe(settings: Settings, machine: dict[str, Any], backend: str) -> dict[str, Any]:
    return {
        "qprof": __version__,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "backend": backend,
        "settings": asdict(settings),
        "machine": machine,
    }


def cpu_clock_mhz() -> float | None:
    with contextlib.suppress(Exception):  # what it raises where the system does not tell varies by platform
        frequency = psutil.cpu_freq()
        return round(frequency.max or frequency.current) or None
    return None


def _read_calibrated(result: Result, folder: Path, model: str, workloads: Sequence[str], settings: Settings) -> Profile:
    order = [workload for workload, series in zip(workloads, result.traced, strict=True) for _ in series.latency_us]
    try:
        trace = read_trace(Source(folder / str(result.trace_file)), model, order)
        probes = [read_trace(Source(folder / name), "probe", None) for name in result.probe_traces]
    except ProfileError as error:  # the runtime ignores failed writes
        raise _no_scratch_space(error) from error
    trace = calibration.with_overhead(trace, calibration.fit(probes, result.probe_latency_us))
    if settings.detects_warmup:
        return trace
    lead_in = {workload: series.lead_in for workload, series in zip(workloads, result.traced, strict=True)}
    return replace(trace, runs=trace.runs.assign(warmup=trace.runs.run < trace.runs.workload.map(lead_in)))


def _series_table(series: Series, settings: Settings) -> pd.DataFrame:
    table = (
        pd.DataFrame({"start_us": series.start_us, "latency_us": series.latency_us}).rename_axis("call").reset_index()
    )
    if settings.detects_warmup:
        return table
    return table.assign(warmup=table.call < series.lead_in)


def _no_scratch_space(error: Exception) -> ProfileError:
    return ProfileError(f"Scratch files could not be written ({error}). Free some space, or point TMPDIR elsewhere.")
