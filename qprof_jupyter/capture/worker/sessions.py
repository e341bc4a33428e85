"""Make a session as a request describes it."""

import contextvars
import time
from concurrent import futures
from importlib import import_module
from pathlib import Path
from typing import Any

import onnxruntime as ort

from .protocol import CPU, Progress, Request


def create_session(request: Request, options: Any, progress: Progress) -> tuple[Any, float]:
    """Compiling can take minutes, so it runs on another thread while this one reports and can be interrupted."""
    pool = futures.ThreadPoolExecutor(1)
    creation = pool.submit(contextvars.copy_context().run, _create, request, options)
    try:
        while not futures.wait([creation], timeout=0.2).done:
            progress("Creating a session", 0)
    except KeyboardInterrupt:
        options.set_load_cancellation_flag(True)
        raise
    finally:
        pool.shutdown(wait=creation.done())
    return creation.result()


def _create(request: Request, options: Any) -> tuple[Any, float]:
    """A session, and the microseconds that making it took."""
    options.log_severity_level = 4  # whatever matters is raised
    if request.threads is not None:
        options.intra_op_num_threads = request.threads
    for key, value in request.config.items():
        options.add_session_config_entry(key, value)
    for name, size in request.dimensions.items():
        options.add_free_dimension_override_by_name(name, size)
    for name, place in request.plugins.items():
        if name not in ort.get_available_providers():
            library = place if Path(place).is_file() else import_module(place).get_library_path()
            ort.register_execution_provider_library(name, library)
    providers: list[tuple[str, dict[str, str]]] | None = request.providers
    devices = sorted(_devices(), key=lambda device: device.device.type != ort.OrtHardwareDeviceType.NPU)
    plugins = registered_plugins()
    if any(name in plugins for name, _ in request.providers):  # asked for by name, a plugin silently becomes the CPU
        providers = None
        for name, provider_options in request.providers:
            if name != CPU:
                matching = [device for device in devices if device.ep_name == name]
                options.add_provider_for_devices(matching[:1], provider_options)
    started = time.perf_counter()
    session = ort.InferenceSession(
        request.model, options, providers, disabled_optimizers=request.disabled_optimizers, enable_fallback=0
    )
    return session, (time.perf_counter() - started) * 1e6


def registered_plugins() -> dict[str, str]:
    """The library of each plugin provider in this process."""
    plugins = [device for device in _devices() if "library_path" in device.ep_metadata]
    return {device.ep_name: device.ep_metadata["library_path"] for device in plugins}


def _devices() -> list[Any]:
    """A board's runtime may be older than plugins."""
    return list(ort.get_ep_devices()) if hasattr(ort, "get_ep_devices") else []


def describe_interface(session: Any) -> str:
    meta = session.get_modelmeta()
    ports = [(port.name, port.type, port.shape) for port in [*session.get_inputs(), *session.get_outputs()]]
    return repr([ports, meta.graph_name, meta.producer_name, meta.version, sorted(meta.custom_metadata_map.items())])
