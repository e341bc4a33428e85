"""Put the NPU's layers under their partitions in ONNX Runtime's trace of the same program."""

from dataclasses import replace

import pandas as pd

from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.readers.ryzenai.nodes import CPU, partition_name
from qprof_jupyter.readers.ryzenai.placement import Placement
from qprof_jupyter.readers.ryzenai.timers import Timers
from qprof_jupyter.readers.source import Source

PROVIDER = "VitisAIExecutionProvider"
_SEARCHED_BYTES = 16 * 2**20  # the first inference comes well before this


def may_use_npu(source: Source) -> bool:
    with source.open() as stream:
        return PROVIDER.encode() in stream.read(_SEARCHED_BYTES)


def has_these_calls(timers: Timers, trace: Profile) -> bool:
    runs = len(trace.runs)
    same_runs = 0 < timers.inferences <= runs if timers.wrapped else 0 < timers.inferences == runs
    return same_runs and len(trace.models) == 1 and len(_partitions(trace)) == timers.subgraphs


def has_this_placement(placement: Placement, trace: Profile) -> bool:
    on_cpu = {node.op_type for node in placement.nodes if node.device == CPU}
    traced = set(trace.ops.loc[trace.ops["device"] == CPU, "op_type"])
    same_cpu = not traced or not on_cpu.isdisjoint(traced)
    return same_cpu and len(trace.models) == 1 and len(_partitions(trace)) == placement.subgraphs


def within_trace(npu: Profile, trace: Profile) -> Profile:
    """Latency and the top level are the trace's. The timers keep the last inferences, so the two align at the end."""
    keys = npu.models[["model", "workload"]].iloc[0]
    trace = _relabel(trace, keys["model"])
    lost = len(trace.runs) - len(npu.runs) if len(npu.runs) else 0
    # A run whose layers the ring has lost would count as one in which they took no time.
    outer = trace.events.assign(run=trace.events["run"].where(trace.events["run"] >= lost))
    cycles = pd.Series(npu.runs.get("cycles", pd.Series(dtype=float)).to_numpy(), index=npu.runs["run"] + lost)
    parents = npu.ops.set_index("op")["partition"]
    graph = npu.graph.assign(parent=npu.graph["op"].map(parents))
    holders = pd.DataFrame(
        {"model": keys["model"], "op": graph["parent"].dropna().unique(), "op_type": "NPU partition"}
    )
    inner = replace(
        npu,
        models=pd.DataFrame(),
        runs=pd.DataFrame(),
        ops=npu.ops[npu.ops["partition"].notna()].assign(parent=npu.ops["partition"]),
        events=npu.events.assign(run=npu.events["run"] + lost),
        graph=pd.concat([holders, graph]),
    )
    trace = replace(
        trace,
        models=trace.models.assign(clock_mhz=npu.models["clock_mhz"].iloc[0]),
        runs=trace.runs.assign(accelerator_cycles=trace.runs["run"].map(cycles)),
        events=outer,
    )
    return merge([trace, inner])


def _partitions(trace: Profile) -> list[str]:
    """In running order."""
    return list(trace.ops.loc[trace.ops["provider"] == PROVIDER, "op"].unique())


def _relabel(trace: Profile, model: str) -> Profile:
    """The clock is the NPU's, so it gives no cycles for time that the host measured."""
    labels = {op: str(partition_name(number)) for number, op in enumerate(_partitions(trace))}
    trace = replace(trace, **{name: table.assign(model=model) for name, table in trace.tables().items()})  # type: ignore[arg-type]
    ops, events = trace.ops, trace.events
    ops = ops.assign(op=ops["op"].replace(labels), partition=ops["op"].map(labels), cycles_basis=None)
    ops = ops.assign(op_type=ops["op_type"].mask(ops["partition"].notna(), "NPU partition"))
    types = events["op_type"].astype("str").mask(events["op"].isin(labels), "NPU partition")
    return replace(trace, ops=ops, events=events.assign(op=events["op"].cat.rename_categories(labels), op_type=types))
