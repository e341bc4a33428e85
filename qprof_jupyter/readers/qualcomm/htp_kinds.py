"""Tell the files of an op trace capture apart, by their first bytes."""

import re
from enum import Enum

from qprof_jupyter.readers.source import Source


class Kind(Enum):
    """Of one capture's files, the first in this order leads."""

    QHAS = "QHAS summary"
    OP_TRACE = "QNN op trace"
    RUNTRACE = "QNN runtrace"
    HTP_GRAPH = "QNN HTP graph"
    LINTING = "QNN linting trace"
    NET = "QNN converter graph"


def _field(name: str, value: str) -> str:
    return rf'"{name}"\s*:\s*"{value}"'


_SIGNS = {
    Kind.QHAS: r'"htp_overall_summary"\s*:|' + _field("(?:artifact_type|type_code)", "QHAS"),
    Kind.OP_TRACE: r'"HTP Op Type"\s*:|' + _field("artifact_type", "OP_TRACE"),
    Kind.RUNTRACE: "|".join(
        [_field("artifact_type", "RUN_TRACE"), _field("name", '[^"]* Runtraces'), r'"(?:stat_)?start_ticks"\s*:']
    ),
    Kind.HTP_GRAPH: "|".join(
        [_field("artifact_type", "HTP_GRAPH"), _field(r"model\.cpp", "htp_graph"), r'"cycles_dominant"\s*:']
    ),
    Kind.LINTING: _field("tid", "Foreground"),
    Kind.NET: r'"(?:model\.cpp|converter_command)"\s*:',
}
_PATTERNS = {kind: re.compile(sign.encode()) for kind, sign in _SIGNS.items()}


def kind_of(source: Source) -> Kind | None:
    if not source.head.lstrip().startswith((b"{", b"[")):
        return None
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(source.head)), None)
