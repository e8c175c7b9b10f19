"""The working sample rate, and type aliases that carry units."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

RATE = 8000
"""Samples a second of telephone-band audio, in which endpoints and crops are counted."""
WIDEBAND_RATE = 16_000
"""Samples a second of the audio that a front end may ask for instead."""

Seconds: TypeAlias = float
Decibels: TypeAlias = float
Hertz: TypeAlias = float

Samples: TypeAlias = NDArray[np.float32]
"""Mono audio, shape (samples,), full scale ±1."""

Matrix: TypeAlias = NDArray[np.floating]
Words: TypeAlias = tuple[str, ...]
Span: TypeAlias = tuple[int, int]
"""First sample, and one past the last, at `RATE`."""

LEAD_IN = RATE // 5
"""Samples of background that noise estimators get before a word."""
