"""How often a long recording is cut into the right words.

Each recording is one take of a speaker's ten digits, joined. Arabic clips bring their own room noise; FSDD's
are trimmed, and get half-second pauses and noise 55 dB below the peak.
"""

from collections import Counter, defaultdict

import numpy as np

from benchmarks.harness import print_table, public_audio
from recognizer import load_corpus
from recognizer.audio.segmentation import word_spans
from recognizer.quantities import RATE

OUTCOMES = ("Right", "Refused: another count", "Right count, wrong cuts")


def outcomes(name: str, padding: int) -> list[object]:
    corpus, takes = load_corpus(public_audio("corpora", name)), defaultdict(list)
    for recording in corpus:
        takes[recording.speaker, recording.take].append(recording)
    random, counts = np.random.default_rng(0), Counter[int]()
    for recordings in takes.values():
        parts = [np.pad(samples, padding) for samples in corpus.audio(recordings)]
        joined = np.concatenate(parts)
        if padding:
            joined += random.normal(0, np.abs(joined).max() * 10 ** (-55 / 20), len(joined))
        middles = [(start + end) / 2 for start, end in word_spans(joined)]
        found = np.searchsorted(np.cumsum([len(part) for part in parts]), middles).tolist()
        counts[0 if found == list(range(len(parts))) else 1 if len(found) != len(parts) else 2] += 1
    return [name, len(takes), *(counts[index] for index in range(len(OUTCOMES)))]


if __name__ == "__main__":
    print_table(("Corpus", "Recordings", *OUTCOMES), [outcomes("arabic", 0), outcomes("fsdd", RATE // 4)])
