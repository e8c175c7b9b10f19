"""What one audio file may hold. Past these it is refused, before the rest is decoded."""

MAX_BYTES = 256 << 20
MIN_SECONDS = 0.01
MAX_SECONDS = 1200
MAX_VALUES = 60_000_000
"""Samples over all channels, which bounds memory: ten minutes of 48 kHz stereo fit."""
MAX_CHANNELS = 8
MIN_RATE = 4000
MAX_RATE = 192_000
MAX_TAKE_SECONDS = 120
"""Of one word or string, whose matching takes time in the square of its length."""

# A recording with time labels is decoded piece by piece, so only the time that it takes needs a bound.
MAX_LONG_BYTES = 4 << 30
MAX_LONG_SECONDS = 12 * 3600
