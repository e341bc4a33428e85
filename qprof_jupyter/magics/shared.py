"""What the magics have in common: their flags, their errors, and how they hand over a result."""

import argparse
import contextlib
import keyword
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NoReturn

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

import qprof_jupyter as qp
from qprof_jupyter import flags

if TYPE_CHECKING:
    from qprof_jupyter.report import Report
    from qprof_jupyter.views.display import Displayed


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, description=description, add_help=False, allow_abbrev=False)
        self.add_argument("-o", "--output", metavar="NAME", type=variable, help="keep the report in this variable")
        self.add_argument("-q", "--quiet", action="store_true", help="do not show the report")
        flags.add_measuring(self)
        flags.add_output(self)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage()}")

    def parse_line(self, line: str) -> argparse.Namespace:
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.escape = True, ""  # a backslash belongs to a Windows path
        words.commenters = ""  # only a word that starts with # begins a comment, so that run#1.html stays whole
        try:
            return self.parse_args(list(takewhile(lambda word: not word.startswith("#"), words)))
        except ValueError as error:
            self.error(str(error))


def variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise argparse.ArgumentTypeError(f"{name!r} is not a valid variable name")
    return name


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except qp.ProfileError as error:
        raise UsageError(str(error)) from None


def show(shell: InteractiveShell, result: "Displayed", arguments: argparse.Namespace) -> None:
    if arguments.output:
        shell.user_ns[arguments.output] = result
    if not arguments.quiet:
        display(result)
    if arguments.html:
        result.to_html(arguments.html)


def show_report(shell: InteractiveShell, report: "Report", arguments: argparse.Namespace) -> None:
    show(shell, qp.Report(report.profile, top=arguments.top), arguments)
