"""The model's nodes as the compiler placed them, and the tables that follow from that."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.names import module_in_name

NPU, CPU = "NPU", "CPU"
QDQ = ("QuantizeLinear", "DequantizeLinear")
_DEVICES = dict.fromkeys(("NPU", "DPU", "IPU", "DOD", "VAIML"), NPU) | dict.fromkeys(
    ("CPU", "VITIS_EP_CPU", "CONCAT", "QDQ_OP", "QDQUNSQUEEZE"), CPU
)


@dataclass(eq=False)
class Node:
    node: str  # its first output, where the file gives no name
    op_type: str | None = None
    device: str | None = None
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    name: str | None = None
    domain: str | None = None
    subgraph: int | None = None  # the NPU partition's number
    op: str | None = None
    fate: str = "unknown"
    operations: int | None = None
    reason: str | None = None
    stage: str | None = None

    @property
    def likely_name(self) -> str:
        """PyTorch names a tensor after the node that writes it."""
        return self.name or re.sub(r"_output_\d+$", "", self.node)


def device_named(label: str) -> str | None:
    return _DEVICES.get(label.upper())


def partition_name(number: int | None) -> str | None:
    return None if number is None else f"NPU partition {number}"


def module_of(name: str) -> str | None:
    return module_in_name(name.partition("/duplicated")[0])


def producers(nodes: Sequence[Node]) -> dict[str, Node]:
    return {tensor: node for node in nodes for tensor in node.outputs if tensor}


def consumers(nodes: Sequence[Node]) -> dict[str, list[Node]]:
    readers: dict[str, list[Node]] = {}
    for node in nodes:
        for tensor in filter(None, node.inputs):
            readers.setdefault(tensor, []).append(node)
    return readers


def in_running_order(nodes: Sequence[Node], file_name: str) -> list[Node]:
    if len({node.node for node in nodes}) < len(nodes):
        raise ProfileError(f"{file_name} lists a node twice, so it is damaged. Compile the model again.")
    writer, position = producers(nodes), {node: index for index, node in enumerate(nodes)}
    needs = {node: [writer[tensor] for tensor in node.inputs if tensor in writer] for node in nodes}
    if all(position[need] < position[node] for node in nodes for need in needs[node]):
        return list(nodes)
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise ProfileError(f"The graph in {file_name} has a cycle, so it is damaged. Compile it again.") from error


def model_inputs(nodes: Sequence[Node]) -> set[str]:
    """The report does not mark weights. They are dequantized first, or are not a node's first input."""
    first = {node.inputs[0] for node in nodes if node.inputs and node.op_type != "DequantizeLinear"}
    return first - producers(nodes).keys() - {""}


def varying_tensors(nodes: Sequence[Node], inputs: Collection[str]) -> set[str]:
    varying = set(inputs)
    for node in nodes:
        if not varying.isdisjoint(node.inputs):
            varying.update(filter(None, node.outputs))
    return varying


def number_subgraphs(nodes: Sequence[Node], varying: Collection[str]) -> None:
    """An NPU node that no file places goes to the earliest partition that its inputs allow."""
    earliest: dict[str, int] = {}
    writer, readers = producers(nodes), consumers(nodes)
    for node in nodes:
        read = [tensor for tensor in node.inputs if tensor in earliest]
        if node.device != NPU:
            numbers = [earliest[tensor] + (writer[tensor].device == NPU) for tensor in read]
        elif node.subgraph is not None:
            numbers = [node.subgraph]
        elif any(tensor in varying for tensor in node.outputs):
            node.subgraph = max((earliest[tensor] for tensor in read), default=0)
            numbers = [node.subgraph]
        else:
            continue
        if numbers and any(tensor in varying for tensor in node.outputs):
            earliest.update(dict.fromkeys(node.outputs, max(numbers)))
    for node in reversed(nodes):  # weights go with their reader
        if node.device == NPU and node.subgraph is None and node.outputs:
            found = [reader.subgraph for reader in readers.get(node.outputs[0], ())]
            node.subgraph = min((number for number in found if number is not None), default=0)


def node_table(nodes: Sequence[Node]) -> pd.DataFrame:
    columns = ("node", "name", "op_type", "domain", "device", "fate", "op", "inputs", "outputs")
    table = pd.DataFrame({name: [getattr(node, name) for node in nodes] for name in columns}, dtype=object)
    table["module"] = [module_of(node.node) for node in nodes]
    table["partition"] = [partition_name(node.subgraph) if node.device == NPU else None for node in nodes]
    if any(node.operations is not None for node in nodes):
        table["operations"] = pd.array([node.operations for node in nodes], dtype="Int64")
    return table


def fallback_table(nodes: Sequence[Node]) -> pd.DataFrame:
    """`at_edge` marks the conversion of the model's inputs and outputs, which is the CPU's job."""
    writer, readers = producers(nodes), consumers(nodes)
    rows = []
    for node in sorted(nodes, key=lambda node: node.op_type in QDQ):  # those only follow the node that was refused
        if node.device == CPU:
            opens = node.op_type == "QuantizeLinear" and any(tensor not in writer for tensor in node.inputs[:1])
            closes = node.op_type == "DequantizeLinear" and any(tensor not in readers for tensor in node.outputs)
            rows.append((node.node, node.op_type, node.reason, node.stage, opens or closes))
    return pd.DataFrame(rows, columns=["node", "op_type", "reason", "stage", "at_edge"]).astype({"at_edge": "boolean"})
