import pytest

from recognizer import load_corpus
from recognizer.corpora.readers.listing import UnclearLayoutError
from recognizer.quantities import RATE
from tests.support.corpora import ASKED_ABOUT, shared_corpora


def test_every_shared_corpus_gives_its_expected_recordings(shared):
    cases = shared_corpora(shared)
    assert len(cases) >= 34
    for path, expected in cases.items():
        pattern = None
        if path.name in ASKED_ABOUT:
            with pytest.raises(UnclearLayoutError) as stop:
                load_corpus(path)
            pattern = stop.value.candidates[0].pattern
        corpus = load_corpus(path, pattern)
        lengths = map(len, corpus.audio(corpus.recordings))
        found = sorted((r.speaker, " ".join(r.words), n / RATE) for r, n in zip(corpus, lengths, strict=True))
        assert found == [(*labels, pytest.approx(seconds, abs=0.025)) for *labels, seconds in expected], (
            path.name
        )
        assert corpus.refused == [], path.name
