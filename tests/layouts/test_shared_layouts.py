import json

import pytest

from recognizer import load_corpus
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.quantities import RATE


def test_every_shared_layout_gives_its_expected_recordings_without_a_pattern(shared):
    cases = json.loads((shared / "layouts/expected.json").read_text())
    assert len(cases) >= 21
    for name, expected in cases.items():
        corpus = load_corpus(shared / "layouts" / name)
        lengths = map(len, corpus.audio(corpus.recordings))
        found = sorted((r.speaker, " ".join(r.words), n / RATE) for r, n in zip(corpus, lengths, strict=True))
        assert found == [
            (speaker or UNKNOWN_SPEAKER, word, pytest.approx(seconds, abs=0.025))
            for speaker, word, seconds in expected
        ], name
        assert corpus.refused == [], name
