"""Matchers: from frames to a list of words. One module each; their compiled code is in `kernels`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.features import FrontEnd
from recognizer.registry import Part, Registry


@dataclass(frozen=True)
class Apart:
    """Which examples a test may meet: those that differ from it in every column of these labels."""

    tests: NDArray[np.int64]
    """Shape (tests, labels)."""
    examples: NDArray[np.int64]
    """Shape (examples, labels)."""

    def allowed(self, rows: slice | NDArray[np.intp] = slice(None)) -> NDArray[np.bool_]:
        """Shape (tests in `rows`, examples)."""
        pairs = zip(self.tests[rows].T, self.examples.T, strict=True)
        return np.logical_and.reduce([mine[:, None] != theirs for mine, theirs in pairs])


class Model(Protocol):
    def recognise(self, tests: Sequence[Frames], apart: Apart | None = None) -> list[Hypothesis]:
        """One hypothesis per test. The tests are one speaker's, in one noise condition.

        `apart` is given only to models whose matcher does not learn. In leave-one-out each test is the
        very `Frames` object of an example, which lets a symmetric distance be computed once.
        """


@dataclass(frozen=True)
class Matcher(Part):
    @property
    def learns(self) -> bool:
        """Whether `fit` blends its examples, so that it must never be given a test recording."""
        return False

    @property
    def adapts(self) -> bool:
        """Whether a hypothesis depends on the speaker's other, unlabelled, test recordings."""
        return False

    @property
    def decodes_strings(self) -> bool:
        """Whether it can recognise several words in one recording."""
        return False

    @property
    def trains_on_strings(self) -> bool:
        """Whether `fit` takes examples of several words. If not, it is given isolated words only."""
        return False

    def adjust(self, front_end: FrontEnd) -> FrontEnd:
        """The front end as this matcher wants its frames placed."""
        return front_end

    def for_strings(self) -> "Matcher":
        """This matcher as it should run when some recordings hold several words."""
        return self

    def fit(self, examples: Sequence[Example]) -> Model:
        """A model of at least one example. It is deterministic."""
        raise NotImplementedError


MATCHERS: Registry[Matcher] = Registry("matcher", __name__)
