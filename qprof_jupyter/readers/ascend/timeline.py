"""Read `msprof_*.json` and `trace_view.json`. Their tracks restate the same time, so only one supplies each task."""

from bisect import bisect_right
from decimal import Decimal, DecimalException
from typing import Any

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ascend.export import File
from qprof_jupyter.readers.ascend.tasks import COMMUNICATION, Recording, as_tasks, core_name, is_kernel
from qprof_jupyter.readers.json_file import read_json

_HARDWARE = ("Ascend Hardware", "Task Scheduler")
_COLLECTIVES = ("HCCL", "Communication")
_SAMPLED = ("NPU MEM", "HBM", "DDR", "LLC", "AI Core Freq")
_STEP = "ProfilerStep#"


class _Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    cat: str | None = None
    pid: int | str = 0
    tid: int | str | None = 0
    ts: str | float = 0.0
    dur: float = 0.0
    args: dict[str, Any] | None = None

    def get(self, key: str) -> Any:
        return (self.args or {}).get(key)

    @property
    def start_ns(self) -> int:
        """Through decimal text, because a float holds microseconds since 1970 only to 0.25 us."""
        start = Decimal(str(self.ts)) * 1000
        if not (0 <= start < 2**63 and 0 <= self.dur < 1e15):
            raise ValueError(f"{self.name} has an impossible time")
        return round(start)


def read_timeline(files: list[File]) -> Recording:
    """The slices of a timeline name its tracks only once, so each device's files are read as one."""
    by_device: dict[str | None, list[_Event]] = {}
    for file in files:
        by_device.setdefault(file.device, []).extend(read_json(file.source, list[_Event]))
    try:
        timelines = [_Timeline(events, device) for device, events in by_device.items()]
        tasks = pd.DataFrame([task for timeline in timelines for task in timeline.tasks()])
        iterations = pd.DataFrame([row for timeline in timelines for row in timeline.iterations()])
        samples = pd.DataFrame([row for timeline in timelines for row in timeline.samples()])
    except (DecimalException, TypeError, ValueError, OverflowError) as error:
        raise ProfileError(f"{files[0].name} has an event with a damaged time or number. Export it again.") from error
    clocks = samples.loc[samples["unit"] == "MHz", "value"] if len(samples) else pd.Series()
    return Recording(
        as_tasks(tasks),
        iterations if len(iterations) else None,
        samples if len(samples) else None,
        float(clocks.iloc[0]) if clocks.nunique() == 1 and clocks.iloc[0] > 0 else None,
        ("A timeline has no shapes or counters, and op types only where a name shows them. op_summary has all three.",),
    )


class _Timeline:
    def __init__(self, events: list[_Event], device: str | None) -> None:
        self._events = events
        self._device = device
        self._slices = [event for event in events if event.ph == "X"]
        self._tracks = {event.pid: str(event.get("name")) for event in events if event.name == "process_name"}
        self._threads = {(e.pid, e.tid): str(e.get("name")) for e in events if e.name == "thread_name"}
        self._steps = sorted((e for e in self._slices if e.name.startswith(_STEP)), key=lambda e: e.start_ns)
        self._step_starts = [step.start_ns for step in self._steps]
        self._launches = {event.get("connection_id"): event for event in self._on(("CANN",))}
        self._launches.pop(None, None)

    def tasks(self) -> list[dict[str, object]]:
        kernels = [(event, core_name(str(event.get("Task Type")))) for event in self._on(_HARDWARE)]
        kernels = [(event, core) for event, core in kernels if is_kernel(event.name, core)]
        # The planes hold the pieces of each collective.
        whole = [e for e in self._on(_COLLECTIVES) if not self._threads.get((e.pid, e.tid), "").startswith("Plane")]
        return [self._task(*kernel) for kernel in kernels] + [self._task(event, COMMUNICATION) for event in whole]

    def iterations(self) -> list[dict[str, object]]:
        found = [event for event in self._slices if event.cat == "Iteration Time"]
        return [
            {
                "device_id": self._device,
                "step": float(e.get("Iteration ID")),
                "start_ns": e.start_ns,
                "latency_us": e.dur,
            }
            for e in found
        ]

    def samples(self) -> list[dict[str, object]]:
        found = [event for event in self._events if event.ph == "C" and self._tracks.get(event.pid) in _SAMPLED]
        return [
            {"device_id": self._device, "counter": e.name, "unit": unit, "time_ns": e.start_ns, "value": float(value)}
            for e in found
            for unit, value in (e.args or {}).items()
        ]

    def _on(self, tracks: tuple[str, ...]) -> list[_Event]:
        return [event for event in self._slices if self._tracks.get(event.pid) in tracks]

    def _task(self, event: _Event, core: str) -> dict[str, object]:
        return {
            "name": event.name,
            "core": None if core == "OTHER" else core,
            "device_id": self._device_of(event),
            "stream": None if core == COMMUNICATION else str(event.tid),
            "start_ns": event.start_ns,
            "duration_us": event.dur,
            "step": self._step_of(event),
        }

    def _device_of(self, event: _Event) -> str | None:
        """A timeline of several devices repeats each track, in the order of the devices."""
        alike = sorted((pid for pid, track in self._tracks.items() if track == self._tracks[event.pid]), key=str)
        return str(alike.index(event.pid)) if len(alike) > 1 else self._device

    def _step_of(self, task: _Event) -> float | None:
        """Steps are marked on the host, which runs ahead of the device: a task belongs to the one that launched it."""
        launched = self._launches.get(task.get("connection_id"), task).start_ns
        index = bisect_right(self._step_starts, launched) - 1
        return float(self._steps[index].name.removeprefix(_STEP)) if index >= 0 else None
