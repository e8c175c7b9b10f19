"""Which stretches of a clip are speech."""

from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import FREQUENCIES, decibels, frame, hamming, power_spectra, runs
from recognizer.quantities import Samples, Span

LENGTH, HOP = 160, 80


@dataclass(frozen=True)
class Activity:
    words: list[Span]

    @property
    def span(self) -> Span:
        return self.words[0][0], self.words[-1][1]


def find_activity(samples: Samples) -> Activity:
    power = power_spectra(frame(samples, LENGTH, HOP), hamming(LENGTH))
    level = decibels(power[:, FREQUENCIES > 200].sum(axis=1))
    peak, floor = level.max(), np.sort(level)[len(level) // 10]
    edge = max(peak - 40, min(floor + 6, peak - 20))
    words: list[Span] = []
    for first, last in runs(level > edge):
        if last - first > 4 and level[first:last].max() > peak - 15:
            start = words.pop()[0] if words and first * HOP - words[-1][1] < 20 * HOP else first * HOP
            words.append((start, min(len(samples), last * HOP + LENGTH)))
    return Activity(words or [(0, len(samples))])
