"""WER on digit strings: the connected speech of AN4, and strings joined from a speaker's single words."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.data.examples import Example
from recognizer.data.frames import Clip
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.quantities import RATE
from recognizer.systems.chain import Chain
from recognizer.systems.system import System

ENROLLED_TAKES, STRINGS, WORDS = 3, 20, (2, 7)
LONGEST_GAP = RATE // 4
NOISE_LEVEL = 0.01


def joined(corpus: recognizer.Corpus, speaker: Speaker, chain: Chain) -> tuple[list[Example], list[Example]]:
    """The speaker's first takes, and strings of their later ones with gaps and faint noise."""
    rng, audio = np.random.default_rng(0), corpus.audio(speaker.recordings)
    enrolled = np.array(speaker.ranks) < ENROLLED_TAKES
    said = [(audio[k], speaker.recordings[k].words) for k in np.flatnonzero(enrolled)]
    for _ in range(STRINGS):
        chosen = rng.choice(np.flatnonzero(~enrolled), rng.integers(*WORDS))
        samples = np.concatenate([np.pad(audio[k], (0, rng.integers(LONGEST_GAP))) for k in chosen])
        samples += rng.normal(0, NOISE_LEVEL * samples.std(), len(samples))
        said.append((samples, tuple(speaker.recordings[k].words[0] for k in chosen)))
    clips = [Clip(samples, *chain.endpointer.find(samples)) for samples, _ in said]
    frames = chain.prepare(chain.front_end.extract(clips))
    examples = [Example(one, words, speaker.name) for one, (_, words) in zip(frames, said, strict=True)]
    return examples[:-STRINGS], examples[-STRINGS:]


def rows() -> Iterator[list[object]]:
    an4 = recognizer.load_corpus(public_audio("corpora", "an4-digits"))
    for system in ({}, {"features": ["mfcc"], "matchers": ["hmm", "hmm:aurora"]}):
        for result in recognizer.evaluate(an4, protocol="loso:folds=5", **system).to_dict()["results"]:
            yield [
                "an4-digits",
                result["features"],
                result["matcher"],
                result["words"],
                f"{100 * result['wer']:.1f}",
            ]
    for name in ("fsdd", "arabic"):
        corpus = recognizer.load_corpus(public_audio("corpora", name))
        for matcher in ("one-pass", "hmm"):
            chain, errors, words = System.parse("mfcc", matcher).chains[0], 0, 0
            for speaker in by_speaker(corpus.recordings):
                examples, tests = joined(corpus, speaker, chain)
                heard = chain.matcher.for_strings().fit(examples).recognise([test.frames for test in tests])
                errors += sum(
                    Levenshtein.distance(a.words, b.words) for a, b in zip(tests, heard, strict=True)
                )
                words += sum(len(test.words) for test in tests)
            yield [f"{name}, joined", "mfcc", matcher, words, f"{100 * errors / words:.1f}"]


if __name__ == "__main__":
    print_table(["Corpus", "Features", "Matcher", "Words", "WER, %"], rows())
