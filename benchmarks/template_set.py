"""How often a template set says "not sure", rightly and wrongly, and how fast it answers.

Each speaker enrols eight of the ten digits, with the first takes. Takes 5 to 9 are the tests, and the other
two digits are the unknown words. Noises are half-second cuts of the noise recordings.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import recognizer
from benchmarks.harness import best_time, print_table, public_audio
from recognizer.audio.preprocess import preprocess
from recognizer.data.speakers import by_speaker
from recognizer.quantities import RATE, Samples

TEST_TAKES = range(5, 10)
NOISES = ("dishes", "tap", "coffee-shop", "city", "train")
CUTS = 6
OUTCOMES = ["Right", "Wrong", "Not sure", "Unknown word accepted", "Noise accepted"]


def noises() -> Iterator[Samples]:
    for name in NOISES:
        samples = preprocess(next(public_audio("noise").glob(f"{name}.*")).read_bytes()).samples
        yield from (part[: RATE // 2] for part in np.array_split(samples, CUTS))


def outcomes(corpus: recognizer.Corpus, takes: int, sounds: list[Samples]) -> list[str]:
    found, words = defaultdict(list), sorted({recording.words[0] for recording in corpus.recordings})
    for number, speaker in enumerate(by_speaker(corpus.recordings)):
        unknown = np.roll(words, -2 * number)[:2]
        ranked = list(zip(speaker.recordings, speaker.ranks, strict=True))
        enrolled = [r for r, rank in ranked if rank < takes and r.words[0] not in unknown]
        templates = recognizer.TemplateSet.build(enrolled, corpus)
        tests = [recording for recording, rank in ranked if rank in TEST_TAKES]
        for test, samples in zip(tests, corpus.audio(tests), strict=True):
            word = templates.recognise(samples).word
            if test.words[0] in unknown:
                found["Unknown word accepted"].append(word is not None)
            else:
                found["Right"].append(word == test.words[0])
                found["Wrong"].append(word not in (None, test.words[0]))
                found["Not sure"].append(word is None)
        found["Noise accepted"] += [templates.recognise(sound).sure for sound in sounds]
    return [f"{100 * np.mean(found[name]):.1f}" for name in OUTCOMES]


if __name__ == "__main__":
    corpora = {name: recognizer.load_corpus(public_audio("corpora", name)) for name in ("fsdd", "arabic")}
    sounds = list(noises())
    print_table(
        ["Corpus", "Takes", *(f"{name}, %" for name in OUTCOMES)],
        ([name, k, *outcomes(corpus, k, sounds)] for name, corpus in corpora.items() for k in (1, 2, 5)),
    )
    recordings = by_speaker(corpora["fsdd"].recordings)[0].recordings
    templates = recognizer.TemplateSet.build(recordings, corpora["fsdd"])
    clip = public_audio("corpora", "fsdd", recordings[250].path).read_bytes()
    seconds = best_time(lambda: templates.recognise(clip), repeats=50)
    print(f"\nA WAV file against {len(recordings)} templates: {1000 * seconds:.1f} ms")
