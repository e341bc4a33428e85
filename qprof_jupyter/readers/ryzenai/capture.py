"""One profile from the files of a Ryzen AI capture."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.ryzenai import vaiml
from qprof_jupyter.readers.ryzenai.companions import Companions, gather
from qprof_jupyter.readers.ryzenai.in_trace import PROVIDER, within_trace
from qprof_jupyter.readers.ryzenai.kinds import Kind
from qprof_jupyter.readers.ryzenai.layers import Layer, layers_of, trace_layers
from qprof_jupyter.readers.ryzenai.nodes import (
    CPU,
    NPU,
    QDQ,
    Node,
    fallback_table,
    model_inputs,
    module_of,
    node_table,
    number_subgraphs,
    partition_name,
    varying_tensors,
)
from qprof_jupyter.readers.ryzenai.placement import Placement, tensor_table
from qprof_jupyter.readers.ryzenai.timers import GROUP_SHIFT, Timers
from qprof_jupyter.readers.source import Source

VENDOR = "AMD Ryzen AI"
_BY_NAME = (Kind.PARTITION_TRACE, Kind.OPERATIONS, Kind.REASONS)
_OFFLOADS = (Kind.CONTEXT, Kind.DPU_REPORT)


def read_capture(source: Source) -> Profile:
    found = gather(source)
    content = found.content
    context, timers = content.get(Kind.CONTEXT), content.get(Kind.TIMERS)
    placement = content.get(Kind.REPORT) or (context.placement if context else None)
    layers, nodes = _layers(content), _nodes(content, placement)
    tables = {"models": pd.DataFrame({"scope": ["static"]})}
    if placement:
        varying = varying_tensors(nodes, model_inputs(nodes))
        trace_layers(layers, nodes, varying)
        number_subgraphs(nodes, varying)
        tables["tensors"] = tensor_table(placement, varying)
    if nodes:
        tables |= {"nodes": node_table(nodes), "fallbacks": fallback_table(nodes)}
    elif layers and not timers:
        tables["nodes"] = node_table(content.get(Kind.FUSED) or [Node(x.name, x.op_type, NPU) for x in layers])
    if timers:
        tables |= _timed_tables(timers, layers)
    if fused := content.get(Kind.FUSED):
        steps = [(step.node, step.op_type, step.inputs, step.outputs) for step in fused]
        tables["graph"] = pd.DataFrame(steps, columns=["op", "op_type", "inputs", "outputs"])
    if placement or timers:
        tables["models"]["providers"] = PROVIDER
    name = (context.model if context else None) or source.stem or VENDOR
    named: dict[str, Any] = {key: table.assign(model=name) for key, table in tables.items()}
    for key in named.keys() - {"nodes", "fallbacks", "graph"}:
        named[key]["workload"] = DEFAULT_WORKLOAD
    notes = (*_timing_notes(content, layers), *_placement_notes(found, placement, nodes), *found.notes)
    profile = Profile(**named, metadata=_metadata(found), notes=notes)
    return within_trace(profile, content[Kind.TRACE]) if Kind.TRACE in content else profile


def _layers(content: dict[Kind, Any]) -> list[Layer]:
    layers: list[Layer] = content.get(Kind.LAYERS) or layers_of(content.get(Kind.FUSED, []))
    if timers := content.get(Kind.TIMERS):
        timed = timers.layers
        layers = layers or [Layer(f"layer {number}", id=number) for number in timed]
        of_group = {number >> GROUP_SHIFT: subgraph for number, subgraph in timed.items()}
        for layer in layers:
            layer.subgraph = timed.get(layer.id, of_group.get((layer.id or 0) >> GROUP_SHIFT))
    return layers


def _nodes(content: dict[Kind, Any], placement: Placement | None) -> list[Node]:
    """From the file that says most about them, with what the others add."""
    offloads = [content[kind].nodes for kind in _OFFLOADS if kind in content]
    by_name = [content[kind] for kind in _BY_NAME if kind in content]
    if Kind.FINAL in content and Kind.PARTITION_TRACE in content:
        vaiml.send_back(content[Kind.PARTITION_TRACE], content[Kind.FINAL])
    nodes: list[Node] = placement.nodes if placement else next(iter(by_name + offloads), [])
    subgraphs = {node.node: node.subgraph for offload in offloads for node in offload}
    for node in nodes:
        node.subgraph = subgraphs.get(node.node, node.subgraph)
    for others in by_name:
        vaiml.annotate(nodes, others)
    return nodes


def _timed_tables(timers: Timers, layers: Sequence[Layer]) -> dict[str, pd.DataFrame]:
    by_id, timed, origin = {layer.id: layer for layer in layers}, timers.layers, min(c.start for c in timers.calls)
    events = pd.DataFrame(
        [
            (call.run, by_id[span.layer].name, by_id[span.layer].op_type, span.start - origin, span.cycles)
            for call in timers.calls
            for span in call.spans
        ],
        columns=["run", "op", "op_type", "start_cycles", "cycles"],
    )
    calls = pd.DataFrame(
        [(call.run, call.start - origin, call.cycles) for call in timers.calls],
        columns=["run", "start_cycles", "cycles"],
        dtype=float,
    )
    runs = calls.groupby("run", as_index=False).agg({"start_cycles": "min", "cycles": "sum"})
    model = {
        "scope": "inference" if timers.inferences else "capture",
        "calls": None if timers.wrapped else timers.inferences or None,
        "clock_mhz": timers.clock_mhz,
        "latency_basis": "derived",
    }
    return {
        "models": pd.DataFrame([model]),
        "runs": runs.assign(latency_us=runs["cycles"] / (timers.clock_mhz or float("nan"))),
        "events": events.assign(kind="compute", device=NPU, thread=NPU),
        "ops": pd.DataFrame([_op(layer, layer.id in timed) for layer in layers]).assign(device=NPU, provider=PROVIDER),
    }


def _op(layer: Layer, is_timed: bool) -> dict[str, object]:
    return {
        "op": layer.name,
        "name": layer.name,
        "op_type": layer.op_type,
        "partition": partition_name(layer.subgraph),
        "module": None if layer.inserted else module_of(layer.sources[0] if layer.sources else layer.tensor),
        "sources": layer.sources,
        "inserted": layer.inserted,
        "share_basis": "time",
        "time_basis": "derived" if is_timed else None,
        "cycles_basis": "measured" if is_timed else None,
    }


def _metadata(found: Companions) -> dict[str, Any]:
    content = found.content
    metadata = {
        "vendor": VENDOR,
        "files": sorted(found.names.values()),
        "placement_report": found.names.get(Kind.REPORT),
    }
    if timers := content.get(Kind.TIMERS):
        metadata |= {"date": timers.date, "npu_calls": len(timers.calls)}  # type: ignore[dict-item]
    if summary := content.get(Kind.SUMMARY):
        metadata |= {"xrt_version": summary.xrt_version, "application_run_time_ms": summary.run_time_ms}
    if context := content.get(Kind.CONTEXT):
        metadata["versions"] = context.versions
    if passes := content.get(Kind.FINAL) or content.get(Kind.PRELIMINARY):
        metadata["vaiml"] = passes.figures
    return {key: value for key, value in metadata.items() if value}


def _timing_notes(content: dict[Kind, Any], layers: Sequence[Layer]) -> Iterator[str]:
    timers = content.get(Kind.TIMERS)
    if timers is None:
        yield "There are no layer times. They are in record_timer_ts.json, which ai_analyzer_profiling writes."
        return
    yield (
        "NPU times are cycles divided by an assumed clock: the file's is a constant, not a measurement. "
        "Set yours with report.with_clock(mhz=...). Shares do not depend on it."
    )
    if not timers.inferences:
        yield "The NPU calls follow no fixed order, so they cannot be grouped into inferences. Figures are totals."
    elif Kind.TRACE not in content:
        yield "The latency is NPU time only, slowed by the timers. For the CPU's part, also turn on enable_profiling."
    if timers.wrapped:
        yield "The timers' ring buffer filled up, so the earliest inferences, warm-up included, are lost."
    if Kind.LAYERS not in content:
        yield "The layers have no names or types. Put the same run's dpu_timestamp_info.json beside the timers."
    if untimed := len(layers) - len(timers.layers):
        yield f"The timers do not record {untimed} of the {len(layers)} layers, so those have no time."


def _placement_notes(found: Companions, placement: Placement | None, nodes: Sequence[Node]) -> Iterator[str]:
    content = found.content
    if placement:
        real = [node for node in nodes if node.op_type not in QDQ]
        on_npu = sum(node.device == NPU for node in real)
        yield (
            f"Leaving out QuantizeLinear and DequantizeLinear, which inflate counts, {on_npu} "
            f"of {len(real)} nodes are on the NPU. Those two are normal on the CPU at the model's inputs and outputs."
        )
        if placement.unknown_devices:
            yield f"Some nodes have no device, because these labels are unknown: {placement.unknown_devices}."
        inferred = len({node.subgraph for node in nodes} - {None})
        if max(inferred, placement.subgraphs or 0) > 1 and content.keys().isdisjoint(
            (*_OFFLOADS, Kind.PARTITION_TRACE)
        ):
            yield f"Partitions are inferred from the data flow. The report counts {placement.subgraphs or 'none'}."
    elif not content.keys().isdisjoint(_OFFLOADS):
        yield "Only offloaded nodes are listed, not those on the CPU." if nodes else "Nothing was offloaded to the NPU."
    elif Kind.PARTITION_TRACE in content and Kind.FINAL not in content:
        yield "Nodes shown on the NPU are supported. Only final-vaiml-pass-summary.txt says if they were offloaded."
    if total := sum(node.operations or 0 for node in nodes):
        on_cpu = sum(node.operations or 0 for node in nodes if node.device == CPU)
        share = f", {100 * on_cpu / total:.1f} % of them on the CPU" if all(node.device for node in nodes) else ""
        yield f"The compiler counts {total:,} operations{share}. See nodes.operations; a multiply-add is about two."
    if passes := content.get(Kind.FINAL) or content.get(Kind.PRELIMINARY):
        yield f"The compiler's summary: {'; '.join(f'{label} {value}' for label, value in passes.figures.items())}."
    if (summary := content.get(Kind.SUMMARY)) and summary.run_time_ms is not None:
        yield f"The whole program ran for {summary.run_time_ms:g} ms."
