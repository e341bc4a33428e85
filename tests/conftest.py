import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep measured peaks out of the user's cache, in child processes too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QPROF_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def samples():
    """The folder of real vendor files, which belong to other people and are not in this repository."""
    if "QPROF_SAMPLES" not in os.environ:
        pytest.skip("QPROF_SAMPLES is not set")
    return Path(os.environ["QPROF_SAMPLES"])
