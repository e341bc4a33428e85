"""Decide which events are executions of the same op, and give each op a unique label.

A subgraph may repeat an outer node's name, type and index, so an op is a subject together with the op that holds it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from qprof_jupyter.core.devices import device_of
from qprof_jupyter.core.labels import NestedLabels
from qprof_jupyter.readers.onnxruntime.decoding import Subject, Trace
from qprof_jupyter.readers.onnxruntime.timeline import NONE, Rows, follow

# The parent of a kernel that names no node. With no parent at all, it would be added to the nodes' time.
UNKNOWN_LAUNCHER = "(unknown launcher)"


class Op(NamedTuple):
    op: str
    name: str
    op_type: str | None
    device: str | None
    provider: str | None
    partition: str | None
    parent: str | None
    inside: str | None
    node_index: int | None


def identify_ops(trace: Trace, events: pd.DataFrame) -> tuple[Rows, list[Op]]:
    """The ops, and each event's position among them."""
    codes, keys = _number_ops(events, len(trace.subjects))
    codes = _adopt_strays(codes, events, len(keys), len(trace.subjects))
    used = np.bincount(codes, minlength=len(keys)) > 0
    subjects = {code: trace.subjects[keys[code][1]] for code in np.flatnonzero(used).tolist()}
    labels = NestedLabels([(_plain_label(subject), keys[code][0]) for code, subject in subjects.items()])
    ops: dict[int, Op] = {}
    for code, subject in subjects.items():
        holder = ops.get(keys[code][0])
        label = labels.claim(_plain_label(subject), holder.op if holder else None)
        ops[code] = _kernel(label, subject, holder) if subject.is_kernel else _node(label, subject, holder)
    return (np.cumsum(used) - 1)[codes], list(ops.values())


def _number_ops(events: pd.DataFrame, subject_count: int) -> tuple[Rows, list[tuple[int, int]]]:
    """Number each pair of holding op and subject, outer ops first."""
    depth, holder, subject = (events[column].to_numpy() for column in ("depth", "holder", "subject"))
    codes = np.full(len(events), NONE)
    keys: list[tuple[int, int]] = []
    for level in range(depth.max(initial=0) + 1):
        rows = np.flatnonzero(depth == level)
        numbers, pairs = pd.factorize(follow(holder[rows], codes) * subject_count + subject[rows])
        codes[rows] = numbers + len(keys)
        keys += [divmod(pair, subject_count) for pair in pairs.tolist()]
    return codes, keys


def _adopt_strays(codes: Rows, events: pd.DataFrame, op_count: int, subject_count: int) -> Rows:
    """When the event cap falls inside a Loop, the Loop's event is lost and its body looks like new top-level ops."""
    whole, subject = events["run"].to_numpy() != NONE, events["subject"].to_numpy()
    if whole.all():
        return codes
    known = np.bincount(codes[whole], minlength=op_count) > 0
    op_of_subject = np.full(subject_count, NONE)
    op_of_subject[subject[whole]] = codes[whole]
    return np.where(known[codes] | (op_of_subject[subject] == NONE), codes, op_of_subject[subject])


def _plain_label(subject: Subject) -> str:
    return subject.op or subject.op_name or "unnamed"


def _node(label: str, subject: Subject, holder: Op | None) -> Op:
    return Op(
        op=label,
        name=subject.op,
        op_type=subject.op_name,
        device=device_of(subject.provider) if subject.provider else None,
        provider=subject.provider,
        partition=label if _is_partition(subject) else None,
        parent=None,
        inside=holder.op if holder else None,
        node_index=subject.graph_index if subject.node_index is None else subject.node_index,
    )


def _kernel(label: str, subject: Subject, launcher: Op | None) -> Op:
    device = launcher.device if launcher else None
    return Op(
        op=label,
        name=subject.op,
        op_type=subject.op_name or "Kernel",
        device=device if subject.stream is None else "GPU",
        provider=launcher.provider if launcher else None,
        partition=launcher.partition if launcher else None,
        parent=launcher.op if launcher else UNKNOWN_LAUNCHER,
        inside=None,
        node_index=None,
    )


def _is_partition(subject: Subject) -> bool:
    """A compiled node is named `<provider>_<op_name>_<number>`, and its op_name ends in a number too."""
    stem, _, number = subject.op.rpartition("_")
    return stem == f"{subject.provider}_{subject.op_name}" and stem[-1].isdigit() and number.isdigit()
