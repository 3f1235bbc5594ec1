import os

import jax
import pytest
from hypothesis import settings

from lenslib.workers import XLA_FLAGS

# Compiling takes most of the tests' time, and the workers' settings shorten it.
os.environ.setdefault("XLA_FLAGS", XLA_FLAGS)
jax.config.update("jax_numpy_rank_promotion", "raise")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or disturbs the user's cached results."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LENSLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield
