"""What a recogniser's users can expect at any threshold, from the scores of its held-out test."""

from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.statistics import Interval, binomial_interval

NEVER = -1.0
"""The score of a report that did not come, which no threshold accepts."""


class Verdicts(NamedTuple):
    """Shares from 0 to 1 of what was said, which add up to 1."""

    right: Interval
    wrong: Interval
    not_sure: Interval


@dataclass
class HeldOutScores:
    """`dataclasses.asdict` gives JSON, and `HeldOutScores(**that)` reads it back."""

    said: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    """By the name of a condition, the best scores of a right and of a wrong report of each thing said."""
    other_words: list[float] = field(default_factory=list)
    """The best score of any report of each word that was left out of training."""
    method: list[str] = field(default_factory=list)
    """Sentences on how it was tested."""
    warnings: list[str] = field(default_factory=list)
    """Sentences on what these recordings cannot tell."""

    @property
    def tests(self) -> int:
        """How many things were said in each condition."""
        return max(map(len, self.said.values()), default=0)

    def verdicts(self, condition: str, threshold: float) -> Verdicts:
        """A wrong report counts even beside a right one, since a program would act on both."""
        said = self.said[condition]
        wrong = sum(mistaken >= threshold for _, mistaken in said)
        right = sum(correct >= threshold > mistaken for correct, mistaken in said)
        counts = right, wrong, len(said) - right - wrong
        return Verdicts(*(binomial_interval(count, len(said)) for count in counts))

    def false_accepts(self, threshold: float) -> Interval | None:
        """Return the share of other words that are accepted, or None if none could be tried."""
        accepted = sum(score >= threshold for score in self.other_words)
        return binomial_interval(accepted, len(self.other_words)) if self.other_words else None
