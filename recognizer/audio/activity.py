"""Which stretches of a clip are speech.

A frame is sound if some band stands out from the clip's own background. Sounds that stay loud for as long
as a vowel are the cores of words, and so are softer ones that are voiced. Other sounds join a word across
gaps no longer than a stop consonant, unless they are clicks.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import FREQUENCIES, SILENCE, frame, hamming, power_spectra, runs
from recognizer.quantities import RATE, Matrix, Samples, Span

LENGTH, HOP = 160, 80
BAND_EDGES = (170, 550, 1000, 1600, 2300, 3000, 3900)
"""In hertz. Hum and rumble lie below the first."""
_BANDS = np.stack([(low <= FREQUENCIES) & (high > FREQUENCIES) for low, high in pairwise(BAND_EDGES)], 1)
_BANDS = _BANDS.astype(np.float32)
_WIDTHS = _BANDS.sum(axis=0)
_FRICATIVE_WEIGHTS = np.array([1, 1, 1, 2, 4, 4], np.float32)
DIGITAL_SILENCE = 1e-7
"""The power in a frame of rounding noise. Padding is this quiet; no room is."""

# Power relative to the background's.
AT_REST = 3.5
ABOVE_BACKGROUND = 5.0
CLEAR = 10 ** (18 / 10)
ABOVE_NOISE_VARIATION, NOISE_QUANTILE = 2.0, 0.75

# Power relative to the loudest vowel's.
SURELY_CORE = 10 ** (-7 / 10)
LOUD = 10 ** (-8 / 10)
CORE = 10 ** (-18 / 10)
SOFT_CORE = 10 ** (-30 / 10)
EDGE = 10 ** (-40 / 10)

# Durations in frames.
SMOOTHING = 4
BACKGROUND, LOUD_BACKGROUND = 15, 30
VOWEL, SOFT_CORE_LENGTH = 7, 4
CLICK = 3
"""The most frames that a click spends within 10 dB of its own peak."""
BURST_BEFORE, CLOSURE, PAUSE = 5, 16, 22
AWAY = 15

PITCH_PERIODS = slice(RATE // 400, RATE // 70)
PITCH_LENGTH = 400
PERIODIC = 0.45


@dataclass(frozen=True, slots=True, eq=False)
class Activity:
    words: list[Span]
    """Never empty."""
    power: Matrix
    """Of each frame, above the hum."""
    peak: float
    """The most power that lasts as long as a vowel."""
    background: float
    """Its power in a frame. In a trimmed clip it is judged from the bands where speech is weak."""
    trimmed: bool
    """Whether the clip holds too little background to tell it from weak speech."""

    @property
    def span(self) -> Span:
        return self.words[0][0], self.words[-1][1]


def find_activity(samples: Samples) -> Activity:
    bands = power_spectra(frame(samples, LENGTH, HOP), hamming(LENGTH)) @ _BANDS
    power = bands.sum(axis=1)
    live = power > DIGITAL_SILENCE
    background = _background(bands[live])
    noise = float(background.sum())
    excess = np.maximum(bands - ABOVE_BACKGROUND * background, 0)
    vowels = _sustained(excess.sum(axis=1))
    at_rest = np.count_nonzero(live & (power <= AT_REST * noise))
    # What is nearly as loud as the word may be part of it, unless it goes on and on.
    needed = BACKGROUND if noise < CORE * vowels.max() else LOUD_BACKGROUND
    trimmed = bool(at_rest < needed or not vowels.any())
    if trimmed:
        excess, vowels = bands, _sustained(power)
        noise = float(np.sort(background / _WIDTHS)[1] * _WIDTHS.sum())
    peak = max(float(vowels.max()), SILENCE)
    # Voices in the background rise and fall, so a word must stand well clear of its usual level.
    clear = 0.0 if trimmed else min(CLEAR * noise, SURELY_CORE * peak)
    core = max(CORE * peak, clear)
    cores = vowels >= core
    for first, last in runs(vowels >= max(SOFT_CORE * peak, clear)):
        if last - first >= SOFT_CORE_LENGTH and not cores[first:last].any():
            cores[first:last] = _voiced(samples[first * HOP : (last - 1) * HOP + LENGTH])
    sound = excess @ _FRICATIVE_WEIGHTS
    threshold = min(max(EDGE * peak, ABOVE_NOISE_VARIATION * _noise_variation(sound, cores, live)), core)
    words = [
        (first * HOP, len(samples) if last == len(power) else (last - 1) * HOP + LENGTH)
        for first, last in _words(runs(cores | (sound >= threshold)), cores, sound / peak)
    ]
    return Activity(words or [(0, len(samples))], power, peak, noise, trimmed)


def _background(bands: Matrix) -> Matrix:
    """The power that each band exceeds nine tenths of the time."""
    count = len(bands) - SMOOTHING + 1
    if count < 1:
        return np.zeros(bands.shape[1], bands.dtype)
    smooth = sum(bands[shift : shift + count] for shift in range(SMOOTHING))
    return np.sort(smooth, axis=0)[count // 10] / SMOOTHING


def _sustained(power: Matrix) -> Matrix:
    """The least power in the vowel-long stretch around each frame, which a click never fills."""
    padded = np.zeros(len(power) + VOWEL - 1, power.dtype)
    padded[VOWEL // 2 : VOWEL // 2 + len(power)] = power
    return frame(padded, len(power), 1).min(axis=0)


def _voiced(samples: Samples) -> bool:
    """Whether a sound mostly repeats at a voice's pitch, as a soft word does and a breath does not."""
    frames = frame(np.diff(samples), PITCH_LENGTH, HOP)
    lags = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * PITCH_LENGTH)) ** 2)
    return bool(np.mean(lags[:, PITCH_PERIODS].max(axis=1) > PERIODIC * lags[:, 0]) > 1 / 3)


def _noise_variation(sound: Matrix, cores: NDArray[np.bool_], live: NDArray[np.bool_]) -> float:
    """How far an unsteady background usually rises, judged well away from the words."""
    away = live.copy()
    for first, last in runs(cores):
        away[max(first - AWAY, 0) : last + AWAY] = False
    far = sound[away]
    return float(np.sort(far)[int(NOISE_QUANTILE * len(far))]) if len(far) >= BACKGROUND else 0.0


def _words(sounds: list[Span], cores: NDArray[np.bool_], loudness: Matrix) -> list[Span]:
    """Group sounds into words. Everything here is counted in frames."""
    words: list[Span] = []
    waiting: list[tuple[int, int]] = []  # The start of a sound, and by when a core must follow to claim it.
    core_end = -PAUSE - 1
    for first, last in sounds:
        if cores[first:last].any():
            first = min([first] + [start for start, deadline in waiting if first <= deadline])
            if words and first - words[-1][1] < PAUSE:
                first = words.pop()[0]
            words.append((first, last))
            waiting, core_end = [], last
            continue
        before, after = _reach(loudness[first:last])
        if first - core_end <= after:
            words[-1] = words[-1][0], last
        else:
            waiting.append((first, last + before))
    return words


def _reach(loudness: Matrix) -> tuple[int, int]:
    """The longest gap across which a sound that is not a core joins the word after it, and the one before."""
    if len(loudness) == 1:
        return 0, 0
    short, peak = len(loudness) < VOWEL, loudness.max()
    if peak < LOUD:
        return BURST_BEFORE if short else CLOSURE, CLOSURE
    if short and np.count_nonzero(loudness > peak / 10) <= CLICK:
        return 0, 0
    return PAUSE, PAUSE  # A syllable with a very short vowel.
