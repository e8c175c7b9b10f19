"""Where a result came from, and what it was tested on."""

from dataclasses import dataclass

from recognizer.quantities import Decibels
from recognizer.systems.conditions import condition_name

AS_CURATED, AS_COLLECTED = "dataset as curated", "dataset as collected"


@dataclass(frozen=True)
class Origin:
    """What made a result's predictions, and so what else can be done with it."""

    name: str
    """What stored runs, badges and JSON call it."""
    explainable: bool = False
    """Whether the working of a prediction can be shown."""
    downloadable: bool = False
    """Whether a recogniser can be fitted that does what the result tested."""
    repeatable: bool = False
    """Whether it can be computed again, on the same recordings or on others."""
    training: str = ""
    """Stands in for the protocol if the training happened elsewhere, where it may have met these speakers."""
    familiar: str = "may have been trained on these speakers"
    """Why such a result says nothing of other speakers, as a phrase that follows its title."""
    limit: str = ""
    """Why the rest cannot be done, as a phrase that follows the name of a run."""


COMPUTED = Origin("computed", explainable=True, downloadable=True, repeatable=True)
OUTSIDE = Origin(
    "outside",
    training="transcripts from outside, with unknown training",
    limit="holds imported transcripts, and the recogniser that made them is not here",
)
SAVED = Origin(
    "saved",
    training="a saved recogniser, fitted elsewhere",
    limit="tested a saved recogniser, whose file is not kept with it",
)
PEOPLE = Origin(
    "people",
    training="people listening blind",
    familiar="may know these speakers' voices",
    limit="holds the answers of people",
)
ORIGINS = {origin.name: origin for origin in (COMPUTED, OUTSIDE, SAVED, PEOPLE)}


@dataclass(frozen=True)
class Acoustics:
    """What was done to the sound. Results compete only if these are equal."""

    noise: str | None = None
    """The name of what disturbed the tests."""
    snr: Decibels | None = None
    """Its level, if it has one."""
    channel: str = "none"
    training_noise: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (self.noise or "clean") + ("" if self.snr is None else f" {self.snr:g} dB")

    @property
    def title(self) -> str:
        """The disturbance as pages name it."""
        return condition_name(self.noise, self.snr)

    @property
    def on_ladder(self) -> bool:
        """Whether it is clean speech or noise at an SNR, and not a distortion such as a room."""
        return not self.noise or self.snr is not None


@dataclass(frozen=True)
class FrozenDataset:
    """The recordings that a result set out to test."""

    speakers: int
    name: str = ""
    """`AS_CURATED`, `AS_COLLECTED` or a release, if they came from a study."""
    chosen: bool = False
    """Whether the speakers are a choice from among more."""
    synthetic: bool = False
    stale: bool = False
    """Whether the study's recordings have changed since."""
    study: str = ""
    run: int = 0
