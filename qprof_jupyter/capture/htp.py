"""Ask the QNN provider to compile for Qualcomm's Hexagon NPU, and to say what it did."""

import platform
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qprof_jupyter.capture.chipsets import find_chipset
from qprof_jupyter.capture.worker import Request
from qprof_jupyter.core.errors import ProfileError

PROVIDER = "QNNExecutionProvider"
EMULATED_SOC = "SM8750"  # the emulator has no chipset of its own
EMULATED_RUNS = 2  # each can take seconds, and more would make them no truer
LOWERED, OFFERED, REASONS, EVENTS = "lowered", "offered", "reasons", "qnn.csv"  # in the worker's folder

PERFORMANCE_MODES = (
    "burst sustained_high_performance high_performance balanced low_balanced high_power_saver power_saver "
    "low_power_saver extreme_power_saver default"
).split()
# Our name for a setting: the provider's, and the values that it takes. It ignores an unknown value.
_SETTINGS = {
    "fp16": ("enable_htp_fp16_precision", ["0", "1"]),
    "vtcm_mb": ("vtcm_mb", [str(size) for size in range(65)]),
    "performance": ("htp_performance_mode", PERFORMANCE_MODES),
    "optimization": ("htp_graph_finalization_optimization_mode", ["0", "1", "2", "3"]),
}
_FLAGS = {"true": "1", "false": "0"}


def is_emulated(architecture: str | None = None) -> bool:
    return (architecture or platform.machine()).lower() in ("x86_64", "amd64")


def provider_options(given: Mapping[str, Any]) -> dict[str, str]:
    """Settings by our names and the provider's own options, as the provider takes them."""
    rest = {key: _FLAGS.get(str(value).lower(), str(value)) for key, value in given.items()}
    if "hvx_threads" in rest:
        raise ProfileError("The QNN provider has no option for HVX threads: it uses all that the chipset has. Drop it.")
    options = {"htp_performance_mode": "high_performance"}
    if "backend_path" not in rest:
        options["backend_type"] = "htp"
    for ours, (theirs, allowed) in _SETTINGS.items():
        if (value := rest.pop(ours, rest.pop(theirs, None))) is not None:
            if value.lower() not in allowed:
                choices = ", ".join(allowed) if len(allowed) <= len(PERFORMANCE_MODES) else f"0 to {allowed[-1]}"
                raise ProfileError(f"{ours} cannot be {value!r}. Choose from: {choices}.")
            options[theirs] = value.lower()
    if "soc" in rest:
        chipset = find_chipset(rest.pop("soc"))
        if int(options.get("vtcm_mb", 0)) > chipset.vtcm_mb:
            raise ProfileError(f"{chipset.soc} has {chipset.vtcm_mb} MB of VTCM. Lower vtcm_mb.")
        if options.setdefault("enable_htp_fp16_precision", str(int(chipset.fp16))) == "1" and not chipset.fp16:
            raise ProfileError(f"{chipset.soc} has no FP16. Drop fp16, and quantize the model.")
        options = {
            "soc_model": str(chipset.soc_model),
            "htp_arch": str(chipset.hexagon),
            "vtcm_mb": str(chipset.vtcm_mb),
        } | options
    return options | rest


def for_htp(request: Request, level: str, emulated: bool) -> Request:
    """Every level traces, because the provider reports its phases in the trace. Paths are in the worker's folder."""
    tracing_options = {
        "profiling_level": level,
        "profiling_file_path": EVENTS,
        "dump_json_qnn_graph": "1",
        "json_qnn_graph_dir": LOWERED,
        "dump_qnn_ep_input_graph": "1",
        "dump_qnn_ep_input_graph_dir": OFFERED,
        "enable_framework_op_trace": "1",
        "framework_op_trace_dir": REASONS,
    }
    # The provider's own profiler never stops, so latency needs a session without it.
    request = replace(
        request, trace=True, cold_start=True, tracing_options=tracing_options, folders=[LOWERED, OFFERED, REASONS]
    )
    if not emulated:
        return request
    warmup = 1 if request.warmup is None else request.warmup
    return replace(request, time=False, probes=[], runs=request.runs or EMULATED_RUNS, warmup=warmup)
