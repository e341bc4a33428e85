"""Find the files of one op trace capture. Only their content decides: op ids, and the chip's cycle counter."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.origin import FileVersion
from qprof_jupyter.readers.qualcomm.htp_kinds import Kind, kind_of
from qprof_jupyter.readers.qualcomm.htp_ops import Inference, is_inserted
from qprof_jupyter.readers.qualcomm.op_trace import read_op_trace
from qprof_jupyter.readers.qualcomm.qhas import read_qhas
from qprof_jupyter.readers.qualcomm.runtrace import read_runtrace
from qprof_jupyter.readers.source import Source, entries

INFERENCE_READERS = {Kind.QHAS: read_qhas, Kind.OP_TRACE: read_op_trace}
NEARBY_CYCLES = 2**35  # some 20 s; files that start further apart are not worth reading to compare

_FIRST_CYCLE = re.compile(
    rb'"(?:(?:stat_)?start_cycles?|Start Cycle|cycles_start)"\s*:\s*(?:\{\s*"\d+"\s*:\s*)?([1-9]\d{0,19})'
)
_SUFFIX = re.compile(r"_(?:qnn_htp_analysis_summary|htp|runtrace|net)$")


class Companions(NamedTuple):
    files: dict[Kind, Source]
    strangers: list[Source]  # named like companions, but from another capture or unreadable


class _Identity(NamedTuple):
    marks: frozenset[tuple[str, float, float]] = frozenset()  # of HTP ops: id, start and cycles
    windows: tuple[tuple[float, float], ...] = ()  # of inferences: first and last cycle
    names: frozenset[str] = frozenset()  # of QNN ops


def leader_of(source: Source) -> Source:
    """The QHAS summary, or else the op trace, of the capture that `source` belongs to. Failing those, itself."""
    neighbours, own = _neighbours(source), kind_of(source)
    for kind in INFERENCE_READERS:
        if kind is own:
            break
        if leaders := [other for other in neighbours.get(kind, ()) if _belongs(source, other)]:
            return leaders[0]
    return source


def companions_of(leader: Source) -> Companions:
    found, own = Companions({}, []), kind_of(leader)
    for kind, others in _neighbours(leader).items():
        if kind in (own, Kind.LINTING):
            continue
        matching = [other for other in others if _belongs(other, leader)]
        namesakes = [other for other in others if _SUFFIX.sub("", other.stem) == _SUFFIX.sub("", leader.stem)]
        if len(matching) == 1 or (matching and kind is not Kind.NET):  # two variants of a model share their names
            found.files[kind] = matching[0]
        elif not matching:
            found.strangers.extend(namesakes)
    return found


def _neighbours(source: Source) -> dict[Kind, list[Source]]:
    found: dict[Kind, list[Source]] = {}
    for path in entries(source.path.parent):
        with suppress(ProfileError):
            if path.name != source.path.name and (kind := kind_of(other := Source(path))):
                found.setdefault(kind, []).append(other)
    return found


def _belongs(source: Source, leader: Source) -> bool:
    kind = kind_of(source)
    starts = [int(match[1]) for file in (source, leader) if (match := _FIRST_CYCLE.search(file.head))]
    if kind is Kind.LINTING or (starts and max(starts) - min(starts) > NEARBY_CYCLES):
        return False
    own, lead = _identity(source), _identity(leader)
    if kind is Kind.NET:
        return bool(lead.names) and lead.names <= own.names
    if kind is Kind.RUNTRACE:
        return any(first <= start <= last for _, start, _ in sorted(lead.marks)[:1] for first, last in own.windows)
    return bool(own.marks and lead.marks) and (own.marks <= lead.marks or lead.marks <= own.marks)


def _identity(source: Source) -> _Identity:
    try:
        return _read_identity(source.path.resolve(), FileVersion.of(source.path))
    except ProfileError:
        return _Identity()


@lru_cache(maxsize=32)
def _read_identity(path: Path, _version: FileVersion | None) -> _Identity:
    source = Source(path)
    kind = kind_of(source)
    if kind is not None and kind in INFERENCE_READERS:
        return _identity_of_inference(INFERENCE_READERS[kind](source))
    if kind is Kind.RUNTRACE:
        runs = read_runtrace(source).runs
        return _Identity(windows=tuple(zip(runs["start_cycles"], runs["end_cycles"], strict=True)))
    from qprof_jupyter.readers.qualcomm import graph_files  # onnx is slow to import

    if kind is Kind.HTP_GRAPH:
        return _Identity(marks=graph_files.htp_op_marks(source))
    return _Identity(names=frozenset(node.name for node in graph_files.read_graph_file(source)[0].nodes))


def _identity_of_inference(inference: Inference) -> _Identity:
    pieces, names = inference.pieces[inference.pieces["cycles"] > 0], inference.ops["op"]
    marks = zip(pieces["htp_id"], pieces["start_cycles"], pieces["cycles"], strict=True)
    return _Identity(marks=frozenset(marks), names=frozenset(names[~is_inserted(names)]))
