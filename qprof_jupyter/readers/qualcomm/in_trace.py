"""The events that the QNN plugin adds to ONNX Runtime's trace: compile stages, phases and each op's cycles."""

import re
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec
import pandas as pd

from qprof_jupyter.core.emulated import as_emulated
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.readers.onnxruntime.json_array import EventArray
from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.source import Source

PROVIDER = "QNNExecutionProvider"
PARTITION = "QNN partition"
COMPILING = "initialize"  # the runtime's phase that holds the provider's compile stages


class _Arguments(msgspec.Struct, gc=False, frozen=True):
    qnn_graph_name: str | None = None
    qnn_operation: str = ""
    level: str = ""
    unit: str = ""
    value: str | float | None = None


class _Event(msgspec.Struct, gc=False):
    name: str
    ts: float
    dur: float
    args: _Arguments = _Arguments()


def partition_label(graph_name: str) -> str:
    """A graph is named by the provider, a hash and a number."""
    number = re.search(r"_(\d+)$", graph_name)
    return f"{PARTITION} {number[1]}" if number and graph_name.startswith(PROVIDER) else graph_name


def with_qnn_events(trace: Profile, source: Source) -> Profile:
    batches = EventArray(source, msgspec.json.Decoder(list[_Event], strict=False))
    rows = [event for batch in batches for event in batch if event.args.qnn_graph_name]
    trace = _relabel(trace, {str(row.args.qnn_graph_name) for row in rows})
    runs = trace.runs.sort_values("start_us")
    model, taken = trace.models["model"].iloc[0], set(trace.ops["op"])
    labels: dict[tuple[str, int], str] = {}
    events, phases, totals, emulated = [], [], [], False
    for (graph, operation, start), group in groupby(
        rows, lambda row: (row.args.qnn_graph_name, row.args.qnn_operation, row.ts)
    ):
        call = list(group)
        # The plugin keeps its own clock, so a call may seem to start before its run. Its middle is safely inside.
        middle = start + max(row.dur for row in call) / 2
        partition, roots = partition_label(str(graph)), tree.nest(map(_tree_row, call))
        emulated |= tree.is_emulated(roots)
        if operation != "execute":
            phases += [(None, None, *phase) for phase in tree.phases(roots, COMPILING)]
        elif (position := runs["start_us"].searchsorted(middle, "right")) > 0:
            run = runs["workload"].iat[position - 1], runs["run"].iat[position - 1]
            phases += [(*run, *phase) for phase in tree.phases(roots)]
            totals += [(*run, total.value) for total in filter(None, [tree.total_cycles(roots)])]
            for op in tree.op_cycles(roots):
                if (partition, op.op_id) not in labels:
                    labels[partition, op.op_id] = _unique_label(op, partition, taken)
                events.append((*run, labels[partition, op.op_id], op.name, partition, op.is_port, op.cycles))
    phase_table = pd.DataFrame(phases, columns=["workload", "run", *tree.Phase._fields]).assign(model=model)
    profile = merge([_with_totals(trace, totals), _inner_ops(events, model), Profile(phases=phase_table)])
    return as_emulated(profile) if emulated else profile


def _tree_row(row: _Event) -> tuple[int, tree.Event]:
    unit = row.args.unit.lower()
    value = row.dur if unit == tree.MICROSECONDS else pd.to_numeric(row.args.value or "0", errors="coerce")
    return row.args.level.count("SUB"), tree.Event(row.name, None if pd.isna(value) else float(value), unit)


def _unique_label(op: tree.OpCycles, partition: str, taken: set[str]) -> str:
    label = f"{partition}/{op.name}" if op.is_port or op.name in taken else op.name
    label = f"{label} ({op.op_id})" if label in taken else label
    taken.add(label)
    return label


def _relabel(trace: Profile, graphs: set[str]) -> Profile:
    """The hash in a partition's name and type says nothing, and would keep like partitions from adding up."""
    ops, events = trace.ops, trace.events
    is_partition = ops["name"].isin(graphs)
    labels = dict(zip(ops.loc[is_partition, "op"], ops.loc[is_partition, "name"].map(partition_label), strict=True))
    ops = ops.assign(op=ops["op"].replace(labels), op_type=ops["op_type"].mask(is_partition, PARTITION))
    ops = ops.assign(
        partition=ops["partition"].mask(is_partition, ops["op"]), cycles_basis=ops["cycles_basis"].mask(is_partition)
    )
    types = events["op_type"].astype("str").mask(events["op"].isin(labels), PARTITION)
    return replace(trace, ops=ops, events=events.assign(op=events["op"].cat.rename_categories(labels), op_type=types))


def _with_totals(trace: Profile, totals: list[tuple[Any, ...]]) -> Profile:
    if not totals:
        return trace
    table = pd.DataFrame(totals, columns=["workload", "run", "accelerator_cycles"]).groupby(["workload", "run"]).sum()
    return replace(trace, runs=trace.runs.join(table, on=["workload", "run"]))


def _inner_ops(events: list[tuple[Any, ...]], model: str) -> Profile:
    table = pd.DataFrame(events, columns=["workload", "run", "op", "name", "parent", "inserted", "cycles"])
    table = table.assign(model=model, device="NPU", op_type=table["name"].where(table["inserted"].astype(bool)))
    ops = table.drop_duplicates(["workload", "op"]).drop(columns=["run", "cycles"])
    return Profile(
        events=table.drop(columns=["name", "parent", "inserted"]).assign(kind="compute", thread=table["parent"]),
        ops=ops.assign(partition=ops["parent"], provider=PROVIDER, share_basis="work_cycles", cycles_basis="measured"),
    )
