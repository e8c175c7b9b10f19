import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.needs import need

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public audio: corpora, noise and formats."""
    folder = Path(os.environ.get("SPEECHLAB_TEST_DATA", "")).resolve()
    need((folder / "corpora").is_dir(), "public audio in SPEECHLAB_TEST_DATA")
    return folder
