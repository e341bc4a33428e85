"""The flags that the magics and the command line share."""

import argparse
import re
from pathlib import Path
from typing import Any

_MEASURING = ("level", "runs", "warmup", "memory_hz")
_PASSED_ON = ("target", "soc", "compile_only", "artifacts", "timeout")
_NEED_A_MODEL = ("level", "runs", "shape", "backend", "threads", "option", "inputs", *_PASSED_ON)


def add_measuring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--level", help="basic (latency), detailed (every op; the default) or optrace (threads, memory)"
    )
    parser.add_argument("--memory-hz", type=float, help="how often level optrace samples the process's memory")
    parser.add_argument("--runs", type=int, help="steady runs to measure; by default they fill a time budget")
    parser.add_argument("--warmup", type=int, help="leading runs to set apart; by default they are detected")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        action="append",
        type=shape,
        metavar="NAME=SIZE",
        help="a dimension (batch_size=1) or a whole input (input=1x3x224x224); repeat for more",
    )
    parser.add_argument("--backend", help="cpu, or an execution provider by short or full name")
    parser.add_argument("--threads", type=int, help="threads within an op")
    parser.add_argument("--option", action="append", type=_pair, metavar="KEY=VALUE", help="a provider option")
    parser.add_argument("--target", metavar="URL", help="another machine, ssh://user@host or adb://SERIAL")
    parser.add_argument("--soc", help="the Snapdragon to compile for, such as SM8750")
    parser.add_argument("--compile-only", action="store_true", default=None, help="partition for the NPU; do not run")
    parser.add_argument("--artifacts", metavar="FOLDER", help="keep the backend's raw files here")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop a backend that gets no further")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--top", type=_positive, default=15, help="how many ops to list")
    parser.add_argument("--html", type=new_file, metavar="PATH", help="also write the report to this file")


def add_recorded(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", dest="source_model", metavar="ONNX", help="the model that a recording was made from")


def add_second_side(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vs-backend", metavar="BACKEND", help="the second side's, where it differs")
    parser.add_argument("--vs-threads", type=int, metavar="THREADS", help="the second side's, where it differs")
    parser.add_argument("--vs-target", metavar="URL", help="the second side's, where it differs")


def compare_arguments(flags: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `qp.compare`."""
    arguments = profile_arguments(flags)
    seconds = {"backend": flags.vs_backend, "threads": flags.vs_threads, "target": flags.vs_target}
    return arguments | {name: (arguments.get(name), second) for name, second in seconds.items() if second is not None}


def profile_arguments(flags: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `qp.profile` that the measuring and model flags stand for."""
    return _given(flags, (*_MEASURING, *_PASSED_ON)) | {
        "shapes": dict(flags.shape) if flags.shape else None,
        "backend": flags.backend,
        "threads": flags.threads,
        "options": dict(flags.option) if flags.option else None,
    }


def measuring_arguments(flags: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `qp.Profiler`, for the flags that were given."""
    return _given(flags, _MEASURING)


def _given(flags: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(flags, name)) is not None}


def needing_a_model(flags: argparse.Namespace) -> list[str]:
    """The given flags that mean nothing for a profile that is already recorded."""
    return [f"--{name.replace('_', '-')}" for name in _NEED_A_MODEL if getattr(flags, name, None) is not None]


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return key, value


def shape(text: str) -> tuple[str, int | tuple[int, ...]]:
    name, value = _pair(text)
    if not re.fullmatch(r"\d+([x×,]\d+)*", value):
        raise argparse.ArgumentTypeError(f"{value!r} is not a size such as 128 or 1x3x224x224")
    dims = tuple(map(int, re.findall(r"\d+", value)))
    return name, dims[0] if len(dims) == 1 else dims


def new_file(text: str) -> Path:
    path = Path(text).expanduser().absolute()  # the cell may change the working directory
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a folder. Name a file, such as report.html")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder of {text!r} does not exist. Create it first")
    return path


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
