"""The Chrome trace of linting level: the main thread's ops and waits, in cycles, averaged over the runs."""

import re
from collections import Counter
from typing import Any

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.json_file import read_trace_events
from qprof_jupyter.readers.qualcomm.htp_ops import Amount, is_inserted
from qprof_jupyter.readers.source import Source

_DECORATION = re.compile(r"(?:(?<=.)[: ]OpId_\d+)?(?: \(cycles\))? *$")
_WAIT = "Wait"
_NOTE = (
    "Linting cycles are the main thread's, averaged over all runs, and cannot be compared with detailed cycles. "
    "The timeline lays them end to end. The file has no latency."
)


class _Arguments(msgspec.Struct, frozen=True, rename="pascal"):
    resources: str | None = None


class _Event(msgspec.Struct):
    ph: str = ""
    name: str = ""
    tid: int | str = ""
    ts: Amount = 0
    dur: Amount = 0
    args: _Arguments = _Arguments()


def read_linting_trace(source: Source) -> Profile:
    slices = [event for event in read_trace_events(source, _Event) if event.ph == "X"]
    foreground = sorted((event for event in slices if event.tid == "Foreground"), key=lambda event: event.ts)
    overlaps = {event.ts: event.dur for event in slices if event.tid == "Background"}
    names = {event.name: _DECORATION.sub("", event.name, count=1) for event in foreground}
    uses = Counter(names.values())
    events, ops, waited = [], [], 0.0
    for event in foreground:
        if event.name == _WAIT:
            events.append((_WAIT, "wait", event.ts, event.dur))
            waited += event.dur
            continue
        name = names[event.name]
        op = name if uses[name] == 1 else event.name.removesuffix(" (cycles)")
        events.append((op, "compute", event.ts, event.dur))
        ops.append((op, name, waited, overlaps.get(event.ts) if event.dur else None, event.args.resources or None))
        waited = 0
    if not ops:
        raise ProfileError(f"{source.path.name} has no ops. Run with the HTP's linting profiling level again.")
    key: dict[str, Any] = {"model": source.stem, "workload": DEFAULT_WORKLOAD}
    table = pd.DataFrame(ops, columns=["op", "name", "wait_cycles", "overlap_cycles", "resources"])
    table = table.astype({"overlap_cycles": float, "resources": "str"}).drop_duplicates("op")
    timeline = pd.DataFrame(events, columns=["op", "kind", "start_cycles", "cycles"])
    return Profile(
        models=pd.DataFrame([{**key, "scope": "inference"}]),
        runs=pd.DataFrame([{**key, "run": 0}]),
        events=timeline.assign(**key, run=0, device="NPU", thread="Foreground"),
        ops=table.assign(
            **key, device="NPU", inserted=is_inserted(table["name"]), share_basis="work_cycles", cycles_basis="measured"
        ),
        notes=(_NOTE,),
    )
