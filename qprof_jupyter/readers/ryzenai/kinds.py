"""The kinds of file that Ryzen AI writes, told apart by content."""

import re
from collections import defaultdict
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from pathlib import Path

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.header import find_header
from qprof_jupyter.readers.ort_trace import is_trace
from qprof_jupyter.readers.source import Source, entries


class Kind(Enum):
    """A folder is opened through the first of these that it holds."""

    TIMERS = "AI Analyzer timers"
    LAYERS = "AI Analyzer layer list"
    REPORT = "Vitis AI placement report"
    PARTITION_TRACE = "VAIML partition trace"
    CONTEXT = "Vitis AI context"
    FUSED = "AI Analyzer fused graph"
    DPU_REPORT = "Vitis AI DPU report"
    OPERATIONS = "VAIML operation counts"
    FINAL = "VAIML final pass summary"
    PRELIMINARY = "VAIML preliminary pass summary"
    REASONS = "VAIML fallback reasons"
    SUMMARY = "XRT summary"
    TRACE = "ONNX Runtime trace"


Files = dict[Kind, list[Source]]

COLUMNS = {Kind.PARTITION_TRACE: ("Node", "Type", "Subgraph/CustomOp", "Status"), Kind.OPERATIONS: ("Node", "OPs")}
_COMPILER_FOLDER = "vaiml_partition_fe.flexml"
# A context may embed a placement report, so it is tried first.
_OBJECTS = {
    Kind.TIMERS: rb'"record_timer_ts"\s*:',
    Kind.CONTEXT: rb'"metaDef"\s*:|\A\s*\{\s*"config"\s*:(?s:.*)"cacheKey"\s*:',
    Kind.REPORT: rb'"deviceStat"\s*:|"nodeStat"\s*:',
    Kind.FUSED: rb'"flexml_graph_metadata"\s*:',
    Kind.DPU_REPORT: rb'"subgrpahName"\s*:',
    Kind.LAYERS: rb'"type"\s*:\s*"pdi_graph"|"start"\s*:\s*true\s*,\s*"type"\s*:\s*"layer"',
}
_TEXTS = {
    Kind.FINAL: rb"(?im)^[-=* \t]{0,200}final summary of[^\n]{0,40}VAIML pass|number of \w+ offloaded by VAIML",
    Kind.PRELIMINARY: rb"(?im)^[-=* \t]{0,200}(\w+ )?summary of[^\n]{0,40}VAIML pass",
    Kind.SUMMARY: rb"(?is)\A.{0,500}?profile summary.{0,2000}?(XRT build version|target platform)",
}
_REASON = re.compile(rb'\s*\[\s*\{(?=[^{}]*"reason"\s*:)[^{}]*"(node_)?name"\s*:')


@lru_cache(maxsize=1)  # every row of the table of formats asks about the same source in turn
def kind_of(source: Source) -> Kind | None:
    start = source.head.lstrip()[:1]
    if start == b"{":
        return _first_match(_OBJECTS, source.head)
    if start == b"[":
        if is_trace(source):
            return Kind.TRACE
        return Kind.REASONS if _REASON.match(source.head) else None
    with suppress(ValueError):
        for kind, columns in COLUMNS.items():
            if find_header(source, columns):
                return kind
    return _first_match(_TEXTS, source.head)


def files_in(folder: Path) -> Files:
    """The compiler keeps its reasons one level down."""
    found: Files = defaultdict(list)
    for path in (*entries(folder), *entries(folder / _COMPILER_FOLDER)):
        source = Source(path)
        with suppress(ProfileError):  # an unreadable neighbour must not hide a good capture
            if kind := kind_of(source):
                found[kind].append(source)
    return {kind: found[kind] for kind in Kind if kind in found}


def leading_file(files: Files) -> Source | None:
    """What a folder is opened through. None where it holds no capture, or several."""
    own = [sources for kind, sources in files.items() if kind not in (Kind.SUMMARY, Kind.TRACE)]
    return own[0][0] if own and all(len(sources) == 1 for sources in own) else None


def _first_match(patterns: dict[Kind, bytes], head: bytes) -> Kind | None:
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, head)), None)
