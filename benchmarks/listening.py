"""`Recogniser.listen` on streams of one speaker's held-out takes, among another language's words and noise.

Each speaker enrols five takes of every digit. Their stream holds the next five takes of each, shuffled with
as many digits of the other corpus, with 0.3 s between clips, over silence or a noise recording 20 dB down.
Usage: python -m benchmarks.listening [PRESET...]
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.activity import find_activity
from recognizer.data.speakers import by_speaker
from recognizer.quantities import RATE, WIDEBAND_RATE, Samples

PAUSE, CHUNK, TAKES, SNR, LEVEL = 0.3, 0.02, 5, 20, 0.05
NOISES = ("coffee-shop.ogg", "city.ogg", "train.ogg", "dishes.flac", "exercise-bike.flac", "tap.flac")
Truth = list[tuple[str | None, float, float]]
"""Each clip's word, or None for another language's, and where its speech starts and ends."""


def stream_of(clips: list[tuple[str | None, Samples, Samples]]) -> tuple[Samples, Truth]:
    parts, truth, now = [], [], 0.0
    for word, telephone, wideband in clips:
        start, end = find_activity(telephone).span
        parts += [np.zeros(int(PAUSE * WIDEBAND_RATE)), wideband * LEVEL / telephone[start:end].std()]
        truth.append((word, now + PAUSE + start / RATE, now + PAUSE + end / RATE))
        now += PAUSE + len(wideband) / WIDEBAND_RATE
    return np.concatenate([*parts, np.zeros(WIDEBAND_RATE)], dtype=np.float32), truth


def listen(
    model: recognizer.Recogniser, stream: Samples, truth: Truth, counts: Counter, delays: list
) -> None:
    fed, size, found = 0, int(CHUNK * WIDEBAND_RATE), set()

    def chunks() -> Iterator[Samples]:
        nonlocal fed
        for fed in range(size, len(stream) + size, size):
            yield stream[fed - size : fed]

    started = time.process_time()
    for heard in model.listen(chunks(), rate=WIDEBAND_RATE):
        overlaps = [min(heard.end, end) - max(heard.start, start) for _, start, end in truth]
        word, _, end = truth[clip := int(np.argmax(overlaps))]
        if overlaps[clip] > 0 and heard.word == word and clip not in found:
            found.add(clip)
            delays.append(fed / WIDEBAND_RATE - end)
        else:
            counts["false"] += 1
    counts.update(cpu=time.process_time() - started, seconds=len(stream) / WIDEBAND_RATE, found=len(found))
    counts.update(words=sum(word is not None for word, _, _ in truth))


def row(corpus: recognizer.Corpus, other: recognizer.Corpus, preset: str, noisy: bool) -> list[str]:
    random, counts, delays = np.random.default_rng(0), Counter(), []
    for number, speaker in enumerate(by_speaker(corpus.recordings)):
        group = dict(zip(speaker.recordings, np.array(speaker.ranks) // TAKES, strict=True))
        model = recognizer.fit(corpus.select(lambda r, group=group: group.get(r) == 0), preset=preset)
        own = [recording for recording in speaker.recordings if group[recording] == 1]
        foreign = [other.recordings[index] for index in random.permutation(len(other))[: len(own)]]
        clips = [
            *zip((r.words[0] for r in own), corpus.audio(own), corpus.wideband(own), strict=True),
            *zip([None] * len(own), other.audio(foreign), other.wideband(foreign), strict=True),
        ]
        stream, truth = stream_of([clips[index] for index in random.permutation(len(clips))])
        if noisy:
            noise = corpus.wideband_noise(str(public_audio("noise", NOISES[number % len(NOISES)])))
            stream += np.resize(noise, len(stream)) * LEVEL / noise.std() * 10 ** (-SNR / 20)
        listen(model, stream, truth, counts, delays)
    minutes = counts["seconds"] / 60
    return [
        f"{100 - 100 * counts['found'] / counts['words']:.1f}",
        f"{60 * counts['false'] / minutes:.0f} ({counts['false']} in {minutes:.0f} min)",
        f"{np.median(delays):.2f} / {np.quantile(delays, 0.95):.2f}",
        f"{counts['seconds'] / counts['cpu']:.0f}×",
    ]


if __name__ == "__main__":
    corpora = {name: recognizer.load_corpus(public_audio("corpora", name)) for name in ("fsdd", "arabic")}
    cases = product(
        sys.argv[1:] or ["recommended", "pretrained"], [("fsdd", "arabic"), ("arabic", "fsdd")], (False, True)
    )
    print_table(
        [
            "Recipe",
            "Speakers",
            "Noise",
            "Missed, %",
            "False accepts an hour",
            "Delay, s: median / 95%",
            "Speed",
        ],
        (
            [preset, own, f"{SNR} dB" if noisy else "none", *row(corpora[own], corpora[other], preset, noisy)]
            for preset, (own, other), noisy in cases
        ),
    )
