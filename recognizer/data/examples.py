"""What a matcher learns from, and what it says about a test."""

from dataclasses import dataclass

from recognizer.data.frames import Frames
from recognizer.quantities import Words


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A training recording."""

    frames: Frames
    words: Words
    speaker: str


@dataclass(frozen=True, slots=True)
class Hypothesis:
    words: Words
    """Empty when the recording could not be aligned with anything."""
    costs: tuple[tuple[str, float], ...] = ()
    """For an isolated word, the best few candidates with finite costs, winner first. Lower is better."""
    template: int | None = None
    """The index of the winning example, for matchers that keep templates."""


CANDIDATES = 5
