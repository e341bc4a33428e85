"""Run a model and time it: a request in, raw figures and files out.

This package imports nothing but numpy, onnxruntime and the standard library, and its own modules by relative name, so
that a copy of it also runs where the rest of qprof is not installed. It uses psutil only if that is there.
"""

from . import measuring
from .failures import failing_cleanly
from .machine import describe_machine
from .measuring import OPTIMIZED_MODEL
from .protocol import CPU, Digest, Feed, Job, Progress, Request, Result, Series
from .sessions import describe_interface
from .timing import digest

measure = failing_cleanly()(measuring.measure)

__all__ = [
    "CPU",
    "OPTIMIZED_MODEL",
    "Digest",
    "Feed",
    "Job",
    "Progress",
    "Request",
    "Result",
    "Series",
    "describe_interface",
    "describe_machine",
    "digest",
    "measure",
]
