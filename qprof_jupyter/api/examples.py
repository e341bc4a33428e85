"""Models to try the profiler on. They are built in code with seeded weights, so they need no network."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from qprof_jupyter import __version__
from qprof_jupyter.core.cache import cache_folder
from qprof_jupyter.core.files import write_file

# Expansion, channels, repeats and stride: table 2 of Sandler et al., "MobileNetV2" (2018).
_STAGES = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]


class _Builder:
    """Collects nodes, named by module path as PyTorch's exporter names them."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[TensorProto] = []
        self._rng = np.random.default_rng(0)

    def node(self, module: str, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"/{module}/{op_type}" if module else f"/{op_type}"
        self._nodes.append(helper.make_node(op_type, inputs, [f"{name}_output_0"], name, **attributes))
        return f"{name}_output_0"

    def constant(self, name: str, value: Any) -> str:
        self._weights.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weight(self, name: str, *shape: int) -> str:
        # Scaled by fan-in, so that activations neither overflow nor go denormal.
        scale = np.float32(np.prod(shape[1:]) ** -0.5 if len(shape) > 1 else 0.1)
        return self.constant(name.replace("/", "."), self._rng.standard_normal(shape, np.float32) * scale)

    def model(
        self, name: str, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, name, inputs, outputs, self._weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def mobilenet_v2() -> Path:
    """MobileNetV2, untrained. Its input is `input`, float32[1, 3, 224, 224]."""
    path = cache_folder() / __version__ / "mobilenet_v2.onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        write_file(path, _mobilenet_v2().SerializeToString())
    return path


def _mobilenet_v2() -> onnx.ModelProto:
    build = _Builder()
    limits = [build.constant(name, np.float32(value)) for name, value in (("zero", 0), ("six", 6))]

    def conv(module: str, x: str, ins: int, outs: int, kernel: int = 1, stride: int = 1, group: int = 1) -> str:
        weights = (
            build.weight(f"{module}.weight", outs, ins // group, kernel, kernel),
            build.weight(f"{module}.bias", outs),
        )
        geometry = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [kernel // 2] * 4}
        return build.node(module, "Conv", x, *weights, group=group, **geometry)

    def conv_relu6(module: str, x: str, *geometry: int) -> str:
        return build.node(module, "Clip", conv(module, x, *geometry), *limits)

    x, channels = conv_relu6("stem", "input", 3, 32, 3, 2), 32
    for stage, (expansion, outs, repeats, first_stride) in enumerate(_STAGES, start=1):
        for index in range(repeats):
            block, hidden, stride = (
                f"stage{stage}/block{index}",
                channels * expansion,
                first_stride if index == 0 else 1,
            )
            y = conv_relu6(f"{block}/expand", x, channels, hidden) if expansion > 1 else x
            y = conv(
                f"{block}/project", conv_relu6(f"{block}/depthwise", y, hidden, hidden, 3, stride, hidden), hidden, outs
            )
            x, channels = build.node(block, "Add", x, y) if index else y, outs
    x = build.node(
        "head", "Flatten", build.node("head", "GlobalAveragePool", conv_relu6("head/conv", x, channels, 1280))
    )
    weights = build.weight("classifier.weight", 1000, 1280), build.weight("classifier.bias", 1000)
    logits = build.node("classifier", "Gemm", x, *weights, transB=1)
    image = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, 224, 224])
    return build.model("mobilenet_v2", [image], [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, 1000])])
