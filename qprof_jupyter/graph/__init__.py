"""ONNX structure without weights, the cost model and lineage."""
