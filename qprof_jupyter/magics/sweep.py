"""`%profile_sweep`."""

import argparse
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

import qprof_jupyter as qp
from qprof_jupyter import flags
from qprof_jupyter.magics.shared import Parser, show, usage_errors


def _words(text: str) -> list[str]:
    return text.split(",")


def _numbers(text: str) -> list[int]:
    return [int(word) for word in _words(text)]


def _named(text: str) -> tuple[str, list[str]]:
    name, equals, values = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE,VALUE")
    return name, _words(values)


def _sizes(text: str) -> tuple[str, list[Any]]:
    name, values = _named(text)
    return name, [flags.shape(f"{name}={value}")[1] for value in values]


_PARSER = Parser("%profile_sweep", "Profile every combination of the values given. Separate values with commas.")
_PARSER.add_argument("models", nargs="+", help="model files, or variables that hold models")
_PARSER.add_argument("--threads", type=_numbers, metavar="1,2")
_PARSER.add_argument("--backend", type=_words, metavar="cpu,htp")
_PARSER.add_argument("--soc", type=_words, metavar="SM8650,SM8750")
_PARSER.add_argument("--target", type=_words, metavar="URL,URL")
_PARSER.add_argument("--shape", action="append", type=_sizes, metavar="NAME=1,8", help="repeat for more")
_PARSER.add_argument("--option", action="append", type=_named, metavar="KEY=A,B", help="repeat for more")
_PARSER.add_argument("--results", metavar="FOLDER", help="keep the reports here, and resume from them")
_PARSER.add_argument("--executor", metavar="NAME", help="a variable that holds an executor or a Dask client")


class SweepMagics:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell

    def profile_sweep(self, line: str) -> None:
        arguments, variables = _PARSER.parse_line(line), self.shell.user_ns
        swept = {name: getattr(arguments, name) for name in ("threads", "backend", "soc", "target")}
        swept |= {"shapes": dict(arguments.shape or ()), "options": dict(arguments.option or ())}
        with usage_errors():
            sweep = qp.sweep(
                [variables.get(name, name) for name in arguments.models],
                executor=variables.get(arguments.executor, arguments.executor),
                results=arguments.results,
                **{name: values for name, values in swept.items() if values},
                **flags.measuring_arguments(arguments),
            )
            show(self.shell, sweep, arguments)

    profile_sweep.__doc__ = _PARSER.format_help()
