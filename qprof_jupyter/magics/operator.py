"""`%profile_op`."""

import argparse
import re
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

import qprof_jupyter as qp
from qprof_jupyter import flags
from qprof_jupyter.magics.shared import Parser, show_report, usage_errors


def _value(text: str) -> int | float | str:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def _values(text: str) -> Any:
    values = [_value(part) for part in text.strip("[]").split(",") if part]
    return values[0] if len(values) == 1 and not text.startswith("[") else values


def _input(text: str) -> Any:
    import numpy as np  # loading the extension must stay quick

    if text.lower() in ("none", "scalar"):
        return None if text.lower() == "none" else ()
    if re.fullmatch(r"\d+([x×]\d+)*", text):
        return tuple(map(int, re.findall(r"\d+", text)))
    values = np.array(_values(text.removeprefix("=")))
    if not re.fullmatch(r"\[.*\]|=.+", text) or values.dtype.kind not in "if":
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape (1x64), values ([1,-1] or =0.5), scalar or none")
    return values.astype(np.float32 if values.dtype.kind == "f" else np.int64)


def _attribute(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, _values(value)


_PARSER = Parser("%profile_op", "Profile one operator alone.")
_PARSER.add_argument("op_type", help="such as Conv")
_PARSER.add_argument("inputs", nargs="+", type=_input, help="a shape (1x64), values ([1,-1] or =0.5), scalar or none")
_PARSER.add_argument("--attribute", action="append", type=_attribute, metavar="NAME=VALUE", help="repeat for more")
_PARSER.add_argument("--dtype", type=_values, default="float32", help="one type, or one for each input: uint8,int8")
_PARSER.add_argument("--domain", help="such as com.microsoft")
_PARSER.add_argument("--constants", type=lambda text: _values(f"[{text}]"), help="the constant inputs: 1,2 or W,B")
flags.add_model(_PARSER)


class OperatorMagics:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell

    def profile_op(self, line: str) -> None:
        arguments = _PARSER.parse_line(line)
        passed = flags.profile_arguments(arguments)
        if passed.pop("shapes"):
            _PARSER.error("--shape is for a model. List the operator's shapes after its type.")
        with usage_errors():
            report = qp.profile_op(
                arguments.op_type,
                arguments.inputs,
                dtype=arguments.dtype,
                attributes=dict(arguments.attribute or ()),
                domain=arguments.domain,
                constants=arguments.constants,
                **passed,
            )
            show_report(self.shell, report, arguments)

    profile_op.__doc__ = _PARSER.format_help()
