"""A report saved as `.qprof`."""

import io

from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.storage import is_archive, read_archive
from qprof_jupyter.readers.source import Source


def is_saved_profile(source: Source) -> bool:
    return is_archive(source.head)


def read_saved_profile(source: Source) -> Profile:
    with source.open() as stream:
        # A zip is read from its end, and a gzipped stream cannot seek.
        return read_archive(stream if stream.seekable() else io.BytesIO(stream.read()), source.path.name)
