"""Sort the ops of two profiles into groups that do the same work, many to many, through the original models."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qprof_jupyter.analysis.modules import INSERTED, UNKNOWN, module_labels
from qprof_jupyter.core.components import components
from qprof_jupyter.core.families import family_of

LEAST_SHARED = 0.5  # of the ops on the side that has fewer; below it, the models are unrelated


@dataclass(frozen=True)
class Matching:
    members: pd.DataFrame  # side, op, group
    groups: pd.DataFrame  # by group: op, op_type_a, op_type_b, module, ops_a, ops_b
    by_type: bool


def match(ops: dict[str, pd.DataFrame], nodes: dict[str, pd.DataFrame]) -> Matching:
    """Both are by side, `a` and `b`. Each side's ops come costliest first."""
    table = pd.concat([own.assign(side=side) for side, own in ops.items()], ignore_index=True)
    inserted = table["inserted"].fillna(False).astype(bool)
    table["group"] = np.array(_connected(table, nodes), np.int64)
    sides = table[~inserted].groupby("group")["side"].transform("nunique")
    shared = (sides == 2).groupby(table["side"]).mean()
    by_type = len(shared) == 2 and bool(shared.max() < LEAST_SHARED)
    if by_type:
        table["group"] = pd.factorize(table["op_type"], use_na_sentinel=False)[0]
        table = table.assign(label=table["op_type"].fillna(UNKNOWN), module=None)
    else:
        module = module_labels(table)
        table = table.assign(
            label=table["op"].mask(inserted, f"{INSERTED} " + table["op_type"].fillna("")), module=module
        )
    return Matching(table[["side", "op", "group"]], _describe(table), by_type)


def _connected(table: pd.DataFrame, nodes: dict[str, pd.DataFrame]) -> list[int]:
    marks = {side: _marks(own) for side, own in nodes.items()}
    by_name = not all(marks.values())
    sharing: dict[Hashable, list[int]] = defaultdict(list)
    columns = table[["side", "op", "op_type", "inserted"]].fillna({"op_type": "", "inserted": False})
    for row, (side, op, op_type, inserted) in enumerate(columns.itertuples(index=False)):
        own = [] if by_name else marks[side].get(op, [])
        for mark in own or [("inserted", op_type) if inserted else ("op", op, op_type)]:
            sharing[mark].append(row)
    return components(len(table), [(first, other) for first, *others in sharing.values() for other in others])


def _marks(nodes: pd.DataFrame) -> dict[str, list[Hashable]]:
    """What identifies each op's work. A quantizer renames nodes and keeps tensors; a new export may do the reverse."""
    marks: dict[str, list[Hashable]] = defaultdict(list)
    computed = nodes.dropna(subset="op")[["op", "name", "op_type", "outputs"]].fillna("")
    uses = Counter(computed["name"])
    for op, name, op_type, outputs in computed.itertuples(index=False):
        if name and uses[name] == 1:
            marks[op].append(("node", name, family_of(op_type)))
        marks[op] += [("tensor", tensor) for tensor in outputs if tensor]
    return marks


def _describe(table: pd.DataFrame) -> pd.DataFrame:
    """A group is named after its costliest op."""
    rows: dict[int, dict[str, object]] = {}
    members: dict[tuple[int, str], list[tuple[str, str]]] = defaultdict(list)
    columns = table[["group", "side", "op", "op_type", "label", "module"]].fillna({"op_type": "?"})
    for group, side, op, op_type, label, module in columns.itertuples(index=False):
        rows.setdefault(group, {"op": label, "module": module})
        members[group, side].append((op, op_type))
    for group, row in rows.items():
        row.update(_sides(members[group, "a"], members[group, "b"]))
    return pd.DataFrame(
        rows.values(), index=np.array(list(rows), np.int64), columns=["op", "module", *dict(_sides([], []))]
    )


def _sides(a: list[tuple[str, str]], b: list[tuple[str, str]]) -> Iterator[tuple[str, object]]:
    for side, own in (("a", a), ("b", b)):
        yield f"op_type_{side}", " + ".join(dict.fromkeys(op_type for _, op_type in own)) or None
        yield f"ops_{side}", [op for op, _ in own]
