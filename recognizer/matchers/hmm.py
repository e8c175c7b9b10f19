"""System C's matcher. The models themselves are in `recognizer.hmm`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.errors import SpecError
from recognizer.hmm.design import MAX_GAUSSIANS, Design
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import MATCHERS, Matcher, Model
from recognizer.registry import option

if TYPE_CHECKING:
    from recognizer.hmm.model import WordModels


@MATCHERS.register("hmm", "hidden Markov models")
@dataclass(frozen=True)
class Hmm(Matcher):
    """Whole-word hidden Markov models with Gaussian mixtures, for single words and strings."""

    topology: str = option(
        "auto",
        "Sized to the data, or Aurora 2's 16 states of 3 Gaussians and its training",
        choices=("auto", "aurora"),
    )
    states: int = option(0, "States in a word; 0 leaves it to the topology", low=0, high=64, zero="default")
    gaussians: int = option(
        0, "Gaussians in a state; 0 leaves it to the topology", low=0, high=32, zero="default"
    )
    silence: bool = option(True, "Allow silence around words and pauses between them")
    loop: bool = option(False, "Recognise any number of words; corpora with strings turn this on")
    penalty: float = option(0.0, "Log likelihood that each word of a string costs", low=-1000, high=1000)
    adapt: bool = option(False, "Adapt to each test speaker, from their unlabelled recordings")
    batch: int = option(
        0,
        "Examples of a word in each pass of training but the last; 0 for all",
        low=0,
        high=10_000,
        zero="all",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.states == 1:
            raise SpecError("states must be at least 2, or a repeated word would look like a long one")

    @property
    def adapts(self) -> bool:
        return self.adapt

    @property
    def loops(self) -> bool:
        return self.loop

    @property
    def decodes_strings(self) -> bool:
        return True

    @property
    def trains_on_strings(self) -> bool:
        return True

    @property
    def summarises(self) -> bool:
        return self.topology == "auto" and self.gaussians <= MAX_GAUSSIANS

    def for_strings(self) -> "Hmm":
        return replace(self, loop=True)

    def unadapted(self) -> "Hmm":
        return replace(self, adapt=False)

    def fit(self, examples: Sequence[Example]) -> Model:
        with IMPORT_LOCK:
            from recognizer.hmm.adaptation import AdaptingModels

        models = self.train(examples)
        return AdaptingModels(models) if self.adapt else models

    def train(self, examples: Sequence[Example]) -> "WordModels":
        with IMPORT_LOCK:
            from recognizer.hmm.training import train

        return train(Design(*(getattr(self, field.name) for field in fields(Design))), examples)


def state_labels(examples: Sequence[Example], matcher: Hmm | None = None) -> list[NDArray[np.int32]]:
    """Return the state of each frame of each example, in models trained on them. 0 to 2 are silence."""
    return (matcher or Hmm(gaussians=1)).train(examples).align(examples)
