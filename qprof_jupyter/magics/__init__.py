"""The IPython extension. It imports nothing heavy until a magic runs."""

from IPython.core.interactiveshell import InteractiveShell

from qprof_jupyter.magics.cell import CellTransformer
from qprof_jupyter.magics.commands import NAMES, ProfileMagics
from qprof_jupyter.magics.operator import OperatorMagics
from qprof_jupyter.magics.sweep import SweepMagics


def register(shell: InteractiveShell) -> None:
    unregister(shell)
    magics = ProfileMagics(shell)
    for name in NAMES:
        shell.register_magic_function(magics.profile, "line_cell", name)
    shell.register_magic_function(OperatorMagics(shell).profile_op, "line", "profile_op")
    shell.register_magic_function(SweepMagics(shell).profile_sweep, "line", "profile_sweep")
    shell.input_transformers_post.append(CellTransformer(shell, NAMES))


def unregister(shell: InteractiveShell) -> None:
    transformers = shell.input_transformers_post
    transformers[:] = [other for other in transformers if type(other).__module__ != CellTransformer.__module__]
    for table in shell.magics_manager.magics.values():
        for name, magic in list(table.items()):
            if str(getattr(magic, "__module__", "")).startswith(f"{__name__}."):
                del table[name]
