"""Find the files that belong with a given one. Each run overwrites some of them, so lying together proves nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.ryzenai import in_trace, vaiml
from qprof_jupyter.readers.ryzenai.kinds import Files, Kind, files_in, kind_of, leading_file
from qprof_jupyter.readers.ryzenai.layers import Layer, layers_of, read_fused, read_layers
from qprof_jupyter.readers.ryzenai.nodes import NPU, Node, producers
from qprof_jupyter.readers.ryzenai.placement import Context, Placement, read_context, read_dpu_report, read_placement
from qprof_jupyter.readers.ryzenai.summary import Summary, read_summary
from qprof_jupyter.readers.ryzenai.timers import Timers, UndocumentedTimersError, read_timers
from qprof_jupyter.readers.source import Source

LEAST_MATCH = 0.9  # of the layers, whose tensors must be those of NPU nodes
CLOCK_SLACK_MS = 2000  # between the timers and the summary of one program
MAX_CACHE_FOLDERS = 50

_READERS: dict[Kind, Callable[[Source], Any]] = {
    Kind.TIMERS: read_timers,
    Kind.LAYERS: read_layers,
    Kind.REPORT: read_placement,
    Kind.PARTITION_TRACE: vaiml.read_partition_trace,
    Kind.CONTEXT: read_context,
    Kind.FUSED: read_fused,
    Kind.DPU_REPORT: read_dpu_report,
    Kind.OPERATIONS: vaiml.read_operations,
    Kind.FINAL: vaiml.read_pass_summary,
    Kind.PRELIMINARY: vaiml.read_pass_summary,
    Kind.REASONS: vaiml.read_reasons,
    Kind.SUMMARY: read_summary,
    Kind.TRACE: lambda source: read_trace(source, source.stem),
}


@dataclass
class Companions:
    content: dict[Kind, Any] = field(default_factory=dict)  # as `_READERS` give it
    names: dict[Kind, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def gather(source: Source) -> Companions:
    folder = source.path if source.is_folder else source.path.parent
    files = files_in(folder)
    try:
        return _gather(source, folder, files)
    except UndocumentedTimersError as error:
        files.pop(Kind.TIMERS, None)
        if not source.is_folder or leading_file(files) is None:
            raise
        found = _gather(source, folder, files)
        found.notes.append(f"Left out: {error}")
        return found


def _gather(source: Source, folder: Path, files: Files) -> Companions:
    lead = leading_file(files) if source.is_folder else source
    kind = kind_of(lead) if lead else None
    if lead is None or kind is None:
        raise ProfileError(f"{source.path.name} does not hold exactly one Ryzen AI capture. Open one of its files.")
    found = Companions({kind: _READERS[kind](lead)}, {kind: lead.path.name})
    cached = _cached_reports(folder) if source.is_folder else []
    if cached and Kind.REPORT not in files:
        files[Kind.REPORT], cached = cached, []
    waiting = _read_others(files, kind, found)
    while _adopt_one(found, waiting):
        pass
    if kind is Kind.TIMERS and Kind.LAYERS in waiting and len(waiting[Kind.LAYERS]) == 1:
        raise ProfileError(
            f"{lead.path.name} and {next(iter(waiting[Kind.LAYERS]))} come from different runs: some timed layers are "
            "not in the list. Run the model again, and keep both files."
        )
    if left := [name for contents in waiting.values() for name in contents]:
        found.notes.append(f"Left out, as nothing ties them to this capture alone: {', '.join(left[:8])}.")
    if cached:
        other = cached[0].path.relative_to(folder).as_posix()
        found.notes.append(f"The placement report {other} was not read. Open it by itself.")
    return found


def _cached_reports(folder: Path) -> list[Source]:
    """The report goes to `<cache_dir>/<cache_key>`, which is often beneath the working directory."""
    paths = (path for depth in ("*", "*/*") for path in folder.glob(f"{depth}/vitisai_ep_report.json"))
    return [Source(path) for path in islice(paths, MAX_CACHE_FOLDERS)]


def _read_others(files: Files, lead: Kind, found: Companions) -> dict[Kind, dict[str, Any]]:
    others: dict[Kind, dict[str, Any]] = {}
    for kind, sources in files.items():
        for source in sources if kind is not lead else ():
            if kind is Kind.TRACE and not in_trace.may_use_npu(source):
                continue
            shared = sum(other.path.name == source.path.name for other in sources) > 1
            name = "/".join(source.path.parts[-3:]) if shared else source.path.name
            try:
                content = _READERS[kind](source)
            except ProfileError as error:
                if (lead, kind) == (Kind.TIMERS, Kind.LAYERS):
                    raise
                found.notes.append(f"Left out: {str(error).replace(str(source.path), name)}")
            else:
                others.setdefault(kind, {})[name] = content
    return others


def _adopt_one(found: Companions, waiting: dict[Kind, dict[str, Any]]) -> bool:
    """Take a file that fits all that can be checked against it, if it is the only one of its kind that does."""
    for kind, contents in waiting.items():
        fitting = [name for name, content in contents.items() if _fits(kind, content, found.content)]
        if kind not in found.content and len(fitting) == 1:
            found.content[kind], found.names[kind] = contents.pop(fitting[0]), fitting[0]
            return True
    return False


def _fits(kind: Kind, content: Any, known: dict[Kind, Any]) -> bool:
    both = {**known, kind: content}
    checks = [check(both[a], both[b]) for (a, b), check in _LINKS.items() if kind in (a, b) and {a, b} <= both.keys()]
    return bool(checks) and all(checks)


def _timed_in_list(timers: Timers, layers: Sequence[Layer]) -> bool:
    return timers.layers.keys() <= {layer.id for layer in layers}


def _same_program(timers: Timers, summary: Summary) -> bool:
    if timers.created_ms is None or summary.written_ms is None:
        return False
    return -CLOCK_SLACK_MS <= summary.written_ms - timers.created_ms <= (summary.run_time_ms or 0) + CLOCK_SLACK_MS


def _same_layers(layers: Sequence[Layer], fused: Sequence[Node]) -> bool:
    return {layer.name for layer in layers} == {layer.name for layer in layers_of(fused)}


def _compiled_from(layers: Sequence[Layer], placement: Placement) -> bool:
    tensors = {name for node in placement.nodes if node.device == NPU for name in (*node.inputs, *node.outputs)}
    computing = [layer for layer in layers if layer.op_type != "upload"]
    return sum(layer.tensor in tensors for layer in computing) >= LEAST_MATCH * len(computing) > 0


def _same_offload(context: Context, placement: Placement) -> bool:
    offloaded = [node for node in placement.nodes if node.device == NPU]
    return len(offloaded) == len(context.nodes) and producers(context.nodes).keys() <= producers(offloaded).keys()


def _same_names(some: Sequence[Node], nodes: Sequence[Node]) -> bool:
    """Names that begin with = are of nodes that the compiler inserted."""
    names, others = ({n.likely_name for n in side if not n.node.startswith("=")} for side in (some, nodes))
    return 2 * len(names & others) > min(len(names), len(others))


def _named_in_report(some: Sequence[Node], placement: Placement) -> bool:
    return _same_names(some, placement.nodes)


def _counted_in_summary(nodes: Sequence[Node], summary: vaiml.PassSummary) -> bool:
    subgraphs = {node.subgraph for node in nodes} - {None}
    return len(subgraphs) in (summary.subgraphs("supported"), summary.subgraphs("offloaded"))


def _same_model(first: vaiml.PassSummary, second: vaiml.PassSummary) -> bool:
    return all(second.figures.get(label, value) == value for label, value in first.figures.items() if "model" in label)


_LINKS: dict[tuple[Kind, Kind], Callable[[Any, Any], bool]] = {
    (Kind.TIMERS, Kind.LAYERS): _timed_in_list,
    (Kind.TIMERS, Kind.SUMMARY): _same_program,
    (Kind.TIMERS, Kind.TRACE): in_trace.has_these_calls,
    (Kind.LAYERS, Kind.FUSED): _same_layers,
    (Kind.LAYERS, Kind.REPORT): _compiled_from,
    (Kind.FUSED, Kind.REPORT): lambda fused, placement: _compiled_from(layers_of(fused), placement),
    (Kind.REPORT, Kind.TRACE): in_trace.has_this_placement,
    (Kind.CONTEXT, Kind.REPORT): _same_offload,
    (Kind.DPU_REPORT, Kind.REPORT): _same_offload,
    (Kind.PARTITION_TRACE, Kind.REPORT): _named_in_report,
    (Kind.OPERATIONS, Kind.REPORT): _named_in_report,
    (Kind.REASONS, Kind.REPORT): _named_in_report,
    (Kind.OPERATIONS, Kind.PARTITION_TRACE): _same_names,
    (Kind.REASONS, Kind.PARTITION_TRACE): _same_names,
    (Kind.REASONS, Kind.OPERATIONS): _same_names,
    (Kind.PARTITION_TRACE, Kind.FINAL): _counted_in_summary,
    (Kind.PRELIMINARY, Kind.FINAL): _same_model,
}
