"""Which kind of device an ONNX Runtime execution provider runs on."""

NOT_A_DEVICE = "AzureExecutionProvider"  # it calls a web service

# Providers that can target several kinds (OpenVINO, CoreML, NNAPI) are left out: their name is all that is known.
_PROVIDERS = {
    "CPU": ("cpu", "acl", "armnn", "dnnl", "mkldnn", "xnnpack"),
    "GPU": ("cuda", "dml", "js", "migraphx", "nvtensorrtrtx", "rocm", "tensorrt", "vulkan", "webgpu"),
    "NPU": ("cann", "qnn", "rknpu", "vitisai", "vsinpu"),
}
_DEVICES = {provider: device for device, providers in _PROVIDERS.items() for provider in providers}


def device_of(provider: str) -> str:
    """`CPU`, `GPU` or `NPU`; otherwise the provider's own name."""
    return _DEVICES.get(provider.removesuffix("ExecutionProvider").lower(), provider)
