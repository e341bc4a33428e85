"""What this CPU can do at best, measured through the same runtime and kernels that run the user's model."""

import hashlib
import math
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import onnx
import pandas as pd
from onnx import helper, numpy_helper

from qprof_jupyter.capture.worker import Job, Request, Result
from qprof_jupyter.core.cache import cache_folder
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.files import write_file
from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.readers.ort_trace import read_trace
from qprof_jupyter.readers.source import Source

Run = Callable[[Request, Path], Result]

RUNS = 4  # the first two pay for fresh memory
CACHE_VERSION = 1  # raise it when the trials change


class _Peak(msgspec.Struct, frozen=True):
    kind: str
    precision: str | None
    size_bytes: int | None
    rate: Annotated[float, msgspec.Meta(gt=0)]


class _Trial(NamedTuple):
    """A chain of equal ops. Its fastest execution gives a peak."""

    name: str
    op_type: str
    length: int
    data: Shape
    weights: Shape | None
    work: int  # MACs of one op, or the bytes that it reads and writes
    precision: str | None = None  # None for a trial of memory
    attributes: Mapping[str, Any] = {}


def _memory_trial(megabytes: int, length: int) -> _Trial:
    size = megabytes * 2**20
    return _Trial(f"memory{megabytes}", "Neg", length, (size // 8,), None, size)


_TRIALS = (
    _Trial("product", "MatMul", 2, (512, 512), (512, 512), 512**3, "float32"),
    _Trial("filter", "Conv", 2, (1, 64, 56, 56), (64, 64, 3, 3), (64 * 56 * 3) ** 2, "float32", {"pads": [1] * 4}),
    _Trial("integer", "MatMulInteger", 1, (1024, 512), (512, 512), 1024 * 512**2, "int8"),
    _memory_trial(1, length=8),
    _memory_trial(8, length=4),
    _memory_trial(128, length=1),
)


def cpu_peaks(machine: dict[str, Any], threads: int | None, run: Run, place: str | None = None) -> pd.DataFrame:
    """The `peaks` table without `model`. `run` executes a worker request on `machine`, unless they are cached."""
    path = _cache_path(machine, threads, place)
    peaks = _read_cache(path)
    if not peaks:
        peaks = _measure(threads, run)
        with suppress(OSError, ProfileError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, msgspec.json.encode(peaks))
    return pd.DataFrame(msgspec.to_builtins(peaks)).assign(device="CPU", basis="measured")


def _cache_path(machine: dict[str, Any], threads: int | None, place: str | None) -> Path:
    """Most Arm boards give the same name for their CPU, so each `place` has peaks of its own."""
    key = [
        CACHE_VERSION,
        threads,
        place,
        *(machine.get(name) for name in ("cpu", "chipset", "architecture", "cores", "onnxruntime")),
    ]
    return cache_folder() / f"peaks-{hashlib.sha256(msgspec.json.encode(key)).hexdigest()[:16]}.json"


def _read_cache(path: Path) -> list[_Peak]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[_Peak])
    except (OSError, ValueError, msgspec.DecodeError):
        return []


def _measure(threads: int | None, run: Run) -> list[_Peak]:
    feed = {f"{trial.name}.shape": np.array(trial.data, np.int64) for trial in _TRIALS}
    request = Request(_model(), [Job([feed])], threads=threads, cold_start=False, runs=RUNS, warmup=0)
    with tempfile.TemporaryDirectory(prefix="qprof-", ignore_cleanup_errors=True) as folder:
        result = run(request, Path(folder))
        events = read_trace(Source(Path(folder) / str(result.trace_file)), "peaks").events
    best: dict[tuple[str, str | None, int | None], float] = {}
    for trial in _TRIALS:
        own = events["op"].str.startswith(f"{trial.name}.step") & (events["op_type"] == trial.op_type)
        rate = trial.work / events.loc[own, "duration_us"].clip(lower=1).min() / 1e3
        key = ("compute", trial.precision, None) if trial.precision else ("memory", None, trial.work)
        if not math.isnan(rate):
            best[key] = max(float(rate), best.get(key, 0))
    if float32 := best.get(("compute", "float32", None)):
        best["compute", "float16", None] = float32  # most CPU kernels compute it as float32
    return [_Peak(*key, rate) for key, rate in best.items()]


def _model() -> bytes:
    """Each chain starts from a shape that is an input, so that the runtime cannot fold it away."""
    nodes = [node for trial in _TRIALS for node in _chain(trial)]
    inputs = [
        helper.make_tensor_value_info(f"{trial.name}.shape", onnx.TensorProto.INT64, [len(trial.data)])
        for trial in _TRIALS
    ]
    outputs = [onnx.ValueInfoProto(name=f"{trial.name}.end") for trial in _TRIALS]
    graph = helper.make_graph(nodes, "peaks", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def _chain(trial: _Trial) -> list[onnx.NodeProto]:
    nodes = []

    def add(op_type: str, inputs: list[str], part: str, **attributes: Any) -> str:
        name = f"{trial.name}.{part}"
        nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def ones(shape: str, part: str, dtype: str) -> str:
        return add("ConstantOfShape", [shape], part, value=numpy_helper.from_array(np.ones(1, dtype)))

    data_type, weight_type = ("uint8", "int8") if trial.precision == "int8" else ("float32", "float32")
    data = ones(f"{trial.name}.shape", "data", data_type)
    weights = []
    if trial.weights:
        weights.append(ones(add("Constant", [], "size", value_ints=trial.weights), "weights", weight_type))
    for step in range(trial.length):
        data = add(trial.op_type, [data, *weights], f"step{step}", **trial.attributes)
    # An empty slice keeps the chain alive and leaves nothing to copy out.
    zero = add("Constant", [], "zero", value_ints=[0])
    add("Slice", [data, zero, zero], "end")
    return nodes
