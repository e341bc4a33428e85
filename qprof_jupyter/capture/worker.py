"""Run a model and time it: a request in, raw figures and files out.

This file imports nothing but numpy, onnxruntime and the standard library, so that it can also run where the rest of
the package is not installed. It uses psutil only if that is there.
"""

import contextlib
import contextvars
import mmap
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

CPU = "CPUExecutionProvider"
OPTIMIZED_MODEL = "optimized.onnx"
SPIN_DOWN_S = 0.05  # a thread pool spins for 33 ms after its last run, and slows any other session meanwhile
MIN_RUNS = 5
SLOW_S = 5.0  # past this, a slow model settles for fewer than MIN_RUNS
MAX_TIMED_RUNS = 2000
MAX_TRACED_RUNS = 100
MAX_LEAD_IN = 10
DIGEST_VALUES = 4096

Feed = dict[str, Any]
Progress = Callable[[str, float], None]
Digest = list[Any]  # dtype, shape and evenly spaced values of one output


@dataclass
class Job:
    """One workload: its feeds are run in turn."""

    feeds: list[Feed]
    outputs: list[str] | None = None
    skip_unneeded: bool = False  # run only the ops that `outputs` depend on


@dataclass
class Request:
    model: str | bytes
    jobs: list[Job]
    providers: list[tuple[str, dict[str, str]]] = field(default_factory=lambda: [(CPU, {})])
    threads: int | None = None
    config: dict[str, str] = field(default_factory=dict)
    disabled_optimizers: list[str] = field(default_factory=list)
    trace: bool = True
    cold_start: bool = True  # time a session of its own, so that creation and first runs are as the user would see
    runs: int | None = None
    warmup: int | None = None
    budget_s: float = 0.35  # for each of the timed and the traced block, when `runs` is not given
    probes: list[bytes] = field(default_factory=list)  # small models that reveal the profiler's own cost
    memory_hz: float | None = None  # how often to sample the process's memory during the traced runs


@dataclass
class Series:
    """Consecutive runs of one job. The first `lead_in` were meant as warm-up."""

    start_us: list[float] = field(default_factory=list)
    latency_us: list[float] = field(default_factory=list)
    lead_in: int = 0
    digests: list[list[Digest]] = field(default_factory=list)  # of each run in the first two rounds of feeds
    origin_s: float = 0.0  # the `perf_counter` reading that times count from
    memory: list[tuple[float, int]] = field(default_factory=list)  # microseconds, and resident bytes


@dataclass
class Result:
    timed: list[Series] = field(default_factory=list)
    traced: list[Series] = field(default_factory=list)
    trace_file: str | None = None
    probe_traces: list[str] = field(default_factory=list)
    probe_latency_us: list[float] = field(default_factory=list)
    creation_us: float | None = None
    providers: list[str] = field(default_factory=list)
    interface: str = ""
    machine: dict[str, Any] = field(default_factory=dict)


def measure(
    request: Request,
    folder: Path,
    progress: Progress = lambda stage, fraction: None,
    new_options: Callable[[], Any] = ort.SessionOptions,
) -> Result:
    """Time the request's jobs, and trace them if asked. Files go to `folder`, and are named relative to it."""
    result = Result(machine=describe_machine())
    time.sleep(SPIN_DOWN_S)
    if request.cold_start or not request.trace:
        session, result.creation_us = _create_patiently(request, new_options(), progress)
        result.providers, result.interface = list(session.get_providers()), describe_interface(session)
        result.timed = _run_jobs(session, request, MAX_TIMED_RUNS, "Timing", progress)
        del session
    if request.trace:
        options = _traced(new_options(), folder / "trace")
        if [name for name, _ in request.providers] == [CPU]:  # the runtime cannot save what a provider has compiled
            _save_optimized_graph(options, folder)
        session, _ = _create_patiently(request, options, progress)
        result.providers, result.interface = list(session.get_providers()), describe_interface(session)
        with _sampling_memory(request.memory_hz) as samples:
            result.traced = _run_jobs(session, request, MAX_TRACED_RUNS, "Profiling", progress)
        _share_out(samples, result.traced)
        result.trace_file = Path(session.end_profiling()).name
        # Once its profile has ended, a session is as fast as one that never had any.
        result.timed = result.timed or _run_jobs(session, request, MAX_TIMED_RUNS, "Timing", progress)
        del session
        progress("Calibrating", 0)
        for index, probe in enumerate(request.probes):
            _run_probe(probe, request, options, folder / f"probe{index}", result)
    return result


def _create_patiently(request: Request, options: Any, progress: Progress) -> tuple[Any, float]:
    """Compiling can take minutes, so it runs on another thread while this one reports and can be interrupted."""
    pool = futures.ThreadPoolExecutor(1)
    creation = pool.submit(contextvars.copy_context().run, _create, request, options)
    try:
        while not futures.wait([creation], timeout=0.2).done:
            progress("Creating a session", 0)
    except KeyboardInterrupt:
        options.set_load_cancellation_flag(True)
        raise
    finally:
        pool.shutdown(wait=creation.done())
    return creation.result()


def _create(request: Request, options: Any) -> tuple[Any, float]:
    """A session, and the microseconds that making it took."""
    options.log_severity_level = 4  # whatever matters is raised
    if request.threads is not None:
        options.intra_op_num_threads = request.threads
    for key, value in request.config.items():
        options.add_session_config_entry(key, value)
    providers: list[tuple[str, dict[str, str]]] | None = request.providers
    devices = ort.get_ep_devices()
    plugins = {device.ep_name for device in devices if "library_path" in device.ep_metadata}
    if plugins & {name for name, _ in request.providers}:  # asked for by name, a plugin silently becomes the CPU
        providers = None
        for name, provider_options in request.providers:
            if name != CPU:
                matching = [device for device in devices if device.ep_name == name]
                options.add_provider_for_devices(matching[:1], provider_options)
    started = time.perf_counter()
    session = ort.InferenceSession(
        request.model, options, providers, disabled_optimizers=request.disabled_optimizers, enable_fallback=0
    )
    return session, (time.perf_counter() - started) * 1e6


def digest(outputs: Sequence[Any]) -> list[Digest]:
    """Enough of a run's tensor outputs to tell whether another run computed the same."""
    digests = []
    for output in outputs:
        if isinstance(output, np.ndarray):
            step = max(1, output.size // DIGEST_VALUES) | 1  # odd, so that it does not stay in one column
            digests.append([output.dtype.name, list(output.shape), output.flat[::step].tolist()])
    return digests


def describe_interface(session: Any) -> str:
    meta = session.get_modelmeta()
    ports = [(port.name, port.type, port.shape) for port in [*session.get_inputs(), *session.get_outputs()]]
    return repr([ports, meta.graph_name, meta.producer_name, meta.version, sorted(meta.custom_metadata_map.items())])


def describe_machine() -> dict[str, Any]:
    """The kind of machine, and nothing that names this one."""
    cpuinfo = {}
    with contextlib.suppress(OSError):
        for line in reversed(Path("/proc/cpuinfo").read_text().splitlines()):
            key, _, value = line.partition(":")
            cpuinfo[key.strip()] = value.strip()
    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "cpu": cpuinfo.get("model name") or cpuinfo.get("Hardware") or platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "onnxruntime": ort.__version__,
    }


def _traced(options: Any, prefix: Path) -> Any:
    options.enable_profiling = True
    options.profile_file_prefix = str(prefix)
    return options


def _save_optimized_graph(options: Any, folder: Path) -> None:
    """Have the runtime write the graph that it runs, and send the weights to the null device."""
    sink = "nul"  # Windows has one in every folder
    if os.name != "nt":
        (folder / sink).symlink_to(os.devnull)
    options.optimized_model_filepath = str(folder / OPTIMIZED_MODEL)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", sink)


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
def _sampling_memory(hz: float | None) -> Iterator[list[tuple[float, int]]]:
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


def _share_out(samples: list[tuple[float, int]], traced: list[Series]) -> None:
    """Give each sample to the series that was running."""
    for instant, size in samples:
        series = next((series for series in reversed(traced) if series.origin_s <= instant), traced[0])
        series.memory.append(((instant - series.origin_s) * 1e6, size))


def _run_jobs(session: Any, request: Request, max_runs: int, stage: str, progress: Progress) -> list[Series]:
    count = len(request.jobs)
    budget_s = request.budget_s / min(count, 3)
    series = []
    for index, job in enumerate(request.jobs):

        def report(fraction: float, index: int = index) -> None:
            progress(stage, (index + fraction) / count)

        series.append(_run_job(session, job, request.runs, request.warmup, budget_s, max_runs, report))
    return series


def _run_job(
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


def _run_probe(probe: bytes, request: Request, like: Any, prefix: Path, result: Result) -> None:
    """Run a probe traced and then untraced, with the settings that change what tracing costs."""
    options = _traced(ort.SessionOptions(), prefix)
    options.intra_op_num_threads = like.intra_op_num_threads
    options.enable_cpu_mem_arena = like.enable_cpu_mem_arena
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(probe, options, [CPU])
    job = Job([{port.name: np.zeros(port.shape, np.float32) for port in session.get_inputs()}])
    _run_job(session, job, 16, 2, request.budget_s, 0, lambda fraction: None)
    result.probe_traces.append(Path(session.end_profiling()).name)
    untraced = _run_job(session, job, 60, 5, request.budget_s, 0, lambda fraction: None)
    result.probe_latency_us.append(float(np.median(untraced.latency_us)))
