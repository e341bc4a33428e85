"""The models that benchmarks and model tests run, with plausible inputs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

HUB = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_int8": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}
CACHE = Path(tempfile.gettempdir()) / "qprof-models"


def model_path(name):
    """Download a trained model, or give seeded weights to one of the exports that lie beside QPROF_SAMPLES."""
    if name in HUB:
        return Path(hf_hub_download(*HUB[name]))
    path = CACHE / f"{name}.onnx"
    if not path.exists():
        exports = Path(os.environ["QPROF_SAMPLES"]).parent / "models"
        command = [sys.executable, exports / "with_weights.py", exports / path.name, CACHE]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


def model_inputs(name, tokens=16):
    rng = np.random.default_rng(0)
    if name.startswith("minilm"):
        ids = rng.integers(1000, 20000, (1, tokens))
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    if name == "piper":
        no_noise = np.array([0, 1, 0], np.float32)
        return {"input": rng.integers(1, 60, (1, 40)), "input_lengths": np.array([40]), "scales": no_noise}
    if name == "kokoro":
        style = rng.standard_normal((1, 256), np.float32) / 10
        return {"input_ids": rng.integers(1, 100, (1, 12)), "style": style, "speed": np.ones(1, np.float32)}
    return {"input": rng.random((1, 3, 224, 224), np.float32)}


def quantized(path, feed, destination):
    """A static QDQ quantization of a model, calibrated on one feed."""
    from onnxruntime import quantization

    class OneFeed(quantization.CalibrationDataReader):
        feeds = iter([feed])

        def get_next(self):
            return next(self.feeds, None)

    quantization.quantize_static(path, destination, OneFeed(), quant_format=quantization.QuantFormat.QDQ)
    return destination
