"""The result of a profile job on Qualcomm AI Hub: every inference's time, and one figure for each layer."""

from typing import Annotated

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.qualcomm.calls import MAX_VALUE
from qprof_jupyter.readers.source import Source

_Number = Annotated[float, msgspec.Meta(ge=0, le=MAX_VALUE)]
_PORTS = ("Input", "Output")
_NO_TIMES = "The NPU's layer times are all 0 in this file, so its layers are ranked by cycles."
_WORK = (
    "A layer's figure is its least over the runs. On the NPU it is work summed over threads, and its time is that "
    "work at a fixed clock, so layers can add up to more than the latency."
)


class _Summary(msgspec.Struct):
    estimated_inference_time: _Number | None = None
    all_inference_times: list[_Number] | None = None
    compile_time: _Number | None = None
    first_load_time: _Number | None = None
    warm_load_time: _Number | None = None
    inference_memory_peak_range: tuple[_Number | None, _Number | None] | None = None


class _Layer(msgspec.Struct):
    name: str
    type: str | None = None
    compute_unit: str | None = None
    execution_time: _Number | None = None
    execution_cycles: _Number | None = None


class _File(msgspec.Struct):
    execution_summary: _Summary
    execution_detail: list[_Layer] | None = None


def is_ai_hub(source: Source) -> bool:
    has_key = b'"execution_summary"' in source.head or b'"execution_detail"' in source.head
    return has_key and source.head.lstrip().startswith(b"{")


def read_ai_hub(source: Source) -> Profile:
    file = read_json(source, _File)
    summary, layers = file.execution_summary, file.execution_detail or []
    latencies = summary.all_inference_times or []
    if not (layers or latencies or summary.estimated_inference_time):
        raise ProfileError(f"{source.path.name} holds no inference and no layers. Check that the job succeeded.")
    key = {"model": source.stem, "workload": DEFAULT_WORKLOAD}
    ops, notes = _op_table(layers) if layers else (pd.DataFrame(), ["The job recorded no layers."])
    if not latencies and summary.estimated_inference_time:
        notes.append("The job lists no single inferences. Its latency is that of the fastest.")
    return Profile(
        models=pd.DataFrame([{**key, "scope": "inference", **_model_figures(summary)}]),
        runs=pd.DataFrame({"run": range(len(latencies)), "latency_us": latencies}).assign(**key),
        ops=ops.assign(**key),
        phases=_phase_table(summary).assign(model=source.stem),
        fallbacks=_fallbacks(ops).assign(model=source.stem),
        notes=tuple(notes),
    )


def _model_figures(summary: _Summary) -> dict[str, float | str | None]:
    """`estimated_inference_peak_memory` is left out: it is deprecated, and far above the measured range."""
    figures: dict[str, float | str | None] = {}
    if peak := summary.inference_memory_peak_range:
        figures |= {"peak_memory_low_bytes": peak[0], "peak_memory_high_bytes": peak[1]}
    if not summary.all_inference_times and (fastest := summary.estimated_inference_time):
        figures |= {"latency_us": fastest, "latency_min_us": fastest, "latency_source": "recorded"}
    return figures


def _phase_table(summary: _Summary) -> pd.DataFrame:
    """A step that the job did not take has the time 0."""
    times = {
        "compile": summary.compile_time,
        "first load": summary.first_load_time,
        "warm load": summary.warm_load_time,
    }
    return pd.DataFrame([(phase, time) for phase, time in times.items() if time], columns=["phase", "time_us"])


def _op_table(layers: list[_Layer]) -> tuple[pd.DataFrame, list[str]]:
    columns = ["name", "op_type", "device", "time_us", "cycles"]
    ops = pd.DataFrame(map(msgspec.structs.astuple, layers), columns=columns)
    ops = ops.astype({"name": "str", "op_type": "str", "device": "str", "time_us": float, "cycles": float})
    names, on_npu = ops["name"], ops["device"] == "NPU"
    cycles = ops["cycles"].where(ops["cycles"].groupby(on_npu).transform("sum") > 0)
    lacks_times = bool(cycles[on_npu].sum() > 0 and ops.loc[on_npu, "time_us"].sum() == 0)
    times = ops["time_us"].mask(on_npu & lacks_times)
    # Layers on the CPU and GPU have no cycles, so ranking a mixed model by cycles would hide them.
    by_cycles = cycles.notna() & (times.isna() | bool(cycles.notna().all()))
    is_port = names.isin(_PORTS) & (ops["op_type"] == names)
    is_type = ops["op_type"].str.fullmatch(r"\w+") & ~ops["op_type"].isin(names)  # else a node's name, or empty
    ops = ops.assign(
        op=names.mask(names.duplicated(keep=False), names + " #" + ops.index.astype("str")),
        op_type=ops["op_type"].where(is_port | is_type),
        inserted=is_port.astype("boolean").where(is_port),
        executions=1,
        time_us=times,
        cycles=cycles,
        share_basis=by_cycles.map({True: "work_cycles", False: "time"}),
        time_basis=times.notna().map({True: "measured"}),
        cycles_basis=cycles.notna().map({True: "measured"}),
    )
    if not ops["op"].is_unique:
        ops = ops.assign(op=names + " #" + ops.index.astype("str"))
    return ops, [note for note, applies in ((_NO_TIMES, lacks_times), (_WORK, on_npu.any())) if applies]


def _fallbacks(ops: pd.DataFrame) -> pd.DataFrame:
    if ops.empty or not ops["device"].isin(["NPU", "GPU"]).any():
        return pd.DataFrame()
    return ops.loc[ops["device"] == "CPU", ["op", "op_type"]].rename(columns={"op": "node"})
