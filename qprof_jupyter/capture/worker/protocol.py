"""What the worker is asked and what it answers, and how both pass through a folder. Nothing is pickled."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

CPU = "CPUExecutionProvider"
REQUEST, ARRAYS, RESULT, FAILURE, LOG = "request.json", "request.npz", "result.json", "failure.txt", "worker.log"
OUTPUTS = "outputs.npz"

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
    dimensions: dict[str, int] = field(default_factory=dict)  # free ones to fix before compiling
    plugins: dict[str, str] = field(default_factory=dict)  # by provider: its library, or the module that ships it
    tracing_options: dict[str, str] = field(default_factory=dict)  # for the first provider, in the traced session only
    folders: list[str] = field(default_factory=list)  # to make first, for the provider to write in
    keep_outputs: bool = False  # of the first feed, in OUTPUTS
    trace: bool = True
    time: bool = True  # run without the profiler too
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
    placement: list[tuple[str, list[str]]] = field(default_factory=list)  # each subgraph's provider and nodes
    interface: str = ""
    machine: dict[str, Any] = field(default_factory=dict)


def write_request(request: Request, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def store(value: Any) -> Any:
        """For whatever JSON has no form for."""
        if isinstance(value, Request | Job):
            return vars(value)
        key = f"a{len(arrays)}"
        array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
        arrays[key] = array.astype(str) if array.dtype == object else array
        return {"$bytes" if isinstance(value, bytes) else "$array": key}

    (folder / REQUEST).write_text(json.dumps(request, default=store), encoding="utf-8")
    np.savez(folder / ARRAYS, **arrays)


def read_request(folder: Path) -> Request:
    with np.load(folder / ARRAYS, allow_pickle=False) as arrays:

        def restore(entry: dict[str, Any]) -> Any:
            if "$bytes" in entry:
                return arrays[entry["$bytes"]].tobytes()
            return arrays[entry["$array"]] if "$array" in entry else entry

        fields = json.loads((folder / REQUEST).read_text(encoding="utf-8"), object_hook=restore)
    providers = [(name, options) for name, options in fields["providers"]]
    return Request(**fields | {"jobs": [Job(**job) for job in fields["jobs"]], "providers": providers})


def write_result(result: Result, folder: Path) -> None:
    """Under its own name only once it is whole."""
    partial = folder / f"{RESULT}.partial"
    partial.write_text(json.dumps(asdict(result)), encoding="utf-8")
    partial.rename(folder / RESULT)
