"""Stages: what follows a front end, to normalise, select, project or quantise. One module each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.features import FrontEnd
from recognizer.matchers import Matcher
from recognizer.registry import Part, Registry


@dataclass(frozen=True)
class Training:
    """All that a stage may learn from. It never holds a test recording."""

    examples: Sequence[Example]
    """As the earlier stages left them. Empty for a stage that does not learn."""
    front_end: FrontEnd
    matcher: Matcher
    seed: int = 0
    noisy: Callable[[float], Sequence[Example]] | None = None
    """The same examples with training noise at an SNR in dB, for choices that depend on noise."""


@dataclass(frozen=True)
class Transform:
    """A fitted stage."""

    apply: Callable[[Sequence[Frames]], list[Frames]]
    """From one speaker's recordings, in one noise condition, to as many."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What a result should say about the fit, as JSON values: the coefficients chosen, the bit rate."""
    references: Callable[[Sequence[Frames]], list[Frames]] | None = None
    """For a learning stage, what training examples get in place of `apply`: packet loss spares them."""


@dataclass(frozen=True)
class Stage(Part):
    learns: ClassVar[bool] = False
    """Whether `fit` reads the training examples, so that it is refitted for each fold."""
    per_speaker: ClassVar[bool] = False
    """Whether a recording's output depends on the speaker's other, unlabelled, audio."""
    after_derivatives: ClassVar[bool] = False
    """Whether it acts on what the matcher gets, instead of on the statics that a client would send."""

    def names_after(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """The coefficients that it leaves of these, as far as is known before a fit. May raise SpecError."""
        return names

    def fit(self, training: Training) -> Transform:
        raise NotImplementedError


STAGES: Registry[Stage] = Registry("stage", __name__)
