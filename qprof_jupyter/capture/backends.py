"""Choose execution providers by name."""

from collections.abc import Mapping
from typing import Any

import onnxruntime as ort

from qprof_jupyter.capture.worker import CPU
from qprof_jupyter.core.errors import ProfileError


def backend_names() -> list[str]:
    return sorted(map(_short, ort.get_available_providers()), key=lambda name: name != "cpu")


def providers_for(backend: str | None, options: Mapping[str, Any] | None) -> list[tuple[str, dict[str, str]]]:
    available = {_short(name): name for name in ort.get_available_providers()}
    provider = available.get(_short(backend or "cpu"))
    if provider is None:
        raise ProfileError(
            f"The backend {backend!r} is not available. This machine has: {', '.join(available)}. "
            "Install an ONNX Runtime build or plugin that provides it."
        )
    chosen = (provider, {key: str(value) for key, value in (options or {}).items()})
    return [chosen] if provider == CPU else [chosen, (CPU, {})]


def _short(name: str) -> str:
    return name.lower().removesuffix("executionprovider")
