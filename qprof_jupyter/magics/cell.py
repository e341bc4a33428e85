"""Run a magic's body as IPython would run an ordinary cell.

A nested `run_cell` would report a failed cell as fine, so the body is compiled and evaluated here.
"""

import ast
import inspect
from collections.abc import Sequence
from types import CodeType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell


def _source(shell: InteractiveShell, body: str) -> str:
    """The body as Python, padded for the magic's line and for the blank ones that IPython drops after it."""
    blank_lines = body.removesuffix(body.lstrip()).count("\n")
    return "#\n" + "\n" * blank_lines + str(shell.transform_cell(body))


class Cell:
    def __init__(self, shell: InteractiveShell, body: str) -> None:
        self._shell = shell
        source = _source(shell, body)
        running = shell.displayhook.exec_result
        number = getattr(running, "execution_count", None) or shell.execution_count
        filename = shell.compile.cache(source, number)
        statements = shell.transform_ast(shell.compile.ast_parse(source, filename)).body
        shows_last = statements and isinstance(statements[-1], ast.Expr) and shell.ast_node_interactivity != "none"
        silenced = shell.displayhook.semicolon_at_end_of_expression(source)
        last = statements.pop().value if shows_last and not silenced else ast.Constant(None)
        compiler: Any = shell.compile  # its stub does not know that it takes syntax trees
        with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if shell.autoawait else 0):
            self._parts: list[CodeType] = [
                compiler(ast.Module(statements, []), filename, "exec"),
                compiler(ast.fix_missing_locations(ast.Expression(last)), filename, "eval"),
            ]

    @property
    def is_async(self) -> bool:
        return any(code.co_flags & inspect.CO_COROUTINE for code in self._parts)

    def run(self) -> Any:
        """Return the value of the last expression."""
        for code in self._parts:
            value = eval(code, self._shell.user_global_ns, self._shell.user_ns)
        return value

    async def run_async(self) -> Any:
        for code in self._parts:
            value = eval(code, self._shell.user_global_ns, self._shell.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                value = await value
        return value


class CellTransformer:
    """Does what a magic cannot do once it runs: be awaited on the kernel's event loop, or fail before it starts."""

    def __init__(self, shell: InteractiveShell, names: Sequence[str]) -> None:
        self._shell = shell
        self._calls = tuple(f"get_ipython().run_cell_magic({name!r}, " for name in names)

    def __call__(self, lines: list[str]) -> list[str]:
        if len(lines) != 1 or not lines[0].startswith(self._calls):
            return lines
        call: Any = ast.parse(lines[0], mode="eval").body
        cell = Cell(self._shell, call.args[2].value)  # a SyntaxError raised here is shown without our frames
        return [f"await {lines[0]}"] if cell.is_async else lines
