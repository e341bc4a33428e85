"""Runs and events in the Trace Event Format, which Perfetto and chrome://tracing open.

The format has one time axis, in microseconds. Events that are not on it, because they have no start or only cycles,
go in a process of their own whose name says how to read it.
"""

from collections.abc import Iterator

import msgspec
import numpy as np
import pandas as pd

from qprof_jupyter.analysis.keys import KEYS, Key, label
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.emulated import emulated_ops
from qprof_jupyter.core.errors import ProfileError

_TRACK = ["workload", "device", "thread"]


class _Details(msgspec.Struct, gc=False):
    run: int | None


class _Slice(msgspec.Struct, gc=False, tag_field="ph", tag="X"):
    name: str
    cat: str
    ts: float
    dur: float
    pid: int
    tid: int
    args: _Details


class _Name(msgspec.Struct, tag_field="ph", tag="M"):
    name: str  # process_name or thread_name
    pid: int
    tid: int
    args: dict[str, str]


def render_chrome_trace(results: Results) -> bytes:
    spans = pd.concat([_run_spans(results.runs), _event_spans(results)], ignore_index=True).dropna(subset="length")
    if spans.empty:
        raise ProfileError("This report has no timed runs or events to put on a timeline. Export it with to_csv().")
    spans = spans.assign(placed=spans["start"].notna())
    records: list[_Slice | _Name] = []
    processes = spans.groupby(["model", "in_cycles", "placed", "emulated"], sort=False)
    for pid, ((model, in_cycles, placed, emulated), process) in enumerate(processes, start=1):
        name = _process_name(str(model), bool(in_cycles), bool(placed), bool(emulated))
        records.append(_Name("process_name", pid, 0, {"name": name}))
        records.extend(_threads(process, pid, first_tid=len(records), models=results.profile.models))
    return msgspec.json.encode({"traceEvents": records, "displayTimeUnit": "ms"})


def _run_spans(runs: pd.DataFrame) -> pd.DataFrame:
    stage = runs["warmup"].map({True: "warm-up ", False: "inference "}).astype("str")
    spans = runs[[*KEYS, "run"]].assign(name=stage + runs["run"].astype("str"), category="inference")
    return spans.assign(
        device="",
        thread="inferences",
        start=runs["start_us"],
        length=runs["latency_us"],
        in_cycles=False,
        emulated=False,
    )


def _event_spans(results: Results) -> pd.DataFrame:
    events, ops = results.events, results.profile.ops
    time = events["span_us"].fillna(events["duration_us"])
    labels = events[[*KEYS, "op", "op_type", "device", "thread"]].astype("str").fillna("")
    emulated = ops.loc[emulated_ops(ops), [*KEYS, "op"]]
    return labels.rename(columns={"op": "name", "op_type": "category"}).assign(
        run=events["run"],
        start=events["start_us"].where(time.notna(), events["start_cycles"]),
        length=time.fillna(events["cycles"]),
        in_cycles=time.isna(),
        emulated=labels.merge(emulated, how="left", indicator=True)["_merge"] == "both" if len(emulated) else False,
    )


def _process_name(model: str, in_cycles: bool, placed: bool, emulated: bool) -> str:
    caveats = {
        "emulated": emulated,
        "in cycles: 1 µs here is 1 cycle": in_cycles,
        "no start times: laid end to end": not placed,
    }
    applying = [caveat for caveat, applies in caveats.items() if applies]
    return f"{model} ({'; '.join(applying)})" if applying else model


def _threads(process: pd.DataFrame, pid: int, first_tid: int, models: pd.DataFrame) -> Iterator[_Slice | _Name]:
    tid = first_tid
    for (workload, device, thread), track in process.groupby(_TRACK, sort=False):
        owner = label(Key(track["model"].iloc[0], str(workload)), models)
        name = f"{owner}: {f'{device} {thread}'.strip() or 'ops'}"
        track = track.assign(start=track["start"].fillna(track["length"].cumsum().shift(fill_value=0)))
        track = track.sort_values(["start", "length"], ascending=[True, False], kind="stable")
        for _, lane in track.groupby(np.array(_lanes(track["start"].tolist(), track["length"].tolist()))):
            tid += 1
            yield _Name("thread_name", pid, tid, {"name": name})
            yield from _slices(lane, pid, tid)


def _lanes(starts: list[float], lengths: list[float]) -> list[int]:
    """Give each span the first lane where it nests or follows. Perfetto drops a slice that half overlaps another."""
    open_ends: list[list[float]] = []
    lanes = []
    for start, length in zip(starts, lengths, strict=True):
        for lane, ends in enumerate(open_ends):  # noqa: B007
            while ends and ends[-1] <= start:
                ends.pop()
            if not ends or start + length <= ends[-1]:
                break
        else:
            lane = len(open_ends)
            open_ends.append([])
        open_ends[lane].append(start + length)
        lanes.append(lane)
    return lanes


def _slices(lane: pd.DataFrame, pid: int, tid: int) -> list[_Slice]:
    columns = [lane[column].tolist() for column in ("name", "category", "start", "length")]
    runs = [None if run is pd.NA else run for run in lane["run"].tolist()]
    return [
        _Slice(name, category, start, length, pid, tid, _Details(run))
        for name, category, start, length, run in zip(*columns, runs, strict=True)
    ]
