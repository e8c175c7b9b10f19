"""How well a clip was recorded. Flags inform a curator; they never refuse a clip."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from recognizer.audio.activity import Activity
from recognizer.audio.spectra import decibels, frame, mean_square
from recognizer.quantities import Decibels, Hertz, Samples

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

FLAGS = ("quiet", "clipped", "noisy", "cut-off", "several-words", "narrow-band")


@dataclass(frozen=True, slots=True)
class Quality:
    level: Decibels
    """Of the speech, relative to full scale."""
    clipping: float
    """The share of the speech's samples that are stuck at the recorder's limit."""
    snr: Decibels
    bandwidth: Hertz
    flags: tuple[str, ...]


def measure(decoded: "Decoded", samples: Samples, activity: Activity) -> Quality:
    levels = decibels(mean_square(frame(samples, 160, 80)))
    level, snr = float(levels.max()), float(np.ptp(levels))
    clipping = float(np.mean(np.abs(decoded.samples) > 0.99))
    raised = (level < -45, clipping > 0.001, snr < 10, False, len(activity.words) > 1, False)
    return Quality(level, clipping, snr, 4000.0, tuple(f for f, r in zip(FLAGS, raised, strict=True) if r))
