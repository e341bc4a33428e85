"""Execution providers by name, and what each needs to be profiled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import onnxruntime as ort
import pandas as pd

from qprof_jupyter.capture import htp
from qprof_jupyter.capture.worker import CPU, Request
from qprof_jupyter.capture.worker.sessions import registered_plugins
from qprof_jupyter.core.devices import NOT_A_DEVICE, device_of
from qprof_jupyter.core.errors import ProfileError


@dataclass(frozen=True)
class Backend:
    name: str
    provider: str
    install: str = ""
    plugin: str | None = None  # the Python package that ships it as a plugin
    behind: str | None = None  # the provider that takes what this one refuses, ahead of the CPU
    tracing_options: Mapping[str, str] = field(default_factory=dict)


BACKENDS = (
    Backend("cpu", CPU),
    Backend("htp", htp.PROVIDER, 'pip install onnxruntime-qnn (the extra "qnn")', plugin="onnxruntime_qnn"),
    Backend("cuda", "CUDAExecutionProvider", "pip install onnxruntime-gpu"),
    Backend("tensorrt", "TensorrtExecutionProvider", "pip install onnxruntime-gpu", behind="CUDAExecutionProvider"),
    Backend("openvino", "OpenVINOExecutionProvider", "pip install onnxruntime-openvino"),
    Backend("coreml", "CoreMLExecutionProvider", "ONNX Runtime for macOS"),
    Backend("directml", "DmlExecutionProvider", "pip install onnxruntime-directml"),
    Backend(
        "vitisai",
        "VitisAIExecutionProvider",
        "AMD's Ryzen AI software",
        tracing_options={"ai_analyzer_profiling": "True", "ai_analyzer_visualization": "True"},
    ),
    Backend("cann", "CANNExecutionProvider", "pip install onnxruntime-cann"),
)


def backends() -> pd.DataFrame:
    """The backends that this machine offers. Pass a `backend` or a `provider` to `qp.profile`."""
    rows = [
        (backend.name, backend.provider, device_of(backend.provider), backend.name == "htp" and htp.is_emulated())
        for backend in _offered()
    ]
    return pd.DataFrame(rows, columns=["backend", "provider", "device", "emulated"])


def find_backend(name: str | None, must_be_here: bool = True) -> Backend:
    return choose_backend(name, _offered(), "This machine", must_be_here)


def choose_backend(name: str | None, offered: list[Backend], machine: str, must_be_offered: bool = True) -> Backend:
    wanted = _short(str(name or "cpu"))
    known = [backend for backend in (*offered, *BACKENDS) if wanted in (backend.name, _short(backend.provider))]
    if known and (known[0] in offered or not must_be_offered):
        return known[0]
    how = f"with {known[0].install}" if known else "by registering its plugin, or with a build that has it"
    names = ", ".join(backend.name for backend in offered)
    raise ProfileError(f"The backend {name!r} is not available. {machine} has: {names}. Get it there {how}.")


def on_backend(request: Request, backend: Backend, options: Mapping[str, Any]) -> Request:
    if backend.provider == CPU:
        if options:
            raise ProfileError(f"The CPU takes no provider options, such as {next(iter(options))!r}. Choose a backend.")
        return request
    given = htp.provider_options(options) if backend.provider == htp.PROVIDER else options
    chain = [(backend.provider, {key: str(value) for key, value in given.items()})]
    chain += [(provider, {}) for provider in (backend.behind, CPU) if provider]
    plugin = registered_plugins().get(backend.provider, backend.plugin)
    plugins = {backend.provider: plugin} if plugin else {}
    return replace(request, providers=chain, plugins=plugins, tracing_options=dict(backend.tracing_options))


def backends_among(providers: list[str], plugins: list[str]) -> list[Backend]:
    present = [provider for provider in providers if provider != NOT_A_DEVICE]
    listed = [backend for backend in BACKENDS if backend.provider in present or backend.plugin in plugins]
    others = [provider for provider in present if provider not in {backend.provider for backend in BACKENDS}]
    return listed + [Backend(_short(provider), provider) for provider in others]


def _offered() -> list[Backend]:
    plugins = [backend.plugin for backend in BACKENDS if backend.plugin and find_spec(backend.plugin)]
    return backends_among(ort.get_available_providers(), plugins)


def _short(name: str) -> str:
    return name.lower().removesuffix("executionprovider")
