"""Tidy up after a measurement that failed or was interrupted in the caller's own process."""

import contextlib
import traceback
from collections.abc import Iterator


@contextlib.contextmanager
def failing_cleanly() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A notebook keeps its last traceback, and with it a session's memory, its threads and its open trace file.
        traceback.clear_frames(error.__traceback__)
        if "Protobuf serialization failed" in str(error):  # the runtime's words for a failed write
            raise OSError("ONNX Runtime could not save the optimised graph") from error
        raise
