"""Rules on what an accelerator did not take. They need no timing, so they hold for emulated and static reports."""

import math
from collections.abc import Iterator

import pandas as pd

from qprof_jupyter.analysis.findings.finding import LEAST_SHARE, Finding, listed
from qprof_jupyter.analysis.findings.workload import Workload, described
from qprof_jupyter.core.units import counted, percent

_ON_AI_CPU = (
    "Use a data type that has an AI Core kernel, often int32 for int64 and float32 for float64, or replace the op."
)
_NO_REASONS = (
    "Check them against the provider's list of supported ops and types. "
    "With SessionOptions.log_severity_level = 0, the runtime logs where it places each node."
)


def cpu_fallbacks(workload: Workload) -> Iterator[Finding]:
    fallbacks = _fallbacks(workload)
    if fallbacks.empty:
        yield from _beside_an_accelerator(workload)
        return
    ops = _ops_of(workload, set(fallbacks["node"]))
    on_ai_cpu = "core" in ops and ops["core"].eq("AI_CPU").any()
    place = "the NPU's AI CPU" if on_ai_cpu else "the CPU"
    types = fallbacks["op_type"].fillna("unknown").value_counts().index.tolist()
    what = f"{counted(len(fallbacks), 'node')} ({listed(types)}) fell back to {place}"
    advice = _ON_AI_CPU if on_ai_cpu else _first_advice(fallbacks)
    for level in workload.levels:
        if not level.nested and len(timed := level.named(set(ops["op"]))):
            yield level.finding(timed, f"{what}: {level.cost(timed)}.", advice)
            return
    share, basis, words = _size(workload, len(fallbacks), fallbacks["macs"].sum())
    yield Finding(f"{what}{words and ': '}{words}.", advice, share, basis, ops["op"].tolist())


def split_partitions(workload: Workload) -> Iterator[Finding]:
    partitions = workload.of_model(workload.report.partitions)
    if not partitions["device"].eq("CPU").any():
        return
    for device, own in partitions[partitions["device"] != "CPU"].groupby("device"):
        if len(own) < 2:
            continue
        rest = own.sort_values(["macs", "nodes"], ascending=False).iloc[1:]
        share, basis, words = _size(workload, rest["nodes"].sum(), rest["macs"].sum())
        message = f"The {device} runs {len(own)} partitions, with {words} outside the largest."
        fallbacks = _fallbacks(workload)
        between = fallbacks[fallbacks["splits"] > 0]
        advice = "Each costs a call and copies. Replace the CPU nodes between them; report.boundaries has the tensors."
        if len(between):
            worst = between.iloc[0]
            advice = f"Each costs a call and copies. Start with {worst['node']}, between them. {worst['advice']}"
        yield Finding(message, advice, share, basis, _ops_of(workload, set(between["node"]))["op"].tolist())


def _fallbacks(workload: Workload) -> pd.DataFrame:
    """Less the conversions of the model's inputs and outputs, which belong on the CPU."""
    fallbacks = workload.of_model(workload.report.fallbacks)
    return fallbacks[~fallbacks["at_edge"].fillna(False).astype(bool)] if "at_edge" in fallbacks else fallbacks


def _first_advice(fallbacks: pd.DataFrame) -> str:
    """Nodes that were sent back follow once the refused ones are fixed."""
    refused = fallbacks[fallbacks["stage"] != "sent back"]
    causes = refused if len(refused) else fallbacks
    return f"{causes['advice'].value_counts().idxmax()} report.fallbacks has each node's reason."


def _beside_an_accelerator(workload: Workload) -> Iterator[Finding]:
    """A recorded trace lists no fallbacks, but shows which ops the CPU ran."""
    ops = workload.ops[~workload.ops["nested"]]
    if len(workload.of_model(workload.report.fallbacks)) or not ops["device"].isin(["NPU", "GPU"]).any():
        return
    on_cpu = ops[(ops["device"] == "CPU") & ~ops["inserted"].fillna(False)].fillna({"op_type": "unknown"})
    if on_cpu.empty:
        return
    what = f"{described(on_cpu)} ran on the CPU beside the accelerator"
    for level in workload.levels:
        if not level.nested and len(timed := level.named(set(on_cpu["op"]))):
            if timed["share"].sum() >= LEAST_SHARE:
                yield level.finding(timed, f"{what}: {level.cost(timed)}.", _NO_REASONS)
            return
    if (share := len(on_cpu) / len(ops)) >= LEAST_SHARE:
        yield Finding(f"{what}: {percent(share)} of the ops.", _NO_REASONS, share, "nodes", on_cpu["op"].tolist())


def _ops_of(workload: Workload, nodes: set[str]) -> pd.DataFrame:
    ops = workload.ops
    computes_one = ops["sources"].map(lambda sources: not nodes.isdisjoint(sources)).astype(bool)
    return ops[computes_one | ops["op"].isin(nodes)]


def _size(workload: Workload, nodes: int, macs: int) -> tuple[float, str, str]:
    """The share, its basis and its wording: by MACs where these nodes have a real part of them, else by count."""
    partitions = workload.of_model(workload.report.partitions)
    all_nodes, all_macs = partitions["nodes"].sum(), partitions["macs"].sum()
    if all_macs and macs / all_macs >= LEAST_SHARE:
        return macs / all_macs, "macs", f"{percent(macs / all_macs)} of the MACs"
    if nodes <= all_nodes:
        return nodes / all_nodes, "nodes", f"{percent(nodes / all_nodes)} of the nodes"
    return math.nan, "nodes", ""
