"""The CSV of ONNX Runtime's QNN provider. It names no graph, and is appended to by every session."""

from collections.abc import Iterable, Iterator

from qprof_jupyter.readers.qualcomm import tree
from qprof_jupyter.readers.qualcomm.calls import EXECUTE, Call, Log, backend_identifier, graph_numbers, phase_name
from qprof_jupyter.readers.qualcomm.log_rows import Row, read_rows
from qprof_jupyter.readers.source import Source

_LOADING = ("finalize", "init")
_PHASES = (*_LOADING, EXECUTE, "deinit")
_NPU_ONLY = "This file covers only what QNN ran. Nodes that fell back to the CPU are absent, from the latency too."


def parse_provider_csv(source: Source) -> Log:
    log = Log([])
    sessions = _sessions(_calls(read_rows(source, log.notes), log.notes))
    for number, session in enumerate(sessions, 1):
        name = source.stem if len(sessions) == 1 else f"{source.stem} (session {number})"
        log.calls += _named(session, name, log.notes)
    if len(sessions) > 1:
        log.notes.append(f"{len(sessions)} sessions appended to this file. Each is a model of its own here.")
    log.notes.append(_NPU_ONLY)
    return log


def _calls(rows: Iterable[Row], notes: list[str]) -> Iterator[Call]:
    """A call ends with the root row that names its phase, and that row's children."""
    block: list[tuple[int, tree.Event]] = []
    phase = None
    for row in rows:
        if phase and row.depth == 0:
            yield Call(phase, tree.nest(block))
            block, phase = [], None
        if row.depth == 0 and phase_name(row.message) in _PHASES:
            phase = phase_name(row.message)
            row.event.identifier = backend_identifier(row.event.identifier, phase)
        block.append((row.depth, row.event))
    if phase:
        yield Call(phase, tree.nest(block))
    elif block:
        notes.append("The file is cut off. Its last call is left out.")


def _sessions(calls: Iterable[Call]) -> list[list[Call]]:
    """Loading after an inference starts a new session."""
    sessions: list[list[Call]] = []
    has_run = True
    loads: set[tuple[object, ...]] = set()
    for call in calls:
        is_load = call.phase in _LOADING
        if not sessions or (is_load and has_run):
            sessions.append([])
            has_run, loads = False, set()
        has_run |= call.phase == EXECUTE
        closing = (call.phase, call.roots[-1].identifier, call.roots[-1].value)
        if not (is_load and closing in loads):  # finalizing a partition writes the earlier ones' rows again
            sessions[-1].append(call)
        loads.add(closing)
    return sessions


def _named(session: list[Call], name: str, notes: list[str]) -> list[Call]:
    """Graphs that take turns are the partitions of one model. Any others are models of their own."""
    executes = [call for call in session if call.phase == EXECUTE]
    graphs = _graphs_run(executes, sum(call.phase == "finalize" for call in session))
    count = len(set(graphs))
    take_turns = all(graph == position % count for position, graph in enumerate(graphs))
    for call in session:
        call.graph = name if take_turns else f"{name} (graph 1)"
    if count < 2:
        return session
    for call, graph in zip(executes, graphs, strict=True):
        if take_turns:
            call.partition = f"QNN partition {graph + 1}"
        else:
            call.graph = f"{name} (graph {graph + 1})"
    if not take_turns:
        return session
    notes.append(f"{count} graphs take turns, and are read as partitions: an inference is one call to each.")
    whole = len(executes) - len(executes) % count
    if whole < len(executes):
        notes.append("The last inference lacks some partitions, and is left out.")
    return [call for call in session if call.phase != EXECUTE] + executes[:whole]


def _graphs_run(executes: list[Call], finalized: int) -> list[int]:
    """Graphs are told apart by their ops. At level basic there are none, and only the finalize rows count them."""
    if 1 < finalized <= len(executes) and not any(tree.op_events(call.roots) for call in executes):
        return [position % finalized for position in range(len(executes))]
    return graph_numbers(executes)
