"""WER on digit strings: the connected speech of AN4, and strings joined from a speaker's single words.

`words` fits 600 single digits of FSDD with `strings=True`, and tests AN4's strings without "oh" and sentences
without digits. `matchers` compares the matchers. Usage: python -m benchmarks.strings [words|matchers]
"""

import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np
from rapidfuzz.distance import Levenshtein

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.utterances import utterances
from recognizer.data.examples import Example
from recognizer.data.frames import Clip
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.quantities import RATE, WIDEBAND_RATE
from recognizer.systems.chain import Chain
from recognizer.systems.system import System

ENROLLED_TAKES, STRINGS, WORDS = 3, 20, (2, 7)
LONGEST_GAP = RATE // 4
NOISE_LEVEL = 0.01
SINGLE_TAKES, SENTENCES_EACH = 10, 4
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def from_single_words() -> Iterator[list[str]]:
    fsdd, an4 = (recognizer.load_corpus(public_audio("corpora", name)) for name in ("fsdd", "an4-digits"))
    tests = [recording for recording in an4 if "oh" not in recording.words]
    said = [tuple(str(DIGITS.index(word)) for word in recording.words) for recording in tests]
    talks = (
        an4.wideband_noise(str(path)) for path in public_audio("corpora", "running-speech", "test").iterdir()
    )
    sentences = [
        each.samples
        for talk in talks
        for each in islice(utterances([talk], WIDEBAND_RATE, strings=True), SENTENCES_EACH)
    ]
    for preset in ("pretrained", "recommended"):
        model = recognizer.fit(fsdd.select(lambda r: r.take < SINGLE_TAKES), preset=preset, strings=True)
        audio = an4.wideband(tests)
        free = model.recognise_batch(audio, rate=WIDEBAND_RATE)
        counted = [
            one if len(one.words) == len(words) else model.recognise(x, rate=WIDEBAND_RATE, length=len(words))
            for one, x, words in zip(free, audio, said, strict=True)
        ]
        rates = [
            sum(Levenshtein.distance(a, b.words) for a, b in zip(said, heard, strict=True))
            / sum(map(len, said))
            for heard in (free, counted)
        ]
        kept = [one.sure for one, words in zip(free, said, strict=True) if one.words == words]
        accepted = [one.sure for one in model.recognise_batch(sentences, rate=WIDEBAND_RATE)]
        shares = (f"{100 * np.mean(each):.1f} of {len(each)}" for each in (kept, accepted))
        yield [preset, *(f"{100 * rate:.1f}" for rate in rates), *shares]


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
    if "matchers" not in sys.argv:
        header = [
            "Recipe",
            "WER, %",
            "With the length",
            "Right strings kept, %",
            "Other sentences accepted, %",
        ]
        print_table(header, from_single_words())
    if "words" not in sys.argv:
        print_table(["Corpus", "Features", "Matcher", "Words", "WER, %"], rows())
