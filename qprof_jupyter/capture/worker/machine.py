"""Say what the worker runs on."""

import contextlib
import os
import platform
from pathlib import Path
from typing import Any

import onnxruntime as ort


def describe_machine() -> dict[str, Any]:
    """The kind of machine, and nothing that names this one."""
    cpuinfo = {}
    with contextlib.suppress(OSError):
        for line in reversed(Path("/proc/cpuinfo").read_text().splitlines()):
            key, _, value = line.partition(":")
            cpuinfo[key.strip()] = value.strip()
    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "cpu": cpuinfo.get("model name") or cpuinfo.get("Hardware") or platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "onnxruntime": ort.__version__,
    }
