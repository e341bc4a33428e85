"""Carry out a request."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from .machine import describe_machine
from .memory import sampling_memory, share_out
from .protocol import CPU, OUTPUTS, Feed, Job, Progress, Request, Result
from .sessions import create_session, describe_interface
from .timing import run_job, run_jobs

OPTIMIZED_MODEL = "optimized.onnx"
SPIN_DOWN_S = 0.05  # a thread pool spins for 33 ms after its last run, and slows any other session meanwhile
MAX_TIMED_RUNS = 2000
MAX_TRACED_RUNS = 100
PROBE_RUNS = 18


def measure(
    request: Request,
    folder: Path,
    progress: Progress = lambda stage, fraction: None,
    new_options: Callable[[], Any] = ort.SessionOptions,
) -> Result:
    """Time the request's jobs, and trace them if asked. Files go to `folder`, and are named relative to it."""
    result = Result(machine=describe_machine())
    for name in request.folders:
        (folder / name).mkdir()
    time.sleep(SPIN_DOWN_S)
    if request.time and (request.cold_start or not request.trace):
        session, result.creation_us = create_session(request, new_options(), progress)
        result.providers, result.interface = list(session.get_providers()), describe_interface(session)
        result.timed = run_jobs(session, request, MAX_TIMED_RUNS, "Timing", progress)
        if request.keep_outputs:
            _save_outputs(session, request.jobs[0].feeds[0], folder)
        del session
    if request.trace:
        options = _traced(new_options(), folder / "trace")
        (provider, provider_options), *others = request.providers
        if provider == CPU:
            _save_optimized_graph(options, folder)
        elif not hasattr(ort.InferenceSession, "get_provider_graph_assignment_info"):
            raise RuntimeError(f"version {ort.__version__} cannot say which nodes {provider} takes. Upgrade it.")
        else:  # the runtime cannot save what a provider has compiled
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        providers = [(provider, provider_options | request.tracing_options), *others]
        session, creation_us = create_session(replace(request, providers=providers), options, progress)
        result.creation_us = result.creation_us or creation_us
        for subgraph in session.get_provider_graph_assignment_info() if provider != CPU else ():
            result.placement.append((subgraph.ep_name, [node.name for node in subgraph.get_nodes()]))
        result.providers, result.interface = list(session.get_providers()), describe_interface(session)
        with sampling_memory(request.memory_hz) as samples:
            result.traced = run_jobs(session, request, MAX_TRACED_RUNS, "Profiling", progress)
        share_out(samples, result.traced)
        result.trace_file = Path(session.end_profiling()).name
        if request.time and not result.timed:  # once its profile has ended, a session is as fast as any other
            result.timed = run_jobs(session, request, MAX_TIMED_RUNS, "Timing", progress)
        del session
        progress("Calibrating", 0)
        for index, probe in enumerate(request.probes):
            _run_probe(probe, request, options, folder / f"probe{index}", result)
    return result


def _save_outputs(session: Any, feed: Feed, folder: Path) -> None:
    outputs = zip(session.get_outputs(), session.run(None, feed), strict=True)
    numeric = {
        port.name: value for port, value in outputs if isinstance(value, np.ndarray) and value.dtype.kind in "fiub"
    }
    np.savez(folder / OUTPUTS, np.array(list(numeric), str), *numeric.values())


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


def _run_probe(probe: bytes, request: Request, like: Any, prefix: Path, result: Result) -> None:
    """Run a probe traced and then untraced, with the settings that change what tracing costs."""
    options = _traced(ort.SessionOptions(), prefix)
    options.intra_op_num_threads = like.intra_op_num_threads
    options.enable_cpu_mem_arena = like.enable_cpu_mem_arena
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(probe, options, [CPU])
    job = Job([{port.name: np.zeros(port.shape, np.float32) for port in session.get_inputs()}])
    run_job(session, job, PROBE_RUNS - 2, 2, request.budget_s, 0, lambda fraction: None)
    result.probe_traces.append(Path(session.end_profiling()).name)
    untraced = run_job(session, job, 60, 5, request.budget_s, 0, lambda fraction: None)
    result.probe_latency_us.append(float(np.median(untraced.latency_us)))
