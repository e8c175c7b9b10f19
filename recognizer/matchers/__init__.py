"""Matchers: from frames to a list of words. One module each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.features import FrontEnd
from recognizer.registry import Part, Registry

_CHECKED_WITH_MASKS = ("recognizer.matchers.templates", "recognizer.matchers.one_pass")


class Model(Protocol):
    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        """Return one hypothesis for each test. The tests are one speaker's, in one noise condition."""


class Sums(Protocol):
    """What a model follows from, and examples can be taken out of."""

    @property
    def nbytes(self) -> int: ...

    def without(self, examples: Sequence[Example]) -> "Sums": ...

    def model(self) -> Model:
        """Return what `fit` gives for the examples that are in the sums, but for rounding."""


@dataclass(frozen=True)
class Matcher(Part):
    @property
    def adapts(self) -> bool:
        """Whether a hypothesis depends on the speaker's other, unlabelled, test recordings."""
        return False

    @property
    def decodes_strings(self) -> bool:
        """Whether it can recognise several words in one recording."""
        return False

    @property
    def loops(self) -> bool:
        """Whether it is set to recognise any number of words, and so gives no cost for each word."""
        return False

    @property
    def trains_on_strings(self) -> bool:
        """Whether `fit` takes examples of several words. If not, it is given isolated words only."""
        return False

    @property
    def spots(self) -> bool:
        """Whether it is the spotter, which is fitted to audio and holds its own encoder and score."""
        return False

    @property
    def summarises(self) -> bool:
        """Whether its model has a bounded size, so that a sample of a very large corpus serves as well."""
        return False

    @property
    def uses_copies(self) -> bool:
        """Whether it learns from augmented copies too. If not, they serve only the stages."""
        return True

    def sums(self, examples: Sequence[Example]) -> Sums | None:
        """Return the sums of the examples, if its model follows from some. Folds then share them."""
        return None

    def adjust(self, front_end: FrontEnd) -> FrontEnd:
        """Return the front end as this matcher wants its frames placed."""
        return front_end

    def for_strings(self) -> "Matcher":
        """Return this matcher as it should run when some recordings hold several words."""
        return self

    def unadapted(self) -> "Matcher":
        """Return this matcher with adaptation switched off."""
        return self

    def fit(self, examples: Sequence[Example]) -> Model:
        """Return a model of at least one example. It is deterministic."""
        raise NotImplementedError


def may_hold_tests(matcher: Matcher) -> bool:
    """Return whether a matcher may be given held-out examples, with a mask that keeps each test from its own.

    That makes leave-one-out exact and cheap. No matcher can claim it: it belongs to the implementations of
    `fit` whose use of the mask the conformance tests check. Any other is fitted without its tests.
    """
    return type(matcher).fit.__module__ in _CHECKED_WITH_MASKS


def takes_batches(matcher: Matcher) -> bool:
    """Return whether a model may be given several tests at once.

    The conformance tests check that no test affects another in this package's implementations. Any other
    gets one test at a time, unless it declares that it adapts.
    """
    return matcher.adapts or may_hold_tests(matcher) or not matcher.is_outside


MATCHERS: Registry[Matcher] = Registry("matcher", __name__, Matcher)
