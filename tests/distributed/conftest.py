from pathlib import Path

import pytest

import recognizer
from recognizer.data.examples import Example
from recognizer.data.frames import Clip
from recognizer.features.etsi_afe import EtsiAdvanced
from recognizer.matchers import MATCHERS
from recognizer.stages import Training


@pytest.fixture(scope="session")
def digits():
    """Four synthetic voices, four words, three takes."""
    corpus = recognizer.load_corpus(Path(__file__).parents[2] / "speechlab" / "sample")
    return corpus.select(lambda r: r.take < 3 and r.words[0] in "0123")


@pytest.fixture(scope="session")
def training(digits):
    front_end = EtsiAdvanced()
    clips = [Clip(x, 0, len(x)) for x in digits.audio(digits.recordings)]
    statics = front_end.extract(clips)
    examples = [Example(frames, r.words, r.speaker) for frames, r in zip(statics, digits, strict=True)]
    audio = {"clips": lambda places: [clips[place] for place in places], "analyse": front_end.extract}
    return Training(examples, front_end, MATCHERS.parse("dtw"), **audio)
