"""The room, the call and the clipping that tests are heard through, each at one fixed strength."""

import numpy as np
import soxr

from recognizer.audio.calls import call
from recognizer.audio.channels import clipped
from recognizer.audio.rooms import impulse_response, reverberated
from recognizer.quantities import WIDEBAND_RATE, Decibels, Samples, Seconds

RT60: Seconds = 0.6
DIRECT_TO_TAIL: Decibels = -3
CLIPPED_SHARE = 0.1


def distorted(kind: str, samples: Samples, rate: int, random: np.random.Generator) -> Samples:
    """Return audio through a `room`, a `call` or `clipping`. The same draws give one room at every rate."""
    if kind == "call":
        return call(samples, rate)
    if kind == "clipping":
        return clipped(samples, CLIPPED_SHARE)
    response = impulse_response(random, WIDEBAND_RATE, rt60=RT60, direct_to_tail=DIRECT_TO_TAIL)
    heard = reverberated(soxr.resample(np.pad(samples, (0, 1)), rate, WIDEBAND_RATE), response)
    return soxr.resample(heard, WIDEBAND_RATE, rate)[: len(samples)]
