"""The framework's module and source line behind each node, as far as the exporter recorded them."""

import re
from pathlib import PureWindowsPath

from qprof_jupyter.core.names import module_in_name
from qprof_jupyter.graph.structure import Graph, Node

_SCOPES = "pkg.torch.onnx.name_scopes"
_STACK_TRACE = "pkg.torch.onnx.stack_trace"
_NO_SCOPE = "_empty_nn_module_stack"  # what PyTorch writes on nodes that its own passes add
_ABSORB_BATCH_NORM = {"Conv", "ConvTranspose", "Gemm"}
_FRAME = re.compile(r'File "(?P<path>[^"\n]+)", line (?P<line>\d+).*(?:\n(?!\s*File ")(?P<code>.*))?')
_TORCH_FILE = re.compile(r"(^|[/\\])torch[/\\](nn|fx|export|onnx|utils|_\w+|functional\.py)\b")


def modules_of(graph: Graph) -> dict[Node, str | None]:
    """Dotted paths, with "" for the top module. A node with no hint takes its consumers' module, or its holder's."""
    has_scopes = any(_SCOPES in node.metadata for node in graph.nodes)
    hint = _from_scopes if has_scopes else _from_name
    modules = {node: hint(node) for node in graph.nodes}
    for node in reversed(graph.nodes):
        if modules[node] is None:
            readers = {modules[reader] for tensor in node.outputs for reader in graph.consumers.get(tensor, ())}
            readers.discard(None)
            modules[node] = readers.pop() if len(readers) == 1 else None
    for node in graph.nodes:
        if modules[node] is None and node.holder:
            modules[node] = modules[node.holder]
    for node in graph.nodes:
        if node.holder and modules[node.holder] is None and modules[node] is not None:
            modules[node.holder] = ""  # a tool wrapped the exported modules in control flow of its own
    return modules


def source_of(node: Node) -> str | None:
    """One frame per line, innermost last. Directories are left out, because a profile gets shared."""
    frames = list(_FRAME.finditer(node.metadata.get(_STACK_TRACE, "")))
    own = [frame for frame in frames if not _TORCH_FILE.search(frame["path"])]
    return "\n".join(map(_frame_text, own or frames)) or None


def _frame_text(frame: re.Match[str]) -> str:
    file = PureWindowsPath(frame["path"]).name  # splits at either kind of slash
    return f"{file}:{frame['line']}  {(frame['code'] or '').strip()}".rstrip()


def _from_scopes(node: Node) -> str | None:
    """The list holds the full path of each enclosing module, and then the name of the call."""
    scopes = re.findall(r"'([^']*)'", node.metadata.get(_SCOPES, ""))
    if not scopes or scopes[0].startswith(_NO_SCOPE):
        return None
    if "batch_norm" in scopes[-1] and node.op_type in _ABSORB_BATCH_NORM:
        # The exporter leaves the normalisation's scopes on the fused node, but the weight still names its own module.
        for weight in node.inputs[1:2]:
            if weight.endswith(".weight"):
                return weight.removesuffix(".weight")
    return scopes[-2] if len(scopes) > 1 else ""


def _from_name(node: Node) -> str | None:
    return module_in_name(node.name.partition(";")[0])  # TensorFlow Lite joins the names of the ops that it fused
