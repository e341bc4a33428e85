"""Read what the QNN provider left in the worker's folder."""

import json
import os
import shutil
import subprocess
from collections.abc import Container
from pathlib import Path

import msgspec

from qprof_jupyter.capture import htp
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.lowering import Lowering
from qprof_jupyter.graph.shapes import Type
from qprof_jupyter.graph.structure import Graph, Node
from qprof_jupyter.readers.qualcomm.in_trace import partition_label
from qprof_jupyter.readers.qualcomm.net_graph import read_net_graph

VIEWER = "qnn-profile-viewer"
VIEWER_TIMEOUT_S = 600
OP_TRACE = "optrace.json"


class _Refusal(msgspec.Struct):
    node_name: str = ""
    op_type: str = ""
    reason: str = ""


class _Refusals(msgspec.Struct):
    unsupported_nodes: list[_Refusal] = []


def read_lowering(folder: Path, model: Graph, on_cpu: Container[str]) -> Lowering | None:
    """None where the provider wrote no graphs: an older one, or a precompiled context."""
    offers = sorted((folder / htp.OFFERED).glob("*.json"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    # The model is offered before and after its layout is changed, and so is each body of a control op.
    graphs = (read_net_graph(path.read_bytes()) for path in offers)
    offered = next((found for found in graphs if set(model.outputs) <= found[1].keys()), None)
    if offered is None:
        return None
    paths = [path for path in (folder / htp.LOWERED).glob("*.json") if not path.stem.endswith("_tensor_log")]
    lowered = {partition_label(path.stem): read_net_graph(path.read_bytes()) for path in sorted(paths)}
    left = [node for node in offered[0].nodes if node.name in on_cpu]
    lowered = {label: _with_true_ports(*partition, left) for label, partition in lowered.items()}
    types = offered[1] | {name: known for _, own in lowered.values() for name, known in own.items()}
    return Lowering(offered[0], {label: graph for label, (graph, _) in lowered.items()}, types)


def _with_true_ports(graph: Graph, types: dict[str, Type], on_cpu: list[Node]) -> tuple[Graph, dict[str, Type]]:
    """Where the CPU quantizes an input or dequantizes an output, the provider names its own port as the model's."""
    quantized = {name for name in (*graph.inputs, *graph.outputs) if "int" in (types[name].dtype or "")}
    names = {node.inputs[0]: node.outputs[0] for node in on_cpu if node.op_type == "QuantizeLinear"}
    names |= {node.outputs[0]: node.inputs[0] for node in on_cpu if node.op_type == "DequantizeLinear"}
    names = {given: true for given, true in names.items() if given in quantized}
    parts: list[Node | Graph] = [graph, *graph.nodes]
    for part in parts:
        part.inputs, part.outputs = ([names.get(name, name) for name in side] for side in (part.inputs, part.outputs))
    return graph, {names.get(name, name): known for name, known in types.items()}


def read_refusals(folder: Path) -> list[tuple[str, str, str]] | None:
    """Each refused node's name, type and reason. It may also list nodes that did run on the NPU."""
    path = folder / htp.REASONS / "qnn_op_trace.json"
    if not path.exists():
        return None
    refusals = msgspec.json.decode(path.read_bytes(), type=_Refusals).unsupported_nodes
    return [(refusal.node_name, refusal.op_type, refusal.reason) for refusal in refusals]


def convert_op_trace(folder: Path) -> Path:
    """Have the SDK turn the binary log into an op trace and a QHAS summary. Returns the folder that holds them."""
    viewer = shutil.which(VIEWER)
    if viewer is None:
        raise ProfileError(f"{VIEWER}, from Qualcomm's QAIRT SDK, is not on PATH. Keep the raw files with artifacts=.")
    logs, schematics = list(folder.glob("*_qnn.log")), list(folder.glob("*_schematic.bin"))
    if len(logs) != 1 or len(schematics) != 1:
        raise ProfileError(
            f"{VIEWER} takes one graph, and there are {len(schematics)}. Keep the files with artifacts=."
        )
    output = folder / "optrace"
    output.mkdir()
    config = folder / "viewer_config.json"
    config.write_text(json.dumps({"features": {"qhas_json": True, "htp_json": True, "runtrace": True}}))
    reader = "QnnHtpOptraceProfilingReader.dll" if os.name == "nt" else "libQnnHtpOptraceProfilingReader.so"
    flags = {
        "config": config,
        "reader": reader,
        "input_log": logs[0],
        "schematic": schematics[0],
        "output": output / OP_TRACE,
    }
    command = [viewer, *(str(word) for flag, value in flags.items() for word in (f"--{flag}", value))]
    try:
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=VIEWER_TIMEOUT_S)
    except (subprocess.SubprocessError, OSError) as error:
        raise ProfileError(f"{VIEWER} failed. Check that its SDK matches onnxruntime-qnn's.") from error
    return output
