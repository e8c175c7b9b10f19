"""Stages: what follows a front end, to normalise, select, project or quantise. One module each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from recognizer.data.checks import blaming, check_frames, one_at_a_time
from recognizer.data.examples import Example
from recognizer.data.frames import Clip, Frames
from recognizer.features import FrontEnd
from recognizer.matchers import Matcher
from recognizer.registry import Part, Registry, option


@dataclass(frozen=True)
class Training:
    """All that a stage may learn from. It never holds a test recording."""

    examples: Sequence[Example]
    """As the earlier stages left them. Empty for a stage that does not learn."""
    front_end: FrontEnd
    matcher: Matcher
    seed: int = 0
    noisy: Callable[[float, Sequence[int]], Sequence[Example]] | None = None
    """Given an SNR in dB and places in `examples`, it returns those examples with training noise."""
    clips: Callable[[Sequence[int]], list[Clip]] | None = None
    """Given places in `examples`, it returns their audio in the training condition."""
    analyse: Callable[[Sequence[Clip]], list[Frames]] | None = None
    """It takes one speaker's clips through the front end and all earlier steps."""


@dataclass(frozen=True)
class Transform:
    """A fitted stage."""

    apply: Callable[[Sequence[Frames]], list[Frames]]
    """From recordings to as many. What a stage has learnt can be saved if this is a `saveable` dataclass."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What a result should say about the fit, as JSON values: the coefficients chosen, the bit rate."""
    references: Callable[[Sequence[Frames]], list[Frames]] | None = None
    """For a learning stage, what training examples get in place of `apply`: packet loss spares them."""

    @property
    def for_references(self) -> Callable[[Sequence[Frames]], list[Frames]]:
        return self.references or self.apply


@dataclass(frozen=True)
class Stage(Part):
    learns: ClassVar[bool] = False
    """Whether `fit` reads the training examples, so that it is refitted for each fold."""
    per_speaker: ClassVar[bool] = False
    """Whether a recording's output depends on the speaker's other, unlabelled, audio."""
    after_derivatives: ClassVar[bool] = False
    """Whether it acts on what the matcher gets, instead of on the statics that a client would send."""

    def names_after(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """Return the coefficients that it leaves, as far as is known before a fit. May raise SpecError."""
        return names

    def fit(self, training: Training) -> Transform:
        raise NotImplementedError

    def enrol(self, recordings: Sequence[Frames]) -> Transform | None:
        """Return a per-speaker stage's transform, fixed to the speaker of these recordings, if it has one."""
        return None

    def run(
        self, apply: Callable[[Sequence[Frames]], list[Frames]], recordings: Sequence[Frames]
    ) -> list[Frames]:
        """Apply its transform to one speaker's recordings. Only a per-speaker stage sees them together."""
        if not self.per_speaker:
            return one_at_a_time(self, apply, recordings, check_frames)
        with blaming(self):
            return apply(recordings)


@dataclass(frozen=True)
class Augmentation(Stage):
    """A stage that adds augmented copies of the training audio. It may stand anywhere in a feature."""

    copies: int = option(2, "Augmented copies of each training recording", low=1, high=20)

    def alter(self, clip: Clip, copy: int, random: np.random.Generator) -> Clip:
        """Return augmented copy number `copy`, from 1. The generator depends on the audio, copy and seed."""
        raise NotImplementedError

    def fit(self, training: Training) -> Transform:
        return Transform(list)


STAGES: Registry[Stage] = Registry("stage", __name__, Stage)
