"""The sentences about one model and workload."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core import units

_Wording = dict[str, Callable[[Any], str]]  # how to say each column of `models`
SOURCES = {
    "observed": "observed call",
    "replay": "replayed inference",
    "recorded": "recorded inference",
    "emulated": "emulated inference",
    "derived": "recorded inference",
    "operator": "traced execution",
}


def caption(results: Results, key: Key) -> str:
    """The facts that the viewer's tiles leave out."""
    model = rows_of(results.models, key).iloc[0]
    return "\n".join(filter(None, (usage(model), accounting(model), warmup(model), *communication(results, key))))


def headline(model: "pd.Series[Any]") -> str:
    if model["scope"] == "capture":
        return "totals of the whole capture"
    if model["latency_source"] == "emulated":
        return f"{units.duration(model['latency_us'])} emulated, which is not a device's latency"
    if model["latency_source"] == "derived":
        return f"{units.duration(model['latency_us'])} of NPU time per inference, derived at {model['clock_mhz']:g} MHz"
    return "latency unknown" if pd.isna(model["latency_us"]) else f"{units.duration(model['latency_us'])} per inference"


def spread(model: "pd.Series[Any]") -> str:
    if pd.isna(model["latency_us"]):
        return ""
    if pd.isna(model["steady"]):
        stated = {name: model[f"latency_{name}_us"] for name in ("mean", "min", "max")}
        figures = [f"{name} {units.duration(value)}" for name, value in stated.items() if pd.notna(value)]
        return f"As the file states it: {' · '.join(figures)}"
    sample = units.counted(model["steady"], SOURCES[model["latency_source"]])
    if model["steady"] == 1:
        return f"From {sample}"
    mean, std, p95 = (units.duration(model[f"latency_{name}_us"]) for name in ("mean", "std", "p95"))
    rate = "" if pd.isna(model["throughput_per_s"]) else f" · {units.quantity(model['throughput_per_s'])} per s"
    return f"Median of {sample} · mean {mean} ± {std} · p95 {p95}{rate}"


def usage(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "calls": lambda calls: units.counted(calls, "call"),
        "share": lambda share: f"{units.percent(share)} of the cell",
        "inputs": lambda origin: f"{origin} inputs",
        "shapes": str,
        "providers": str,
        "threads": lambda threads: units.counted(threads, "thread") if threads else "",
    }
    return _worded(model, wording)


def work(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "macs": lambda macs: f"{units.quantity(macs)} MACs",
        "parameters": lambda parameters: f"{units.quantity(parameters)} parameters",
        "gmacs_per_s": lambda rate: f"{units.quantity(rate * 1e9)} MACs per s" if rate else "",
        "efficiency": lambda share: f"{units.percent(share)} of the roofline",
        "peak_activation_bytes": lambda peak: f"activations peak at {units.size(peak)}",
    }
    return _worded(model, wording)


def _worded(model: "pd.Series[Any]", wording: _Wording) -> str:
    parts = [word(model[column]) for column, word in wording.items() if pd.notna(model[column])]
    return " · ".join(filter(None, parts))


def _operator(model: "pd.Series[Any]") -> str:
    wording: _Wording = {
        "cycles": lambda cycles: f"{units.quantity(cycles)} cycles",
        "gb_per_s": lambda rate: f"{rate:,.1f} GB/s",
        "bound": lambda bound: f"bound by {bound}",
        "call_us": lambda call_us: f"the whole call takes {units.duration(call_us)}",
    }
    return f"The operator alone: {_worded(model, wording)}"


def accounting(model: "pd.Series[Any]") -> str:
    if model["latency_source"] == "operator":
        return _operator(model)
    if pd.isna(model["ops_us"]):
        return ""
    parts = [f"Ops add up to {units.duration(model['ops_us'])}"]
    gap = model["unattributed_us"]
    if pd.notna(gap) and model["latency_us"] > 0:
        amount = f"{units.duration(abs(gap))} ({units.percent(abs(gap) / model['latency_us'])})"
        parts.append(f"no op explains {amount}" if gap >= 0 else f"{amount} more than the latency")
    if model["inserted_us"] > 0:
        parts.append(f"{units.duration(model['inserted_us'])} in ops that the runtime inserted")
    if pd.notna(model["overhead_us"]):
        parts.append(f"{units.duration(model['overhead_us'])} of profiler cost taken out")
    return " · ".join(parts)


def warmup(model: "pd.Series[Any]") -> str:
    if pd.isna(model["first_us"]):
        return ""
    left_out = units.counted(model["warmup"], SOURCES[model["latency_source"]]) if model["warmup"] else "none"
    return f"Warm-up: {left_out} left out · the first inference took {units.duration(model['first_us'])}"


def communication(results: Results, key: Key) -> list[str]:
    facts = []
    for total in rows_of(results.communication, key).to_dict("records"):
        timed = pd.notna(total["time_us"])
        amount = units.duration(total["time_us"]) if timed else f"{units.quantity(total['cycles'])} cycles"
        facts.append(f"{total['kind'].capitalize()}, apart from the ops: {amount}")
    return facts
