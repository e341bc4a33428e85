"""Join the files of one op trace capture into a profile."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.qualcomm.htp_companions import INFERENCE_READERS, companions_of, leader_of
from qprof_jupyter.readers.qualcomm.htp_kinds import Kind, kind_of
from qprof_jupyter.readers.qualcomm.htp_ops import TRAFFIC, Inference, profile_of
from qprof_jupyter.readers.qualcomm.linting_trace import read_linting_trace
from qprof_jupyter.readers.qualcomm.op_trace import read_op_trace
from qprof_jupyter.readers.qualcomm.runtrace import read_runtrace
from qprof_jupyter.readers.source import Source

_COLD = "Ops and threads are those of one inference, the first, which is often slower than later ones."
_NO_CLOCK = "An op trace has no clock rate, so there is no latency. Keep its QHAS summary or runtrace beside it."
_NO_OPS = "A runtrace has no ops. Keep the capture's QHAS summary or op trace beside it."
_STATIC_NOTES = {
    Kind.NET: "The converter's graph has no timings, and its MAC counts are unreliable, so they are left out.",
    Kind.HTP_GRAPH: "An HTP graph omits ops that have no output, so it gives no totals. Open the QHAS summary.",
}


def read_capture(source: Source) -> Profile:
    """Any file of a capture gives the whole of it. A converter's graph is of a model, and so is read by itself."""
    leader = source if kind_of(source) is Kind.NET else leader_of(source)
    kind = kind_of(leader)
    if kind is Kind.LINTING:
        return read_linting_trace(leader)
    if kind is Kind.RUNTRACE:
        return read_runtrace(leader).with_notes(_NO_OPS)
    if kind in (Kind.NET, Kind.HTP_GRAPH):
        from qprof_jupyter.readers.qualcomm.graph_files import static_profile  # onnx is slow to import

        return static_profile(leader, _STATIC_NOTES[kind])
    return _joined(leader, INFERENCE_READERS[kind or Kind.QHAS](leader))


def with_summary(profile: Profile, folder: Path) -> Profile:
    """Add the QHAS summary in `folder` to a live profile. It is of the first inference, so of the first workload."""
    files = [Source(path) for path in sorted(folder.glob("*.json"))]
    source = next((file for file in files if kind_of(file) is Kind.QHAS), None)
    if source is None:
        raise ProfileError("The SDK's viewer wrote no summary. Keep its files with artifacts=.")
    summary, ops = profile_of(INFERENCE_READERS[Kind.QHAS](source)), profile.ops
    model, workload = profile.models[["model", "workload"]].iloc[0]
    inner = ops["parent"].notna() & ops["share_basis"].notna() & (ops["workload"] == workload)
    if not summary.ops.loc[~summary.ops["inserted"], "name"].isin(ops.loc[inner, "name"]).all():
        raise ProfileError("The SDK's summary names other ops than those that ran. Keep its files with artifacts=.")
    figures = summary.ops.set_index("name").filter(["path_cycles", "wait_cycles", "dram_bytes", "vtcm_bytes", *TRAFFIC])
    names = ops["name"].where(inner)
    ops = ops.assign(**{str(column): names.map(values) for column, values in figures.items()})
    if ops["path_cycles"].notna().any():  # the summary leaves out ops that cost nothing
        ops = ops.assign(share_basis=ops["share_basis"].mask(inner, "path_cycles"))
    resources = pd.concat([profile.resources, summary.resources.assign(model=model, workload=workload)])
    note = "The NPU's path cycles, traffic and utilisation are those of the first inference."
    return replace(profile, ops=ops, resources=resources).with_notes(note)


def _joined(leader: Source, inference: Inference) -> Profile:
    files, strangers = companions_of(leader)
    if Kind.OP_TRACE in files:
        inference = replace(inference, counters=read_op_trace(files[Kind.OP_TRACE]).counters)
    if Kind.RUNTRACE in files:
        profile = _among_runs(inference, read_runtrace(files[Kind.RUNTRACE]))
    else:
        profile = profile_of(inference).with_notes(_COLD)
    if Kind.NET in files or Kind.HTP_GRAPH in files:
        from qprof_jupyter.readers.qualcomm.graph_files import with_htp_graph, with_net  # onnx is slow to import

        has_net = Kind.NET in files
        profile = with_net(profile, files[Kind.NET]) if has_net else with_htp_graph(profile, files[Kind.HTP_GRAPH])
    if kind_of(leader) is Kind.OP_TRACE and Kind.RUNTRACE not in files:
        profile = profile.with_notes(_NO_CLOCK)
    left_out = [f"{file.path.name} is damaged or from another capture, and was left out." for file in strangers]
    metadata = {"companions": sorted(file.path.name for file in files.values())} if files else {}
    return replace(profile, metadata=metadata, notes=(*left_out, *profile.notes))


def _among_runs(inference: Inference, runtrace: Profile) -> Profile:
    runs, pieces = runtrace.runs, inference.pieces
    overlaps = (runs["start_cycles"] <= pieces["start_cycles"].max()) & (
        runs["end_cycles"] >= pieces["start_cycles"].min()
    )
    model, run = runs.loc[overlaps, ["model", "run"]].iloc[0]
    profile = profile_of(replace(inference, model=model), run)
    runs, phases = (table[table["model"] == model] for table in (runs, runtrace.phases))
    note = f"Ops and threads are those of run {run} alone, while latency is of all steady runs."
    return replace(profile, runs=runs.drop(columns=["start_cycles", "end_cycles"]), phases=phases).with_notes(note)
