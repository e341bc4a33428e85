"""Turn the calls of a QNN log into a profile: a model for each graph, a run for each inference."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from qprof_jupyter.core.emulated import as_emulated
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import EXECUTE, Call, Log
from qprof_jupyter.readers.qualcomm.log_ops import op_tables
from qprof_jupyter.readers.qualcomm.log_types import with_net_types
from qprof_jupyter.readers.source import Source

MAX_GRAPHS = 256
DISTORTED = 2  # host time over NPU time, past which a reader would be misled by the headline

_TIME_COLUMNS = {name: f"{name.replace(' ', '_')}_us" for name in tree.NESTING}
_COUNT_COLUMNS = {"Number of HVX threads used": "hvx_threads", "Num times yield occured": "yields"}
_TICK_COLUMNS = dict(zip(tree.TICKS, ("vtcm_acquire_us", "power_on_us"), strict=True))

_WORK = (
    "Op cycles are work summed over the NPU's threads, not elapsed time, and do not convert to microseconds. "
    "An op with 0 cycles was fused or is a view; its cost may sit on a neighbour."
)
_LINTING = (
    "Linting cycles are time on the NPU's main thread. Overlaps do not add up, and none of it compares with the "
    "cycles of a detailed profile."
)
_NO_OPS = "There are no per-op figures. Record again at profiling level detailed."
_AVERAGED = "The file holds averages, not single inferences. For those, convert the log to CSV."


def log_profile(log: Log, source: Source) -> Profile:
    calls, notes = _without_cut_off([call for call in log.calls if call.roots])
    if not calls:
        raise ProfileError(f"{source.path.name} holds no profiling events. It is cut off, or profiling was off.")
    graphs = _by_graph(calls)
    if len(graphs) > MAX_GRAPHS:
        raise ProfileError(f"{source.path.name} holds more than the limit of {MAX_GRAPHS} graphs. Split it.")
    profile = merge([_graph_profile(name or source.stem, own) for name, own in graphs.items()])
    profile = replace(profile, metadata=log.metadata, notes=(*notes, *log.notes, *profile.notes))
    return with_net_types(profile, source)


def _without_cut_off(calls: list[Call]) -> tuple[list[Call], list[str]]:
    """An HTP inference ends with the time of the whole call."""
    executes = [call for call in calls if call.phase == EXECUTE]
    if not executes:
        return calls, []
    last = executes[-1]
    times = tree.nested_times(last.roots)
    peers = [call for call in executes[:-1] if call.graph == last.graph]
    should_end = "rpc" in times or any("qnn" in tree.nested_times(call.roots) for call in peers[:1])
    if "qnn" in times or not should_end:
        return calls, []
    if not peers:
        return calls, ["The file is cut off within its only inference, so ops may be missing and shares too large."]
    return [call for call in calls if call is not last], ["The file is cut off. Its last inference is left out."]


def _by_graph(calls: list[Call]) -> dict[str | None, list[Call]]:
    """Set-up that belongs to no one graph is counted once, with the first."""
    executed = [call.graph for call in calls if call.phase == EXECUTE]
    known = dict.fromkeys(executed or [call.graph for call in calls if call.graph] or [None])
    graphs: dict[str | None, list[Call]] = defaultdict(list, {name: [] for name in known})
    for call in calls:
        is_shared = call.graph is None and None not in known
        graphs[next(iter(known)) if is_shared else call.graph].append(call)
    return graphs


def _inferences(executes: list[Call]) -> list[list[Call]]:
    inferences: list[list[Call]] = []
    for call in executes:
        if not inferences or call.partition == inferences[0][0].partition:
            inferences.append([])
        inferences[-1].append(call)
    return inferences


def _graph_profile(model: str, calls: list[Call]) -> Profile:
    executes = [call for call in calls if call.phase == EXECUTE]
    stated = {call.statistic: call for call in executes if call.statistic}
    inferences = _inferences([call for call in executes if not call.statistic])
    averaged = not inferences and "mean" in stated
    runs = pd.DataFrame([_run_row(run, blocks) for run, blocks in enumerate(inferences)])
    if averaged:
        inferences = [[stated["mean"]]]
    ops, events = op_tables(inferences, averaged)
    key = {"model": model, "workload": DEFAULT_WORKLOAD}
    profile = Profile(
        models=pd.DataFrame([{**key, "scope": "inference", **(_stated_latency(stated) if averaged else {})}]),
        runs=runs.assign(**key),
        events=events.assign(**{name: pd.Series(value, events.index, "category") for name, value in key.items()}),
        ops=ops.assign(**key),
        phases=_phase_table(calls, inferences).assign(model=model),
    )
    notes = [_AVERAGED] if averaged else []
    notes += _notes(profile) if inferences else [f"No inference of {model} is recorded, only its set-up."]
    profile = profile.with_notes(*notes)
    return as_emulated(profile) if any(tree.is_emulated(call.roots) for call in executes) else profile


def _latency(call: Call) -> float | None:
    times = tree.nested_times(call.roots)
    return times.get("netrun", times.get("qnn"))


def _run_row(run: int, blocks: list[Call]) -> dict[str, float | None]:
    figures: dict[str, list[float]] = defaultdict(list)
    for call in blocks:
        for column, value in _call_figures(call).items():
            figures[column].append(value)
    whole = {column: values for column, values in figures.items() if len(values) == len(blocks)}
    totals = {column: (max if column == "hvx_threads" else sum)(values) for column, values in whole.items()}
    return {"run": run, "warmup": blocks[0].warmup, **totals}


def _call_figures(call: Call) -> dict[str, float]:
    figures: dict[str, float | None] = {"latency_us": _latency(call)}
    figures |= {_TIME_COLUMNS[name]: value for name, value in tree.nested_times(call.roots).items()}
    for event in call.roots:
        if event.identifier in _COUNT_COLUMNS:
            figures[_COUNT_COLUMNS[event.identifier]] = event.value
        elif event.identifier in _TICK_COLUMNS and event.value is not None:
            figures[_TICK_COLUMNS[event.identifier]] = event.value / tree.TICKS_PER_US
    if total := tree.total_cycles(call.roots):
        figures["accelerator_cycles"] = total.value
    return {column: value for column, value in figures.items() if value is not None}


def _stated_latency(stated: dict[str, Call]) -> dict[str, float | str]:
    latencies = {name: latency for name, call in stated.items() if (latency := _latency(call)) is not None}
    if "mean" not in latencies:
        return {}
    spread = {f"latency_{name}_us": latency for name, latency in latencies.items()}
    return {"latency_us": latencies["mean"], "latency_source": "recorded", **spread}


def _phase_table(calls: list[Call], inferences: list[list[Call]]) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for call in calls:
        if call.phase != EXECUTE:
            rows += [(None, None, *phase) for phase in tree.phases(call.roots)]
    for run, blocks in enumerate(inferences):
        for call in blocks:
            childless = [tree.Event(event.identifier, event.value, event.unit) for event in call.roots]  # ops aside
            rows += [(DEFAULT_WORKLOAD, run, *phase) for phase in tree.phases(childless)]
    return pd.DataFrame(rows, columns=["workload", "run", *tree.Phase._fields])


def _notes(profile: Profile) -> list[str]:
    if profile.ops.empty:
        return [_NO_OPS]
    notes, runs = [], profile.runs
    if "accelerator_us" in runs and runs["latency_us"].median() > DISTORTED * runs["accelerator_us"].median():
        notes.append(
            "Most of the latency is spent outside the NPU (see the phases), and per-op profiling inflates that part. "
            "Take latency from a run at profiling level basic."
        )
    bases = set(profile.ops["share_basis"])
    return notes + [note for basis, note in (("work_cycles", _WORK), ("path_cycles", _LINTING)) if basis in bases]
