import pytest

import recognizer


@pytest.fixture(scope="session")
def enrolled(sample):
    """Three takes of three words in one synthetic voice, at 8 kHz."""
    return sample.select(lambda r: r.speaker == "synth-b" and r.words[0] in "157" and r.take < 3)


@pytest.fixture(scope="session")
def spotter(enrolled):
    return recognizer.fit(enrolled, preset="spotter")


@pytest.fixture(scope="session")
def saved(spotter):
    return spotter.to_bytes()
