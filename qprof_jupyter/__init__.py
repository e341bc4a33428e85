"""A Jupyter-native profiler for neural-network inference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qprof_jupyter.core.errors import ProfileError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from qprof_jupyter.api import examples
    from qprof_jupyter.api.comparing import compare
    from qprof_jupyter.api.loading import load
    from qprof_jupyter.api.operators import profile_op
    from qprof_jupyter.api.profiling import Profiler, profile
    from qprof_jupyter.api.sweeping import sweep, sweep_op
    from qprof_jupyter.capture.backends import backends
    from qprof_jupyter.capture.chipsets import chipsets
    from qprof_jupyter.capture.remote.adb import devices
    from qprof_jupyter.capture.remote.target import describe_target
    from qprof_jupyter.comparison import Comparison
    from qprof_jupyter.panel import ProfilerPanel
    from qprof_jupyter.report import Report
    from qprof_jupyter.sweep_result import Sweep

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "ProfileError",
    "Profiler",
    "ProfilerPanel",
    "Report",
    "Sweep",
    "backends",
    "chipsets",
    "compare",
    "describe_target",
    "devices",
    "examples",
    "load",
    "profile",
    "profile_op",
    "sweep",
    "sweep_op",
]

# Imported on first use, so that `%load_ext` does not wait for pandas and the runtime.
_HOMES = {
    "Comparison": "comparison",
    "compare": "api.comparing",
    "Profiler": "api.profiling",
    "ProfilerPanel": "panel",
    "Sweep": "sweep_result",
    "sweep": "api.sweeping",
    "sweep_op": "api.sweeping",
    "Report": "report",
    "backends": "capture.backends",
    "chipsets": "capture.chipsets",
    "describe_target": "capture.remote.target",
    "devices": "capture.remote.adb",
    "load": "api.loading",
    "profile": "api.profiling",
    "profile_op": "api.operators",
    "_profile_lifted": "api.lifting",
}


def __getattr__(name: str) -> Any:
    if name == "examples":
        return import_module(f"{__name__}.api.examples")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": f"{__name__}.server"}]


def load_ipython_extension(shell: "InteractiveShell") -> None:
    import_module(f"{__name__}.magics").register(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    import_module(f"{__name__}.magics").unregister(shell)
