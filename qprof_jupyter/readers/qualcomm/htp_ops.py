"""One traced inference on the HTP, whichever file tells of it. The compiler splits each QNN op into many HTP ops."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import msgspec
import pandas as pd

from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=2**53)]
HexId = Annotated[str, msgspec.Meta(pattern=r"^0[xX][0-9a-fA-F]{1,16}$")]

TRAFFIC = ["dram_read_bytes", "dram_write_bytes", "vtcm_read_bytes", "vtcm_write_bytes"]
ADDITIVE = ["cycles", "path_cycles", *TRAFFIC]
_NOT_A_NODE = re.compile(r"Input|Output|\$Const.*|SystemService.*|Transpose_token_\d+.*")
# The first flag that is set names what an HTP op does. Its thread does not: the HMX thread also copies and waits.
_ACTIVITIES = {
    "dma_wait": "wait",
    "sync": "sync",
    "dma_set": "DMA",
    "dma": "DMA",
    "hmx": "HMX",
    "hvx": "HVX",
    "hlx": "HLX",
}


class HtpOp(NamedTuple):
    htp_id: str
    name: str
    op: str  # the QNN op that it is a piece of
    op_type: str | None
    thread: str
    activity: str | None
    start_cycles: int  # on the chip's own counter
    cycles: int
    path_cycles: int | None
    cycles_per_packet: float | None
    dram_read_bytes: int | None = None
    dram_write_bytes: int | None = None
    vtcm_read_bytes: int | None = None
    vtcm_write_bytes: int | None = None
    layout_change: bool | None = None
    reference_kernel: bool | None = None


@dataclass(frozen=True)
class Inference:
    model: str
    pieces: pd.DataFrame  # of `HtpOp`
    ops: pd.DataFrame
    resources: pd.DataFrame
    has_all_pieces: bool
    figures: dict[str, Any]  # columns of `models`
    latency_us: float | None = None
    phases: pd.DataFrame = field(default_factory=pd.DataFrame)
    counters: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()


def plain_id(text: str) -> str:
    """Some files pad an id with zeros, and others do not."""
    return hex(int(text, 16))


def activity_of(flags: Container[str]) -> str | None:
    return next((activity for flag, activity in _ACTIVITIES.items() if flag in flags), None)


def thread_name(unit: str, tid: int, core: int) -> str:
    return f"core {core} {unit} {tid}" if core else f"{unit} {tid}"


def is_inserted(names: "pd.Series[str]") -> "pd.Series[bool]":
    return names.map(lambda name: bool(_NOT_A_NODE.fullmatch(name))).astype(bool)


def piece_table(pieces: Iterable[HtpOp]) -> pd.DataFrame:
    types = dict.fromkeys([*ADDITIVE, "start_cycles", "cycles_per_packet"], "float64")
    types |= dict.fromkeys(["htp_id", "name", "op", "op_type", "thread", "activity"], "str")
    types |= dict.fromkeys(["layout_change", "reference_kernel"], "boolean")
    table = pd.DataFrame(list(pieces), columns=list(HtpOp._fields)).astype(types)
    return table.sort_values("start_cycles", kind="stable", ignore_index=True)


def sum_by_op(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby("op", sort=False)
    return groups[ADDITIVE].sum(min_count=1).assign(op_type=groups["op_type"].first()).reset_index()


def profile_of(inference: Inference, run: int = 0) -> Profile:
    """`run` is this inference's number among those of the capture."""
    key: dict[str, Any] = {"model": inference.model, "workload": DEFAULT_WORKLOAD}
    ops, pieces, counters = _op_table(inference), inference.pieces, inference.counters
    origin = pieces["start_cycles"].min()
    # Waits count as compute, since the vendor's figure for a QNN op includes them.
    # Pieces of a trimmed file belong to no whole run, which keeps their sums from replacing that figure.
    events = pieces.dropna(axis="columns", how="all").assign(
        name=pieces["name"].mask(pieces["activity"] == "wait", "Wait: " + pieces["name"]),
        op_type=pieces["op"].map(ops.set_index("op")["op_type"]),
        start_cycles=pieces["start_cycles"] - origin,
        run=run if inference.has_all_pieces else None,
        kind="compute",
        device="NPU",
    )
    return Profile(
        models=pd.DataFrame([{**key, "scope": "inference", **inference.figures}]),
        runs=pd.DataFrame([{**key, "run": run, "latency_us": inference.latency_us}]),
        ops=ops.assign(**key),
        events=events.assign(**key),
        phases=inference.phases.assign(**key, run=run),
        resources=inference.resources.assign(**key, basis="measured"),
        counters=counters.assign(**key, cycles=counters["cycles"] - origin) if len(counters) else counters,
        notes=inference.notes,
    )


def _op_table(inference: Inference) -> pd.DataFrame:
    ops, pieces = inference.ops, inference.pieces
    if inference.has_all_pieces:
        waits = pieces["cycles"].where(pieces["activity"] == "wait", 0).groupby(pieces["op"], sort=False)
        ops = ops.assign(wait_cycles=ops["op"].map(waits.sum()), htp_ops=ops["op"].map(waits.size()))
        ops = ops.sort_values("op", key=lambda names: names.map(pieces.groupby("op")["start_cycles"].min()))
    ops = ops.assign(
        dram_bytes=ops["dram_read_bytes"] + ops["dram_write_bytes"],
        vtcm_bytes=ops["vtcm_read_bytes"] + ops["vtcm_write_bytes"],
    )
    traffic = ["dram_bytes", "vtcm_bytes", *TRAFFIC]
    ops = ops.drop(columns=traffic) if ops[traffic].isna().all(axis=None) else ops
    return ops.assign(
        name=ops["op"],
        device="NPU",
        inserted=is_inserted(ops["op"]),
        share_basis="path_cycles" if ops["path_cycles"].notna().any() else "work_cycles",
        cycles_basis="measured",
    )
