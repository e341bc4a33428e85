"""The `qprof` command."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import qprof_jupyter as qp
from qprof_jupyter import flags

if TYPE_CHECKING:
    from qprof_jupyter.report import Report

REGRESSED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_WRITERS = {"html": "to_html", "csv": "to_csv", "json": "to_json", "save": "save"}


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    try:
        return arguments.command(arguments) or 0
    except qp.ProfileError as error:
        print(f"qprof: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("qprof", description="Profile ONNX models, and read vendors' profiles.")
    parser.add_argument("-v", "--version", action="version", version=f"qprof {qp.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="profile a model")
    run.set_defaults(command=_run)
    run.add_argument("model", help="an .onnx or .ort file")
    run.add_argument("--inputs", metavar="NPZ", help="arrays by input name, as numpy.savez writes them")
    flags.add_measuring(run)
    flags.add_model(run)
    _add_exports(run)

    show = commands.add_parser("show", help="summarise or convert a recorded profile")
    show.set_defaults(command=_show)
    show.add_argument("path", help="a file or folder in any known format")
    show.add_argument("--warmup", type=int, help="leading runs to set apart; by default they are detected")
    flags.add_recorded(show)
    _add_exports(show)

    compare = commands.add_parser("compare", help="say how b differs from a")
    compare.set_defaults(command=_compare)
    compare.add_argument("a", help="a model or a recorded profile")
    compare.add_argument("b", help="another")
    compare.add_argument(
        "--max-slowdown", type=_percentage, metavar="N%", help="exit with status 1 if b is slower by more"
    )
    compare.add_argument("--inputs", metavar="NPZ", help="arrays by input name, as numpy.savez writes them")
    for add in (flags.add_measuring, flags.add_model, flags.add_second_side, flags.add_output):
        add(compare)

    devices = commands.add_parser("devices", help="list adb devices, or describe one target")
    devices.set_defaults(command=_devices)
    devices.add_argument("target", nargs="?", help="ssh://user@host or adb://SERIAL")

    view = commands.add_parser("view", help="browse the profiles beneath a folder")
    view.set_defaults(command=_view)
    view.add_argument("folder", type=Path, nargs="?", default=Path())
    view.add_argument("-b", "--bind", default="localhost", help="the address to listen on")
    view.add_argument("-p", "--port", type=int, help="by default 8888, or the next free one")
    view.add_argument("-n", "--no-browser", action="store_true", help="only print the address")
    view.add_argument("-t", "--token", help="by default a random one")
    return parser


def _add_exports(parser: argparse.ArgumentParser) -> None:
    flags.add_output(parser)
    parser.add_argument("--csv", type=flags.new_file, metavar="PATH", help="write the op table")
    parser.add_argument("--json", type=flags.new_file, metavar="PATH", help="write the tables, for other programs")
    parser.add_argument("-o", "--save", type=flags.new_file, metavar="PATH", help="write a .qprof file")


def _run(arguments: argparse.Namespace) -> None:
    _deliver(qp.profile(arguments.model, _inputs(arguments.inputs), **flags.profile_arguments(arguments)), arguments)


def _show(arguments: argparse.Namespace) -> None:
    for flag in _WRITERS:
        if getattr(arguments, flag) and getattr(arguments, flag).resolve() == Path(arguments.path).resolve():
            raise qp.ProfileError(
                f"--{flag} would write over {arguments.path}, which is being read. Name another file."
            )
    _deliver(qp.load(arguments.path, model=arguments.source_model, warmup=arguments.warmup), arguments)


def _compare(arguments: argparse.Namespace) -> int:
    inputs = _inputs(arguments.inputs)
    comparison = qp.compare(arguments.a, arguments.b, inputs=inputs, **flags.compare_arguments(arguments))
    comparison.top = arguments.top
    if arguments.html:
        comparison.to_html(arguments.html)
    _print(comparison)
    if arguments.max_slowdown is None:
        return 0
    regressions = comparison.regressions(arguments.max_slowdown)
    for row in regressions.to_dict("records"):
        _print(f"\nRegression: {row['model']}, {row['workload']}, is {row['slowdown']:.1%} slower.")
    return REGRESSED if len(regressions) else 0


def _percentage(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)? ?%", text):  # 0.05 might mean either 5 % or 0.05 %
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage such as 5%")
    return float(text[:-1]) / 100


def _devices(arguments: argparse.Namespace) -> None:
    if arguments.target is None:
        devices = qp.devices()
        _print(devices.to_string(index=False, na_rep="") if len(devices) else "adb sees no device.")
        return
    for name, value in qp.describe_target(arguments.target).items():
        _print(f"{name:<14}{', '.join(value) if isinstance(value, list) else value or 'unknown'}")


def _view(arguments: argparse.Namespace) -> None:
    from qprof_jupyter.server import serve

    serve(arguments.folder, arguments.bind, arguments.port, arguments.token, not arguments.no_browser)


def _inputs(path: str | None) -> dict[str, object] | None:
    import zipfile

    import numpy as np

    if path is None:
        return None
    try:
        with Path(path).open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise qp.ProfileError(f"Cannot read the inputs {path} ({error}). Write them with numpy.savez.") from error


def _deliver(report: "Report", arguments: argparse.Namespace) -> None:
    report = qp.Report(report.profile, top=arguments.top)
    for flag, writer in _WRITERS.items():
        if path := getattr(arguments, flag):
            getattr(report, writer)(path)
    _print(report)


def _print(what: object) -> None:
    sys.stdout.buffer.write(f"{what}\n".encode(sys.stdout.encoding, "replace"))  # a Windows pipe may lack µ or ×


if __name__ == "__main__":
    sys.exit(main())
