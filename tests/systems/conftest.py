import pytest

import recognizer
from tests.audio.sounds import SAMPLE


@pytest.fixture(scope="session")
def sample():
    return recognizer.load_corpus(SAMPLE)


@pytest.fixture(scope="session")
def few(sample):
    """Three speakers with three takes of four words."""
    return sample.select(lambda r: r.words[0] in "1579" and r.take < 3 and r.speaker < "synth-d")
