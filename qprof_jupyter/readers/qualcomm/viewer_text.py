"""The text of `qnn-profile-viewer`: averages from its default reader, or every inference from the HTP reader."""

import re

from qprof_jupyter.readers.qualcomm.calls import EXECUTE, Call, Log, phase_name, separate_by_ops
from qprof_jupyter.readers.qualcomm.text_rows import Block, read_lines
from qprof_jupyter.readers.qualcomm.viewer_csv import graph_names, versions
from qprof_jupyter.readers.source import Source

_MARK = re.compile(rb"^(?:Qnn Init/Prepare/Finalize|Execute Stat(?: \d|s \())", re.MULTILINE | re.IGNORECASE)
_SECTION = re.compile(r"([\w -]{1,40}) Stats(?: \((\w+)\))?:", re.IGNORECASE)
_INFERENCE = re.compile(r"Execute Stat \d+:?", re.IGNORECASE)
_GRAPH = re.compile(r"Graph (\d+) \((.*)\):", re.IGNORECASE)
_RATE = re.compile(r"NetRun IPS .{0,60}: *(\d{1,20}(?:\.\d+)?) inf/sec")
_BACKEND_DUMP = "printing all data received from back end"
_STATISTICS = {"average": "mean", "min": "min", "max": "max"}


def is_viewer_text(source: Source) -> bool:
    return _MARK.search(source.head) is not None


def parse_viewer_text(source: Source) -> Log:
    log = Log([], versions(source))
    blocks: list[Block] = []
    graphs: dict[str, str] = {}
    block: Block | None = None
    in_dump = False
    for line in read_lines(source):
        text = line.strip()
        if text.lower() == _BACKEND_DUMP:
            in_dump, block = True, None
        elif section := _SECTION.fullmatch(text):
            phase, statistic = phase_name(section[1]), _STATISTICS.get((section[2] or "").lower())
            # The dump prints the set-up figures a second time.
            is_wanted = statistic is not None if phase == EXECUTE else not in_dump
            block = Block(Call(phase, [], statistic=statistic)) if is_wanted else None
        elif _INFERENCE.fullmatch(text):
            block = Block(Call(EXECUTE, []))
        elif block and (graph := _GRAPH.fullmatch(text)):
            graphs[graph[1]] = graph[2]
            block = Block(Call(block.call.phase, [], graph[1], statistic=block.call.statistic))
        elif rate := _RATE.fullmatch(text):
            log.metadata["inferences_per_s_with_file_io"] = float(rate[1])
        elif block:
            block.add(line)
        if block and (not blocks or blocks[-1] is not block):
            blocks.append(block)
    log.calls = [block.finished() for block in blocks if block.rows]
    _name_graphs(log, graph_names(graphs))
    return log


def _name_graphs(log: Log, names: dict[str, str]) -> None:
    """The HTP reader's inferences name no graph, so those with different ops are kept apart by them."""
    unnamed = [call for call in log.calls if call.phase == EXECUTE and call.graph is None]
    for call in log.calls:
        call.graph = names.get(call.graph or "")
    count = separate_by_ops(unnamed)
    if count == len(names) == 1:
        for call in unnamed:
            call.graph = next(iter(names.values()))
    elif 0 < count < len(names):
        log.notes.append("This layout does not say which graph ran, so graphs may be mixed. Convert the log to CSV.")
