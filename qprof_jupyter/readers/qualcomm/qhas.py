"""The QHAS summary: one inference by QNN op, by HTP op and by hardware thread.

Fields come and go with no change of version, so most are optional. The tables by type and the dominant path repeat
what the HTP ops say, and are not read.
"""

from typing import Any, Generic, TypeVar

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.qualcomm import htp_ops
from qprof_jupyter.readers.qualcomm.htp_ops import ADDITIVE, TRAFFIC, Amount, Count, HexId, HtpOp, Inference
from qprof_jupyter.readers.source import Source

_Row = TypeVar("_Row")
_PATH_OF_CORE = "num_dominant_path_cycles_htp_"
_FLAGS = ("hmx", "hvx", "hlx", "dma", "dma_wait", "dma_set", "sync")
_WHOLE_CALL, _GRAPH = "QNN DSP Execute", "Graph Execute"  # as the runtrace names them


class _Table(msgspec.Struct, Generic[_Row]):
    data: list[_Row] = []


class _Traffic(msgspec.Struct, kw_only=True):
    dram_read: Count | None = None
    dram_write: Count | None = None
    vtcm_read: Count | None = None
    vtcm_write: Count | None = None

    def traffic(self) -> tuple[int | None, int | None, int | None, int | None]:
        return self.dram_read, self.dram_write, self.vtcm_read, self.vtcm_write


class _Thread(_Traffic):
    type: str
    tid: int
    cycles_used: Count


class _Core(msgspec.Struct):
    timeline_cycles: Count
    htp: int = 0
    htp_resources: _Table[_Thread] = msgspec.field(default_factory=_Table)
    time_us: Amount | None = None
    graph_execute_us: Amount | None = None
    percent_utilization: Amount | None = None
    total_dram: Count | None = None
    total_vtcm: Count | None = None
    peak_vtcm_alloc: Count | None = None
    qnn_nodes: Count | None = None
    htp_nodes: Count | None = None


class _Node(_Traffic):
    qnn_op: str
    cycles: Count
    path: list[Count]  # one for each core
    qnn_op_type: str | None = None


class _Instance(_Traffic):
    op_id: HexId
    htp_op: str
    qnn_op: str
    tid: int
    start_cycle: Count
    cycles: Count
    htp: int = 0
    qnn_op_type: str | None = None
    num_dominant_path_cycles: Count | None = None
    cycles_per_packet: float | None = None
    fmt_change: bool | None = None
    ref_op: bool | None = None
    hmx: bool = False
    hvx: bool = False
    hlx: bool = False
    dma: bool = False
    dma_wait: bool = False
    dma_set: bool = False
    sync: bool = False


class _Tables(msgspec.Struct):
    htp_overall_summary: _Table[_Core]
    qnn_op_instances_nodes: _Table[dict[str, Any]] = msgspec.field(default_factory=_Table)
    htp_op_instances: _Table[_Instance] = msgspec.field(default_factory=_Table)


class _File(msgspec.Struct):
    data: _Tables
    model_id: str | None = None


def read_qhas(source: Source) -> Inference:
    file = read_json(source, _File)
    cores = file.data.htp_overall_summary.data
    if not cores or not all(core.timeline_cycles for core in cores):
        raise ProfileError(f"{source.path.name} records no inference. Run with --profiling_option optrace again.")
    summary = pd.DataFrame(map(msgspec.structs.asdict, cores)).drop(columns=["htp", "htp_resources"]).astype(float)
    longest, total = summary.max(), summary.sum(min_count=len(summary))
    path = (summary["timeline_cycles"] * summary["percent_utilization"] / 100).round().sum(min_count=len(summary))
    resources = _resources(cores)
    work = resources["busy_cycles"].sum(min_count=1)
    nodes = _node_table(source, file.data.qnn_op_instances_nodes.data)
    pieces = _pieces(file.data.htp_op_instances.data, cores)
    has_all_pieces = len(pieces) > 0 and not len(pieces) < total["htp_nodes"]
    ops = htp_ops.sum_by_op(pieces if has_all_pieces or nodes.empty else nodes)
    notes = []
    if not has_all_pieces and (nodes.empty or len(nodes) < total["qnn_nodes"]):
        ops = ops.assign(share_of=path if ops["path_cycles"].notna().any() else work)
        notes.append(
            f"The file was trimmed: it has {len(nodes)} of {total['qnn_nodes']:.0f} QNN ops. Shares are of the whole "
            "inference, so they do not add up to 100 %."
            + " An op's cycles are only those of its HTP ops in the file."
            * nodes.empty
        )
    if not has_all_pieces:
        notes.append(f"The timeline is incomplete: the file has {len(pieces)} of {total['htp_nodes']:.0f} HTP ops.")
    has_graph_time = pd.notna(longest["graph_execute_us"])
    if not has_graph_time:
        notes.append("Latency includes powering on the NPU: this SDK does not record the graph's own time.")
    times = [(_WHOLE_CALL, None, longest["time_us"]), (_GRAPH, _WHOLE_CALL, longest["graph_execute_us"])]
    figures = {
        "timeline_cycles": longest["timeline_cycles"],
        "path_cycles": path,
        "work_cycles": work,
        "dram_bytes": total["total_dram"],
        "vtcm_bytes": total["total_vtcm"],
        "peak_vtcm_bytes": longest["peak_vtcm_alloc"],
    }
    return Inference(
        file.model_id or source.stem,
        pieces,
        ops,
        resources,
        has_all_pieces,
        figures,
        latency_us=longest["graph_execute_us" if has_graph_time else "time_us"],
        phases=pd.DataFrame(times, columns=["phase", "parent", "time_us"]).dropna(subset="time_us"),
        notes=tuple(notes),
    )


def _resources(cores: list[_Core]) -> pd.DataFrame:
    """Utilisation is of the core's timeline, not of the thread's own."""
    rows = [
        (
            htp_ops.thread_name(thread.type, thread.tid, core.htp),
            thread.cycles_used / core.timeline_cycles,
            thread.cycles_used,
            *thread.traffic(),
        )
        for core in cores
        for thread in core.htp_resources.data
    ]
    numbers = ["utilization", "busy_cycles", *TRAFFIC]
    return pd.DataFrame(rows, columns=["resource", *numbers]).astype(dict.fromkeys(numbers, float))


def _node_table(source: Source, rows: list[dict[str, Any]]) -> pd.DataFrame:
    for row in rows:
        row["path"] = [cycles for name, cycles in row.items() if name.startswith(_PATH_OF_CORE)]
    nodes = read_json(source, list[_Node], msgspec.json.encode(rows))
    values = [(n.qnn_op, n.qnn_op_type, n.cycles, sum(n.path) if n.path else None, *n.traffic()) for n in nodes]
    return pd.DataFrame(values, columns=["op", "op_type", *ADDITIVE]).astype(dict.fromkeys(ADDITIVE, float))


def _pieces(rows: list[_Instance], cores: list[_Core]) -> pd.DataFrame:
    units = {(core.htp, thread.tid): thread.type for core in cores for thread in core.htp_resources.data}
    return htp_ops.piece_table(
        HtpOp(
            htp_ops.plain_id(row.op_id),
            row.htp_op,
            row.qnn_op,
            row.qnn_op_type,
            htp_ops.thread_name(units.get((row.htp, row.tid), "thread"), row.tid, row.htp),
            htp_ops.activity_of([flag for flag in _FLAGS if getattr(row, flag)]),
            row.start_cycle,
            row.cycles,
            row.num_dominant_path_cycles,
            row.cycles_per_packet,
            *row.traffic(),
            layout_change=row.fmt_change,
            reference_kernel=row.ref_op,
        )
        for row in rows
    )
