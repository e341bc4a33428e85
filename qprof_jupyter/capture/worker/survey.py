"""Say what this machine offers, for a caller on another. The folder's request lists plugin packages to look for."""

import contextlib
import json
import re
import statistics
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import onnxruntime as ort

from .machine import describe_machine
from .protocol import REQUEST, RESULT


def main(folder: Path) -> None:
    survey = {
        "machine": describe_machine(),
        "clock_mhz": _clock_mhz(),
        "chipset_names": _chipset_names(),
        "providers": ort.get_available_providers(),
        "plugins": [name for name in json.loads((folder / REQUEST).read_bytes()) if find_spec(name)],
    }
    (folder / RESULT).write_text(json.dumps(survey), encoding="utf-8")


def _clock_mhz() -> float | None:
    """The mean over the cores, as psutil gives it for a local profile."""
    limits = map(_read, Path("/sys/devices/system/cpu").glob("cpu[0-9]*/cpufreq/scaling_max_freq"))
    clocks = [int(khz) / 1e3 for khz in limits if khz.isdecimal()]
    clocks = clocks or [float(mhz) for mhz in re.findall(r"cpu MHz\s*: ([\d.]+)", _read(Path("/proc/cpuinfo")))]
    return round(statistics.mean(clocks or [0])) or None


def _chipset_names() -> list[str]:
    """As Android, Qualcomm's kernel driver and the device tree give it. The tree lists the board first."""
    android = ""
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        android = subprocess.check_output(["getprop", "ro.soc.model"], text=True, timeout=5).strip()
    tree = _read(Path("/proc/device-tree/compatible")).split("\0")
    return [name for name in (android, _read(Path("/sys/devices/soc0/machine")), *reversed(tree)) if name]


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


if __name__ == "__main__":
    main(Path(sys.argv[1]))
