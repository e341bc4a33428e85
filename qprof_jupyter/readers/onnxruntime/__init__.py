"""The steps from an ONNX Runtime trace to a profile; `readers.ort_trace` puts them together."""
