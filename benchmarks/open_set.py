"""How often a recogniser of one speaker says "not sure", rightly and wrongly, at its default threshold.

It runs the `open-set` protocol with the eight noise recordings.
Usage: python -m benchmarks.open_set [PRESET...]
"""

import sys
from itertools import product

import recognizer
from benchmarks.harness import print_table, public_audio

ENROLMENTS = ((1, 5), (8, 5), (1, 1), (8, 1))
"""Words, and takes of each."""


def row(corpus: recognizer.Corpus, preset: str, words: int, takes: int) -> list[str]:
    noise, protocol = sorted(public_audio("noise").iterdir()), f"open-set:words={words},takes={takes}"
    # Speech is tested clean. The noises serve only as clips to reject.
    [result] = recognizer.evaluate(corpus, protocol=protocol, preset=preset, noise=noise, snr=[None]).results
    found = result.detection
    point = found.at(found.default_threshold)
    shares = point.true_accept_rate, point.false_accept_rate, point.noise_accept_rate
    tried = found.enrolled, found.other_words, found.noise
    return [f"{100 * share:.1f} of {len(scores):,}" for share, scores in zip(shares, tried, strict=True)]


if __name__ == "__main__":
    corpora = {name: recognizer.load_corpus(public_audio("corpora", name)) for name in ("fsdd", "arabic")}
    cases = product(sys.argv[1:] or ["recommended", "pretrained"], corpora, ENROLMENTS)
    print_table(
        [
            "Recipe",
            "Corpus",
            "Words",
            "Takes",
            "Right words kept, %",
            "Other words accepted, %",
            "Noise accepted, %",
        ],
        (
            [preset, name, *enrolled, *row(corpora[name], preset, *enrolled)]
            for preset, name, enrolled in cases
        ),
    )
