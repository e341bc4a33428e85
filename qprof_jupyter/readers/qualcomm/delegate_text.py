"""The text of `qtld-profile-viewer`, which reports on the TFLite delegate."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import EXECUTE, Call, Log
from qprof_jupyter.readers.qualcomm.text_rows import Block, parse_event, read_lines
from qprof_jupyter.readers.source import Source

_MARK = re.compile(rb"^\s{0,20}(?:\[PROFILER API VERSION\]|-+ ?Per-op Avg Time)", re.MULTILINE | re.IGNORECASE)
_GRAPH = re.compile(r"graph index: *(\d+)")
_VERSION = re.compile(r"\[([a-z ]+ version)\] *: *([\w.]+)")
_BACKEND = re.compile(r"backend type: *qnn_backend_id_(\w+)")
_EXECUTES = re.compile(r"number of execute: *(\d{1,9})")
_WARMUP = re.compile(r"warmup \(first (\d{1,9}) events?\):")
_DEVICES = {"htp": "NPU", "dsp": "NPU", "gpu": "GPU", "cpu": "CPU"}
_PHASES = {"finalize info": "finalize", "execute info": EXECUTE}
_OP_AVERAGES = "per-op avg time"


@dataclass(slots=True)
class _Graph:
    blocks: list[Block] = field(default_factory=list)
    mean: Block = field(default_factory=lambda: Block(Call(EXECUTE, [], statistic="mean")))
    op_means: Block = field(default_factory=lambda: Block(Call(EXECUTE, [])))
    device: str | None = None
    executes: int | None = None
    warmup: int | None = None


def is_delegate_text(source: Source) -> bool:
    return _MARK.search(source.head) is not None


def parse_delegate_text(source: Source) -> Log:
    """Top K and Stdev are not read: they repeat, rounded, what the inferences give."""
    log = Log([])
    graphs: dict[str, _Graph] = defaultdict(_Graph)
    section, index = "", "0"
    block: Block | None = None
    for line in read_lines(source):
        text = line.strip().lower()
        if text.startswith("--") and text.endswith("--"):
            section, block = text.strip("- ") or section, None
        elif match := _GRAPH.fullmatch(text):
            index, block = match[1], None
        elif match := _VERSION.fullmatch(text):
            log.metadata[match[1].replace(" ", "_")] = match[2]
        elif match := _BACKEND.fullmatch(text):
            graphs[index].device = _DEVICES.get(match[1])
        elif match := _EXECUTES.fullmatch(text):
            graphs[index].executes = int(match[1])
        elif match := _WARMUP.fullmatch(text):
            graphs[index].warmup, block = int(match[1]), None
        elif text in ("mean:", "stdev:"):
            block = graphs[index].mean if text == "mean:" else None
        elif section in _PHASES:
            if block is None or _starts_again(block, line):
                block = Block(Call(_PHASES[section], []))
                graphs[index].blocks.append(block)
            block.add(line)
        elif section == _OP_AVERAGES:
            graphs[index].op_means.add(line)
        elif block:
            block.add(line)
    for index, graph in graphs.items():
        log.calls += _calls(graph, source.stem if len(graphs) == 1 else f"{source.stem} (graph {index})", log.notes)
    return log


def _starts_again(block: Block, line: str) -> bool:
    event = parse_event(line, block.call.phase)
    return bool(event and block.rows and event.identifier == block.rows[0][1].identifier)


def _calls(graph: _Graph, name: str, notes: list[str]) -> list[Call]:
    calls = [block.finished() for block in graph.blocks if block.rows]
    executes = [call for call in calls if call.phase == EXECUTE]
    if graph.warmup is not None:
        for run, call in enumerate(executes):
            call.warmup = run < graph.warmup
    if executes and graph.executes not in (None, len(executes)):
        notes.append(f"{name} ran {graph.executes} times, but the file lists {len(executes)}.")
    if len(executes) < (graph.executes or 1) and graph.mean.rows:
        calls = [*(call for call in calls if call.phase != EXECUTE), _average(graph)]
    for call in calls:
        call.graph, call.device = name, graph.device
    return calls


def _average(graph: _Graph) -> Call:
    """The summary stands in where the file does not list every inference."""
    call = graph.mean.finished()
    if ops := graph.op_means.finished().roots:
        call.roots.insert(0, tree.Event(tree.LINTING_TOTAL if ops[0].children else tree.TOTAL, None, tree.CYCLES, ops))
    return call
