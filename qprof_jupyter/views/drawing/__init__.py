"""The Altair charts that `views.charts` lists."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_GRAMMARS = "rfc3987_syntax"


class _Deferred(ModuleType):
    """Stands in for a module of functions, and imports it when one is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *arguments: getattr(import_module(self.__name__), name)(*arguments)


# Altair imports jsonschema, which imports grammars that take a second to compile and that no chart needs.
if _GRAMMARS not in sys.modules and find_spec(_GRAMMARS):
    sys.modules[_GRAMMARS] = _Deferred(_GRAMMARS)
    try:
        import_module("jsonschema")
    finally:
        del sys.modules[_GRAMMARS]
