"""Qualcomm's profiling logs, in each form that its tools convert them to."""

import re
from collections.abc import Callable

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.format import Format
from qprof_jupyter.readers.qualcomm.ai_hub import is_ai_hub, read_ai_hub
from qprof_jupyter.readers.qualcomm.calls import Log
from qprof_jupyter.readers.qualcomm.delegate_text import is_delegate_text, parse_delegate_text
from qprof_jupyter.readers.qualcomm.log_profile import log_profile
from qprof_jupyter.readers.qualcomm.log_rows import log_header
from qprof_jupyter.readers.qualcomm.provider_csv import parse_provider_csv
from qprof_jupyter.readers.qualcomm.viewer_csv import is_viewer_csv, parse_viewer_csv
from qprof_jupyter.readers.qualcomm.viewer_json import is_viewer_json, parse_viewer_json
from qprof_jupyter.readers.qualcomm.viewer_text import is_viewer_text, parse_viewer_text
from qprof_jupyter.readers.source import Source

_RAW_NAME = re.compile(r"qnn-profiling-data.*\.log$|_qnn\.log$", re.IGNORECASE)
_RAW_LABEL = re.compile(rb"\((?:execute|finalize|load binary)\) time\0|GRAPH_(?:EXECUTE|FINALIZE)\0")


def is_raw_log(source: Source) -> bool:
    """FlatBuffers with no published signature. It is known by the backend's labels, or else by its name."""
    return b"\0\0" in source.head[:64] and bool(_RAW_LABEL.search(source.head) or _RAW_NAME.search(source.path.name))


def _refuse_raw_log(source: Source) -> Profile:
    raise ProfileError(
        f"{source.path.name} is a raw QNN log, which only Qualcomm's SDK can decode. Convert it with "
        "`qnn-profile-viewer --input_log LOG --output profile.csv`, or with `qtld-profile-viewer` if the TFLite "
        "delegate wrote it, and open the result."
    )


def _reader(parse: Callable[[Source], Log]) -> Callable[[Source], Profile]:
    return lambda source: log_profile(parse(source), source)


FORMATS: tuple[Format, ...] = (
    Format("qnn-profile-viewer JSON", is_viewer_json, _reader(parse_viewer_json)),
    Format("AI Hub profile", is_ai_hub, read_ai_hub),
    Format("qnn-profile-viewer CSV", is_viewer_csv, _reader(parse_viewer_csv)),
    Format("ONNX Runtime QNN CSV", lambda source: log_header(source) is not None, _reader(parse_provider_csv)),
    Format("qnn-profile-viewer text", is_viewer_text, _reader(parse_viewer_text)),
    Format("qtld-profile-viewer text", is_delegate_text, _reader(parse_delegate_text)),
    Format("raw QNN log", is_raw_log, _refuse_raw_log, is_accessory=True),
)
