"""Makes a high voice of a low one, since many corpora have few women or children."""

import numpy as np

from recognizer.quantities import Samples, Seconds

HOP: Seconds = 0.016
OVERLAP = 3
LOW_PITCHES = 65, 190
"""In hertz."""
VOICING = 0.3
"""The least autocorrelation of a voiced frame at its period."""


def octave_higher(samples: Samples, rate: int) -> Samples:
    """Return speech without the odd harmonics of its low-pitched frames. Formants and timing stay."""
    hop = round(HOP * rate)
    length, count = OVERLAP * hop, len(samples) // hop + OVERLAP
    window = np.sin(np.pi * np.arange(length, dtype=np.float32) / length)
    padded = np.pad(samples, (length - hop, 2 * length))
    spectra = np.fft.rfft(padded[hop * np.arange(count)[:, None] + np.arange(length)] * window, 2 * length)
    correlations = np.fft.irfft(np.square(np.abs(spectra)))
    shortest = rate // (2 * LOW_PITCHES[1])
    periods = shortest + correlations[:, shortest : rate // LOW_PITCHES[0]].argmax(axis=1)
    low = (correlations[np.arange(count), periods] > VOICING * correlations[:, 0]) & (periods > 2 * shortest)
    phases = np.pi / 4 * periods[low, None] * np.arange(length + 1) / length
    spectra[low] *= np.sqrt(2) * np.abs(np.cos(phases))
    pieces = (np.fft.irfft(spectra)[:, :length] * window * 2 / OVERLAP).reshape(count, OVERLAP, hop)
    joined = sum(pieces[OVERLAP - 1 - part : count - part, part] for part in range(OVERLAP))
    return np.ravel(joined)[: len(samples)].astype(np.float32)
