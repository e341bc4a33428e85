"""What the BF16 compiler (VAIML) says of its partitioning."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.header import column_name, find_header
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.ryzenai.kinds import COLUMNS, Kind
from qprof_jupyter.readers.ryzenai.nodes import CPU, NPU, Node
from qprof_jupyter.readers.source import Source

REFUSED, SENT_BACK = "refused", "sent back"
_COUNT = re.compile(r"\d{1,18}|\d{1,3}([,.\s])\d{3}(\1\d{3}){0,4}")
_SUBGRAPH = re.compile(r"vaiml_par_(\d{1,9})", re.IGNORECASE)
_FIGURE = re.compile(r"number of \w+ (in the model|\w+ by vaiml)|gops (of the model|\w+ by vaiml)|device( data type)?")


class _Reason(msgspec.Struct):
    reason: str | None = None
    node_name: str = ""
    name: str = ""
    op_type: str | None = None


class PassSummary(NamedTuple):
    figures: dict[str, str]  # by label, in lower case
    on_npu: set[int]  # the subgraphs that it lists as offloaded

    def subgraphs(self, verb: str) -> int | None:
        count = re.match(r"\d{1,9}", self.figures.get(f"number of subgraphs {verb} by vaiml", ""))
        return int(count[0]) if count else None


def read_text(source: Source) -> str:
    with source.open() as stream:
        return stream.read().decode(errors="replace")


def read_operations(source: Source) -> list[Node]:
    nodes = {}
    for row in _rows(source, Kind.OPERATIONS):
        name, count = row["node"], re.sub(r"[.,]0{1,2}$", "", row["ops"])
        if count and not _COUNT.fullmatch(count):
            raise ProfileError(
                f"{source.path.name} gives {count!r} operations for {name}, which is not a whole number. "
                "Use the file as the compiler wrote it."
            )
        nodes[name] = Node(name, name=name, operations=int(re.sub(r"\D", "", count)) if count else None)
    *rest, last = nodes.values()
    is_total = last.node.lower() in ("total", "sum") and last.operations == sum(node.operations or 0 for node in rest)
    return rest if is_total else [*rest, last]  # a spreadsheet's user may have added it


def read_partition_trace(source: Source) -> list[Node]:
    nodes = {}
    for row in _rows(source, Kind.PARTITION_TRACE):
        place, status = row["subgraph/customop"], row["status"]
        node = nodes[row["node"]] = Node(row["node"], row["type"] or None, name=row["node"])
        if subgraph := _SUBGRAPH.search(place):
            node.device, node.subgraph = NPU, int(subgraph[1])
        elif not place:
            accepted = status.lower() == "supported"
            node.device, node.stage = CPU, SENT_BACK if accepted else REFUSED if status else None
            node.reason = None if accepted else status or None
    return list(nodes.values())


def read_reasons(source: Source) -> list[Node]:
    entries = {entry.node_name or entry.name: entry for entry in read_json(source, list[_Reason])}
    return [
        Node(name, entry.op_type, CPU, name=name, reason=entry.reason, stage=REFUSED) for name, entry in entries.items()
    ]


def read_pass_summary(source: Source) -> PassSummary:
    """Only known labels are kept: `Model` is one of the user's paths."""
    summary, subgraph = PassSummary({}, set()), None
    for line in read_text(source).splitlines():
        label, _, value = line.partition(":")
        label, value = column_name(label), value.strip()
        if label.startswith("subgraph") and (block := _SUBGRAPH.search(label)):
            subgraph = int(block[1])
            summary.on_npu.add(subgraph)
        elif subgraph is not None and label == "type" and value.upper() == CPU:
            summary.on_npu.discard(subgraph)
        elif _FIGURE.fullmatch(label):
            summary.figures[label] = value
    if not summary.figures:
        raise ProfileError(f"{source.path.name} is cut off before its figures. Copy it again.")
    return summary


def annotate(nodes: Sequence[Node], others: Sequence[Node]) -> None:
    """Add what another file says of the same nodes. One that it puts on the NPU and that is not there was sent back."""
    by_name = {other.name: other for other in others}
    for node in nodes:
        if other := by_name.get(node.likely_name):
            node.name, node.op_type, node.device = (
                other.name,
                node.op_type or other.op_type,
                node.device or other.device,
            )
            node.operations = node.operations if other.operations is None else other.operations
            if node.device == CPU:
                node.reason = other.reason or node.reason
                node.stage = SENT_BACK if other.device == NPU else other.stage or node.stage
            elif other.subgraph is not None:
                node.subgraph = other.subgraph


def send_back(nodes: Sequence[Node], final: PassSummary) -> None:
    """Supported is not offloaded: whole subgraphs return to the CPU when they fail to compile or are too small."""
    if final.subgraphs("offloaded") != len(final.on_npu):
        return
    for node in nodes:
        if node.subgraph is not None and node.subgraph not in final.on_npu:
            node.device, node.subgraph, node.stage = CPU, None, SENT_BACK


def _rows(source: Source, kind: Kind) -> list[dict[str, str]]:
    header = find_header(source, COLUMNS[kind])
    lines = read_text(source).splitlines()[header.line + 1 :] if header else []
    empty = ProfileError(f"{source.path.name} lists no nodes. Compile the model again.")
    if not header:
        raise empty
    try:
        table = list(csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ProfileError(f"{source.path.name} is damaged ({error}). Copy it again.") from error
    rows, width = [], len(header.names)
    for cells in table:
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            continue
        if len(cells) < len(COLUMNS[kind]):
            raise ProfileError(f"{source.path.name} is cut off or damaged at {cells[0][:60]!r}. Copy it again.")
        cells = _rejoin(cells, width, kind, header.delimiter) if any(cells[width:]) else cells
        rows.append(dict(zip(header.names, cells + [""] * width, strict=False)))
    if named := [row for row in rows if row["node"]]:
        return named
    raise empty


def _rejoin(cells: list[str], width: int, kind: Kind, delimiter: str) -> list[str]:
    """Nothing is quoted, so a comma in a name or a status splits it. The column after the name shows where it ends."""
    if kind is Kind.OPERATIONS:
        ends = [at for at in range(1, len(cells)) if cells[at].isdigit()][-1:]
    else:
        places = [at - 1 for at in range(2, len(cells)) if not cells[at] or _SUBGRAPH.search(cells[at])]
        ends = places[:1]
    end = ends[0] if ends else 1
    cells = [delimiter.join(cells[:end]), *cells[end:]]
    return [*cells[: width - 1], ", ".join(cells[width - 1 :])]
