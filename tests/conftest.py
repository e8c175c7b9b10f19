import gc
import os
from pathlib import Path

import pytest
from django.core.cache import cache
from hypothesis import settings

import recognizer
from tests.audio.sounds import SAMPLE
from tests.support.instance import Instance
from tests.support.needs import need

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
gc.set_threshold(50_000)

LONG = {"access", "browser", "corpus", "faults", "manual", "operations", "outside", "recognizer", "systems"}
"""The folders with the longest files. They start first, so that all processes end at about the same time."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("database")
        if item.path.parent.name == "browser":
            item.add_marker("real_time")
    items.sort(key=lambda item: item.path.parent.name not in LONG)


def pytest_collection_finish():
    """As in `manage.py`: each collection of garbage would otherwise walk all the loaded modules."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of public audio: corpora, noise and formats."""
    folder = Path(os.environ.get("SPEECHLAB_TEST_DATA", "")).resolve()
    need((folder / "corpora").is_dir(), "public audio in SPEECHLAB_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def _own_data_folder(request):
    """A test that uses the database has its own files and rate limits too."""
    if request.node.get_closest_marker("database"):
        django_settings = request.getfixturevalue("settings")
        django_settings.DATA = request.getfixturevalue("tmp_path_factory").mktemp("data")
        stored = django_settings.STORAGES["default"] | {
            "OPTIONS": {"location": django_settings.DATA / "files"}
        }
        django_settings.STORAGES = django_settings.STORAGES | {"default": stored}
        cache.clear()


@pytest.fixture
def instance(tmp_path):
    """An empty instance that has not been started."""
    made = Instance(tmp_path)
    yield made
    made.stop()


@pytest.fixture(scope="session")
def sample():
    return recognizer.load_corpus(SAMPLE)


@pytest.fixture(scope="session")
def few(sample):
    """Three speakers with three takes of four words."""
    return sample.select(lambda r: r.words[0] in "1579" and r.take < 3 and r.speaker < "synth-d")
