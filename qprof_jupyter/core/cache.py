"""The folder for what is kept between sessions and can be made again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """It may not exist yet."""
    return Path(os.environ.get("QPROF_CACHE_DIR") or user_cache_path("qprof-jupyter", appauthor=False))
