"""What a reader tells the table of formats about itself."""

from collections.abc import Callable
from typing import NamedTuple

from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.source import Source


class Format(NamedTuple):
    name: str
    recognise: Callable[[Source], bool]  # by content; also asked about folders, whose `head` is empty
    read: Callable[[Source], Profile]  # joins whatever companions belong to the source
    # Files of one folder with the same key are one capture, opened through the format that is first in the table.
    capture_key: Callable[[Source], str | None] = lambda source: None
    is_accessory: bool = False  # beside any other capture, it only adds to that one
