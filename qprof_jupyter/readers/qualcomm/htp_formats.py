"""The formats that Qualcomm's op trace and linting readers write, and the converter's graph."""

from qprof_jupyter.readers.format import Format
from qprof_jupyter.readers.qualcomm.htp_capture import read_capture
from qprof_jupyter.readers.qualcomm.htp_companions import leader_of
from qprof_jupyter.readers.qualcomm.htp_kinds import Kind, kind_of
from qprof_jupyter.readers.source import Source


def _capture_key(source: Source) -> str:
    return f"HTP capture {leader_of(source).path.name}"


def _format(kind: Kind) -> Format:
    is_accessory = kind is Kind.NET
    return Format(kind.value, lambda source: kind_of(source) is kind, read_capture, _capture_key, is_accessory)


FORMATS = tuple(map(_format, Kind))
