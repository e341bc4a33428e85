"""Turn what the worker returned into a profile."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from qprof_jupyter import __version__
from qprof_jupyter.capture import calibration, htp
from qprof_jupyter.capture.htp_files import convert_op_trace, read_lowering, read_refusals
from qprof_jupyter.capture.optrace import with_detail
from qprof_jupyter.capture.peaks import cpu_peaks
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.values import types_of
from qprof_jupyter.capture.worker import CPU, OPTIMIZED_MODEL, Job, Request, Result, Series, measure
from qprof_jupyter.capture.worker.measuring import PROBE_RUNS
from qprof_jupyter.core.devices import device_of
from qprof_jupyter.core.emulated import as_emulated
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.origin import Origin
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.graph.fallbacks import fallback_table
from qprof_jupyter.graph.join import join_model
from qprof_jupyter.graph.linking import Account
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, read_graph
from qprof_jupyter.graph.weightless import ModelData, external_files
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.qualcomm.htp_capture import with_summary
from qprof_jupyter.readers.source import Source


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="qprof-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise _no_scratch_space(error) from error


@dataclass(frozen=True)
class Measured:
    """A finished request, with what is needed to read its files."""

    result: Result
    folder: Path
    model: ModelData
    jobs: Mapping[str, Job]  # by workload, in the order in which they ran
    settings: Settings
    run: Callable[[Request, Path], Result] = measure  # runs another request where this one ran
    shapes: Mapping[str, Type] = field(default_factory=dict)  # of the inputs, for a model that was only compiled
    place: str | None = None  # tells one remote machine from another, and is never stored


def assemble(outline: Profile, measured: Measured) -> Profile:
    """Add what was measured to `outline`, which has one model's workloads and whatever was observed."""
    result, name = measured.result, outline.models["model"].iloc[0]
    on_htp = result.providers[0] == htp.PROVIDER
    emulated = on_htp and htp.is_emulated(result.machine["architecture"])
    timings = [
        _series_table(series, measured.settings, emulated).assign(model=name, workload=workload, source="replay")
        for workload, series in zip(measured.jobs, result.timed or result.traced, strict=True)
    ]
    trace = _read_calibrated(measured, name, emulated) if result.trace_file else Profile()
    trace = replace(
        trace,
        models=pd.DataFrame(),
        timings=pd.concat(timings) if timings else pd.DataFrame(),
        phases=_providers_phases(trace.phases),
        metadata={},
        notes=trace.notes if measured.jobs else (),
    )
    profile = merge([outline, trace])
    profile = _with_model(profile, measured) if measured.settings.with_graph else profile
    if not measured.jobs or measured.settings.level == "basic":  # traced only for its phases and its partitions
        profile = replace(profile, ops=pd.DataFrame(), events=pd.DataFrame())
    if on_htp and profile.ops["device"].eq("NPU").any() and profile.ops["parent"].isna().all():
        profile = profile.with_notes("The provider recorded no cycles per op, so each NPU partition is one op.")
    if on_htp and measured.settings.level == "optrace" and measured.jobs:
        profile = _with_op_trace(profile, measured.folder)
    if emulated:
        return as_emulated(profile)
    if (profile.ops["device"].eq("CPU") & profile.ops["bytes"].notna()).any():
        threads = outline.models["threads"].iloc[0]
        peaks = cpu_peaks(result.machine, None if pd.isna(threads) else int(threads), measured.run, measured.place)
        profile = replace(profile, peaks=peaks.assign(model=name))
    return profile


def _providers_phases(phases: pd.DataFrame) -> pd.DataFrame:
    """The traced session's own creation is slower than the user's would be, and is left out."""
    own = phases[phases["run"].notna() | ~phases["phase"].isin(["create session", "load", "initialize"])]
    return own.assign(parent=own["parent"].replace("initialize", "create session"))


def _with_op_trace(profile: Profile, folder: Path) -> Profile:
    try:
        return with_summary(profile, convert_op_trace(folder))
    except ProfileError as error:
        return profile.with_notes(f"There is no op trace or QHAS summary. {error}")


def _with_model(profile: Profile, measured: Measured) -> Profile:
    feeds = {workload: types_of(job.feeds[len(job.feeds) // 2]) for workload, job in measured.jobs.items()}
    try:
        model = read_graph(measured.model)
        profile = join_model(
            profile, model, _account(profile, measured, model), feeds or {DEFAULT_WORKLOAD: measured.shapes}
        )
        origin = Origin.of(measured.model, external_files(model.proto))
        profile = replace(profile, origins={profile.models["model"].iloc[0]: origin})
        if device_of(measured.result.providers[0]) == "CPU":
            return profile
        return replace(profile, fallbacks=fallback_table(profile.nodes, model, read_refusals(measured.folder)))
    except ProfileError as error:
        reason = str(error)
    except Exception as error:  # the timings are right regardless
        reason = f"qprof failed on its graph ({type(error).__name__}: {error})."
    return profile.with_notes(f"{profile.models['model'].iloc[0]} has no sources, modules or MACs. {reason}")


def _account(profile: Profile, measured: Measured, model: Graph) -> Account:
    """The best that the runtime told of the graph that it ran."""
    if (measured.folder / OPTIMIZED_MODEL).exists():
        return read_graph(measured.folder / OPTIMIZED_MODEL)
    on_cpu = {name for provider, nodes in measured.result.placement if provider == CPU for name in nodes}
    if lowering := read_lowering(measured.folder, model, on_cpu):
        return lowering
    ops = profile.ops.drop_duplicates("op")
    assignment: dict[str, list[str]] = {}
    for provider, partitions in ops[ops["op"] == ops["partition"]].groupby("provider"):
        subgraphs = [nodes for owner, nodes in measured.result.placement if owner == provider]
        if len(subgraphs) == len(partitions):  # compiled nodes are numbered in the order in which they were assigned
            assignment.update(zip(partitions.sort_values("node_index")["op"], subgraphs, strict=True))
    return assignment


def describe(settings: Settings, machine: dict[str, Any], backend: str) -> dict[str, Any]:
    return {
        "qprof": __version__,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "backend": backend,
        "settings": {name: getattr(settings, name) for name in ("level", "runs", "warmup")},
        "machine": machine,
    }


def cpu_clock_mhz() -> float | None:
    with contextlib.suppress(Exception):  # what it raises where the system does not tell varies by platform
        if frequency := psutil.cpu_freq():
            return round(frequency.max or frequency.current) or None
    return None


def _read_calibrated(measured: Measured, model: str, emulated: bool) -> Profile:
    result, folder, workloads, settings = measured.result, measured.folder, list(measured.jobs), measured.settings
    detail = settings.level == "optrace" and not emulated and bool(workloads)
    order = [workload for workload, series in zip(workloads, result.traced, strict=True) for _ in series.latency_us]
    try:
        trace = read_trace(Source(folder / str(result.trace_file)), model, order, detail)
        probes = [read_trace(Source(folder / name), "probe", ["probe"] * PROBE_RUNS) for name in result.probe_traces]
    except ProfileError as error:  # the runtime ignores failed writes
        raise _no_scratch_space(error) from error
    if probes:
        trace = calibration.with_overhead(trace, calibration.fit(probes, result.probe_latency_us))
    trace = with_detail(trace, result) if detail else trace
    if settings.detects_warmup and not emulated:
        return trace
    lead_in = {workload: series.lead_in for workload, series in zip(workloads, result.traced, strict=True)}
    return replace(trace, runs=trace.runs.assign(warmup=trace.runs.run < trace.runs.workload.map(lead_in)))


def _series_table(series: Series, settings: Settings, emulated: bool) -> pd.DataFrame:
    table = (
        pd.DataFrame({"start_us": series.start_us, "latency_us": series.latency_us}).rename_axis("call").reset_index()
    )
    if settings.detects_warmup and not emulated:
        return table
    return table.assign(warmup=table.call < series.lead_in)


def _no_scratch_space(error: Exception) -> ProfileError:
    return ProfileError(f"Scratch files could not be written ({error}). Free some space, or point TMPDIR elsewhere.")
