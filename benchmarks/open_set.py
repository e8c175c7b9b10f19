"""How often a recogniser says "not sure", rightly and wrongly, at its default threshold.

`strangers` fits ten Arabic speakers and tests the other five, as they were recorded and in four conditions.
`own` runs the `open-set` protocol with the eight noise recordings.
Usage: python -m benchmarks.open_set [strangers|own] [PRESET...]
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.calls import band_passed
from recognizer.audio.channels import clipped
from recognizer.audio.distortions import distorted
from recognizer.audio.level import active_level
from recognizer.audio.noise import noise_at
from recognizer.quantities import WIDEBAND_RATE as RATE

PRESETS = ("recommended", "pretrained")
KNOWN_SPEAKERS, CAFE_SNR, CLIPPED_SHARE = 10, 10, 0.014
ENROLMENTS = ((1, 5), (8, 5), (1, 1), (8, 1))
"""Words, and takes of each."""


def corpus(name: str) -> recognizer.Corpus:
    return recognizer.load_corpus(public_audio("corpora", name))


def strangers(presets: Sequence[str]) -> Iterator[list[str]]:
    digits, commands, random = corpus("arabic"), corpus("arabic-commands"), np.random.default_rng(0)
    known = sorted({recording.speaker for recording in digits})[:KNOWN_SPEAKERS]
    tests, others = ([r for r in each if r.speaker not in known] for each in (digits, commands))
    cafe = digits.wideband_noise(str(public_audio("noise", "coffee-shop.ogg")))
    quiet = digits.wideband(tests)
    conditions = [
        quiet,
        [band_passed(samples, RATE) for samples in quiet],
        [distorted("room", samples, RATE, random) for samples in quiet],
        [each + noise_at(active_level(each, RATE) - CAFE_SNR, cafe, len(each), random) for each in quiet],
        [clipped(samples, CLIPPED_SHARE) for samples in quiet],
    ]
    for preset in presets:
        model = recognizer.fit(digits.select(lambda r: r.speaker in known), preset=preset)
        lost = [
            np.mean([one.word != test.words[0] for one, test in zip(heard, tests, strict=True)])
            for heard in (model.recognise_batch(audio, rate=RATE) for audio in conditions)
        ]
        accepted = np.mean([one.sure for one in model.recognise_batch(commands.wideband(others), rate=RATE)])
        yield [preset, *(f"{100 * share:.1f}" for share in (*lost, accepted))]


def own(presets: Sequence[str]) -> Iterator[list[object]]:
    corpora, noise = (
        {name: corpus(name) for name in ("fsdd", "arabic")},
        sorted(public_audio("noise").iterdir()),
    )
    for preset, name, (words, takes) in product(presets, corpora, ENROLMENTS):
        protocol = f"open-set:words={words},takes={takes}"
        # Speech is tested clean. The noises serve only as clips to reject.
        report = recognizer.evaluate(corpora[name], protocol=protocol, preset=preset, noise=noise, snr=[None])
        found = report.to_dict()["results"][0]["open_set"]
        shares = (found[key] for key in ("kept", "other_words_accepted", "noise_accepted"))
        cells = (f"{100 * s:.1f} of {n:,}" for s, n in zip(shares, found["tried"].values(), strict=True))
        yield [preset, name, f"{words} × {takes}", *cells]


if __name__ == "__main__":
    asked = sys.argv[1:]
    presets = [each for each in asked if each not in ("strangers", "own")] or PRESETS
    if "own" not in asked:
        header = ["Lost, %", "Quiet", "Call", "Room", "Cafe", "Clipped", "Other words accepted, %"]
        print_table(header, strangers(presets))
    if "strangers" not in asked:
        shares = "Right words kept, %", "Other words accepted, %", "Noise accepted, %"
        print_table(["Recipe", "Corpus", "Words × takes", *shares], own(presets))
