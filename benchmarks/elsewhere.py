"""Each English corpus's recogniser on the other, and the forty Arabic words under `loso`.

The peer needs `pip install --no-deps local-wake==0.1.2`.
"""

from functools import cache

from threadpoolctl import threadpool_limits

import recognizer
from benchmarks import embedding_peer
from benchmarks.accuracy import corpus
from benchmarks.harness import print_table
from recognizer.data.vocabulary import PRESETS, Vocabulary

PEER = "the peer"
SYSTEMS = ("recommended", "pretrained", PEER)
CROSSINGS = (("fsdd", "speech-commands"), ("speech-commands", "fsdd"))


def across(system: str, fitted_to: str, tested_on: str) -> float:
    """Return the WER of the best guesses. Every recording of both corpora is used."""
    training, test = corpus(fitted_to), corpus(tested_on)
    if system == PEER:
        digit, embedding = Vocabulary(PRESETS["en"].words).resolve, embedding_peer.Embedding()
        model = embedding_peer.classifier()
        model.fit(embedding.vectors(training), [digit(r.words[0]) for r in training])
        return 1 - model.score(embedding.vectors(test), [digit(r.words[0]) for r in test])
    [result] = recognizer.evaluate(test, recogniser=recognizer.fit(training, preset=system)).results
    assert result.words == len(test)
    return result.wer


@cache
def forty_words() -> recognizer.Corpus:
    digits, commands = corpus("arabic"), corpus("arabic-commands")
    return recognizer.Corpus(
        digits.recordings + commands.recordings,
        pcm=digits.pcm | commands.pcm,
        originals=digits.originals | commands.originals,
    )


def new_speakers(system: str) -> float:
    if system == PEER:
        return embedding_peer.peer_wer(forty_words(), embedding_peer.Embedding())
    [result] = recognizer.evaluate(forty_words(), protocol="loso", preset=system, threads=1).results
    assert result.words == len(forty_words())
    return result.wer


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [[" on ".join(pair), *(across(system, *pair) for system in SYSTEMS)] for pair in CROSSINGS]
        rows.append(["forty Arabic words, `loso`", *map(new_speakers, SYSTEMS)])
    print_table(["Task", *SYSTEMS], ([task, *(f"{100 * wer:.2f}" for wer in wers)] for task, *wers in rows))
