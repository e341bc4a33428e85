"""The CSV of `qnn-profile-viewer`. Each call starts with the application's own timing of it."""

import re
from collections import Counter

from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import Call, Log, backend_identifier, netrun_event, phase_name
from qprof_jupyter.readers.qualcomm.log_rows import RATE, Row, log_header, read_rows
from qprof_jupyter.readers.source import Source

_GRAPH = re.compile(r"Graph (\d+): ?(.*)", re.IGNORECASE)
_VERSION = re.compile(r"^\W?(qnn-profile-viewer|qnn-net-run|backend)(?: version)?\W{1,12}(v\d[\w.]*)", re.I | re.M)


def is_viewer_csv(source: Source) -> bool:
    return b"netrun" in source.head.lower() and log_header(source) is not None


def versions(source: Source) -> dict[str, str | float]:
    """The tools' versions, from the preamble. Its path to the log is left out."""
    found = _VERSION.findall(source.head.decode(errors="replace"))
    return {f"{tool.lower().replace('-', '_')}_version": version for tool, version in found}


def graph_names(graphs: dict[str, str]) -> dict[str, str]:
    """From a graph's number to its name, with the number added where names repeat."""
    uses = Counter(graphs.values())
    return {n: name if name and uses[name] == 1 else f"{name} (graph {n})".strip() for n, name in graphs.items()}


def parse_viewer_csv(source: Source) -> Log:
    log = Log([], versions(source))
    blocks: list[list[Row]] = []
    for row in read_rows(source, log.notes):
        if row.event.unit == RATE:
            if row.event.value is not None:
                log.metadata["inferences_per_s_with_file_io"] = row.event.value
            continue
        if not blocks or (row.depth == 0 and (row.is_netrun or row.message != blocks[-1][0].message)):
            blocks.append([])
        blocks[-1].append(row)
    graphs = [_GRAPH.fullmatch(block[0].event.identifier) for block in blocks]
    names = graph_names({graph[1]: graph[2] for graph in graphs if graph})
    log.calls = [_call(block, graph and names[graph[1]]) for block, graph in zip(blocks, graphs, strict=True)]
    return log


def _call(block: list[Row], graph: str | None) -> Call:
    phase = phase_name(block[0].message)
    rows = []
    for row in block:
        row.event.identifier = backend_identifier(row.event.identifier, phase)
        rows.append((row.depth, netrun_event(phase, row.event.value) if row.is_netrun else row.event))
    return Call(phase, tree.nest(rows), graph)
