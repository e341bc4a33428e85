"""The ops and events of one graph in a QNN log. Each identifier is parsed once, however many runs repeat it."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import Call

_DELEGATE_OP = re.compile(r"node_id_\d+_op_type_(\w+?)_op_count_\d+")
_LINTING_COLUMNS = {tree.WAIT: "wait_cycles", tree.OVERLAP: "overlap_cycles", tree.OVERLAP_WAIT: "overlap_wait_cycles"}


class _Op(NamedTuple):
    name: str
    op_id: int | None
    op_type: str | None
    inserted: bool | None
    device: str
    partition: str | None
    share_basis: str
    onnx_source_ops: str | None
    resources: str | None
    overlaps_with: str | None


def op_tables(inferences: list[list[Call]], averaged: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`ops` and `events`. Averages go straight into `ops`, since they are no executions."""
    described, rows = _collect(inferences)
    if not described:
        return pd.DataFrame(), pd.DataFrame()
    ops = _op_table(described)
    codes = rows["code"].to_numpy()
    basis = ops["share_basis"]
    figures = {"duration_us": rows["value"].where((basis == "time").to_numpy()[codes])}
    figures["cycles"] = rows["value"].where((basis != "time").to_numpy()[codes])
    if (basis == "path_cycles").any():
        figures["path_cycles"] = rows["value"].where((basis == "path_cycles").to_numpy()[codes])
    ops = ops.join(rows.filter(list(_LINTING_COLUMNS.values())).groupby(codes).median())
    if averaged:
        totals = pd.DataFrame(figures).rename(columns={"duration_us": "time_us"}).groupby(codes).sum(min_count=1)
        return ops.join(totals), pd.DataFrame()
    labels = {
        name: ops[name].astype("str").astype("category").array.take(codes) for name in ("op", "op_type", "device")
    }
    events = pd.DataFrame({"run": rows["run"], **labels, "kind": pd.Series("compute", rows.index, "category")})
    if "wait_cycles" not in rows:
        return ops, events.assign(**figures)
    waits = events.assign(kind="wait", cycles=rows["wait_cycles"])[rows["wait_cycles"] > 0]
    return ops, pd.concat([events.assign(**figures), waits], ignore_index=True)


def _collect(inferences: list[list[Call]]) -> tuple[list[_Op], pd.DataFrame]:
    described: list[_Op] = []
    known: dict[str | None, dict[str, int]] = {}
    codes: list[int] = []
    runs: list[int] = []
    values: list[float | None] = []
    linted: dict[int, dict[str, float | None]] = {}
    for run, blocks in enumerate(inferences):
        for call in blocks:
            own = known.setdefault(call.partition, {})
            total = tree.total_cycles(call.roots)
            device = call.device or _device(call)
            for event in tree.op_events(call.roots):
                if event.value is None:
                    continue
                if event.identifier not in own:
                    own[event.identifier] = len(described)
                    described.append(_describe(event, call.partition, device, total))
                if event.children:
                    linted[len(codes)] = _linting_figures(event)
                codes.append(own[event.identifier])
                values.append(event.value)
        runs += [run] * (len(codes) - len(runs))
    rows = pd.DataFrame({"run": np.array(runs, int), "code": np.array(codes, int), "value": np.array(values, float)})
    return described, rows.join(pd.DataFrame(list(linted.values()), list(linted), dtype=float)) if linted else rows


def _device(call: Call) -> str:
    if tree.total_cycles(call.roots):
        return "NPU"
    return "CPU" if any(event.identifier == "GRAPH_EXECUTE" for event in call.roots) else "QNN"


def _linting_figures(op: tree.Event) -> dict[str, float | None]:
    return {_LINTING_COLUMNS[row.identifier]: row.value for row in op.children if row.identifier in _LINTING_COLUMNS}


def _describe(event: tree.Event, partition: str | None, device: str, total: tree.Event | None) -> _Op:
    parsed = tree.parse_op(event)
    name = parsed.name if parsed else event.identifier.removesuffix(" (us)")
    is_port = bool(parsed and parsed.is_port)
    delegated = _DELEGATE_OP.fullmatch(name)
    basis = "path_cycles" if total and total.identifier == tree.LINTING_TOTAL else "work_cycles"
    overlapping = dict.fromkeys(other.identifier for row in event.children for other in row.children)
    return _Op(
        name=name,
        op_id=parsed.op_id if parsed else None,
        op_type=name if is_port else delegated[1] if delegated else None,
        inserted=is_port or None,
        device=device,
        partition=partition,
        share_basis="time" if event.unit == tree.MICROSECONDS else basis,
        onnx_source_ops=event.text or None,
        resources=next((row.text for row in event.children if row.identifier == tree.RESOURCES), None) or None,
        overlaps_with="; ".join(overlapping) or None,
    )


def _op_table(described: list[_Op]) -> pd.DataFrame:
    ops = pd.DataFrame(described).dropna(axis="columns", how="all")
    timed = ops["share_basis"] == "time"
    ops = ops.astype({"op_id": "Int64"} if "op_id" in ops else {})
    return ops.assign(
        op=_labels(described),
        op_type=ops.get("op_type"),
        time_basis=timed.map({True: "measured"}),
        cycles_basis=timed.map({False: "measured"}),
    )


def _labels(described: list[_Op]) -> list[str]:
    """The name, qualified by partition and then by number only where it repeats."""
    names = Counter(op.name for op in described)
    labels = [f"{op.partition}/{op.name}" if op.partition and names[op.name] > 1 else op.name for op in described]
    repeats = Counter(labels)
    taken = set(labels)
    for index, op in enumerate(described):
        if repeats[labels[index]] > 1:
            label = f"{labels[index]} ({index if op.op_id is None else op.op_id})"
            labels[index] = f"{label} #{index}" if label in taken else label
            taken.add(labels[index])
    return labels
