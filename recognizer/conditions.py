"""The acoustic conditions of an evaluation: what is added to the audio before anything else sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recognizer.errors import SpecError
from recognizer.quantities import Decibels, Samples
from recognizer.recording import AudioSource, Recording


@dataclass(frozen=True)
class Condition:
    """Its fields are hashed into cache keys, so they determine all that `apply` does."""

    noise: str | None = None
    snr: Decibels | None = None

    def apply(self, recordings: Sequence[Recording], source: AudioSource) -> list[Samples]:
        """The audio of one speaker's recordings under this condition."""
        return source.audio(recordings)


CLEAN = Condition()


@dataclass(frozen=True)
class Conditions:
    training: Condition
    tests: tuple[Condition, ...]
    """Each gives one result per system, named by its `noise` and `snr`."""


def plan_conditions(
    recordings: Sequence[Recording],
    source: AudioSource,
    *,
    noise: Sequence[str] = (),
    snr: Sequence[Decibels] = (),
    training_noise: Sequence[str] = (),
    channel: str = "none",
    seed: int = 0,
) -> Conditions:
    if noise or snr or training_noise or channel != "none":
        raise SpecError("noise is not available")
    return Conditions(CLEAN, (CLEAN,))
