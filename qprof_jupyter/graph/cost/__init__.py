"""What one execution of an op computes and moves."""

from qprof_jupyter.graph.cost.macs import has_macs, node_macs, precision
from qprof_jupyter.graph.cost.traffic import VIEWS, bytes_moved, element_bits

__all__ = ["VIEWS", "bytes_moved", "element_bits", "has_macs", "node_macs", "precision"]
