"""Time an op that is too quick for the trace, whose clock counts whole microseconds.

Copies of the op are added to the graph that the runtime made of it, which then runs unoptimised so that none is
merged. What they add to the untraced latency is their time, free of the call's cost and of any layout change.
"""

import time
from collections.abc import Collection
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from qprof_jupyter.capture import hooks
from qprof_jupyter.capture.assemble import scratch_folder
from qprof_jupyter.capture.runtime import RUNTIME_ERRORS
from qprof_jupyter.capture.worker import CPU, Feed, Job
from qprof_jupyter.capture.worker.measuring import SPIN_DOWN_S
from qprof_jupyter.capture.worker.timing import run_job
from qprof_jupyter.graph.operator.record import Operator

MAX_COPIES = 64
CACHED_BYTES = 2**18  # each copy packs its own weights, and together they must stay in the cache as one's would
ROUNDS = 3
BLOCK_S = 0.03
BLOCK_RUNS = 1000


def outputs_on_cpu(operator: Operator) -> list[Any]:
    with hooks.unobserved():
        return list(_session(operator.model, _options(1)).run(None, operator.feed))


def time_by_copies(operator: Operator, ops: Collection[str], threads: int | None, weight_bytes: int) -> float | None:
    """The microseconds that the named ops of the optimised graph take together; None where noise hides them."""
    count = int(np.clip(CACHED_BYTES // max(weight_bytes, 1), 1, MAX_COPIES))
    with hooks.unobserved():
        plain = _optimised(operator.model, threads)
        nodes = [node for node in plain.graph.node if node.name in ops]
        if len(nodes) != len(ops):
            return None
        models = [_extended(plain, nodes, count, with_copies) for with_copies in (False, True)]
        try:
            sessions = [_session(model, _options(threads, optimise=False)) for model in models]
        except RUNTIME_ERRORS:  # such as an output that is no tensor
            return None
        rounds = [[_latency_us(session, operator.feed) for session in sessions] for _ in range(ROUNDS)]
    alone, copied = np.min(rounds, axis=0)  # other load only ever adds time
    return float(copied - alone) / count if copied > alone else None


def _options(threads: int | None, optimise: bool = True) -> Any:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads or 0
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options


def _session(model: onnx.ModelProto, options: Any) -> Any:
    return ort.InferenceSession(model.SerializeToString(), options, [CPU], enable_fallback=0)


def _optimised(model: onnx.ModelProto, threads: int | None) -> onnx.ModelProto:
    options = _options(threads)
    with scratch_folder() as folder:
        options.optimized_model_filepath = str(folder / "optimized.onnx")
        _session(model, options)
        return onnx.load(options.optimized_model_filepath)


def _extended(model: onnx.ModelProto, nodes: list[onnx.NodeProto], count: int, with_copies: bool) -> onnx.ModelProto:
    """A Shape reads each copy's output, or its buffer would not be reused. With no copies, they read the original."""
    extended = onnx.ModelProto()
    extended.CopyFrom(model)
    outputs = [tensor for node in nodes for tensor in node.output if tensor]
    for number in range(count):
        renamed = {tensor: f"{tensor}/copy {number}" if with_copies else tensor for tensor in outputs}
        for node in nodes if with_copies else ():
            copy = extended.graph.node.add()
            copy.CopyFrom(node)
            copy.name = f"{node.name}/copy {number}"
            copy.input[:] = [renamed.get(tensor, tensor) for tensor in node.input]
            copy.output[:] = [renamed.get(tensor, tensor) for tensor in node.output]
        extended.graph.node.add(op_type="Shape", input=[renamed[outputs[-1]]], output=[f"shape of copy {number}"])
    return extended


def _latency_us(session: Any, feed: Feed) -> float:
    time.sleep(SPIN_DOWN_S)
    series = run_job(session, Job([feed]), None, None, BLOCK_S, BLOCK_RUNS, lambda fraction: None)
    return float(np.median(series.latency_us[series.lead_in :]))
