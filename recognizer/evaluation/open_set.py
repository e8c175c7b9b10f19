"""Open-set results: how many wrong sounds a threshold accepts, against how many right words it misses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from statistics import median
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from recognizer.data.scoring import OTHER, Prediction
from recognizer.quantities import Matrix

THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)


@dataclass(frozen=True)
class OperatingPoint:
    """Shares from 0 to 1. One is None if nothing of its kind was tried."""

    threshold: float
    true_accept_rate: float | None
    """Of the enrolled words, those that were recognised rightly and accepted. The rest are misses."""
    false_accept_rate: float | None
    """Of the words that were not enrolled."""
    noise_accept_rate: float | None

    @property
    def miss_rate(self) -> float | None:
        return None if self.true_accept_rate is None else 1 - self.true_accept_rate

    def to_dict(self) -> dict[str, float | None]:
        keys = "threshold", "kept", "other_words_accepted", "noise_accepted"
        return dict(zip(keys, astuple(self), strict=True))


@dataclass(frozen=True, eq=False)
class Detection:
    """The scores of one result's tests."""

    key: ClassVar[str] = "open_set"
    default_threshold: float
    enrolled: Matrix
    """A take whose best guess was wrong has the score -1, since no threshold keeps it."""
    other_words: Matrix
    noise: Matrix

    @classmethod
    def of(cls, predictions: Iterable[Prediction], facts: Sequence[Mapping[str, Any]]) -> Self | None:
        """Gather a result's scores. Returns None unless it tested something under `open-set`."""
        if not (fits := [each for each in facts if "noise_scores" in each]):
            return None
        enrolled, others = [], []
        for p in (p for p in predictions if p.score is not None):
            if p.reference == (OTHER,):
                others.append(p.score)
            else:
                guess = (p.runner_up,) if p.words == (OTHER,) else p.words
                enrolled.append(p.score if guess == p.reference else -1)
        noise = [score for each in fits for score in each["noise_scores"]]
        return cls(median(each["threshold"] for each in fits), *map(np.array, (enrolled, others, noise)))

    def at(self, threshold: float) -> OperatingPoint:
        kinds = self.enrolled, self.other_words, self.noise
        return OperatingPoint(threshold, *(_share(scores >= threshold) for scores in kinds))

    def curve(self) -> list[OperatingPoint]:
        return [self.at(threshold) for threshold in sorted({*THRESHOLDS, self.default_threshold})]

    def to_dict(self) -> dict[str, Any]:
        tried = {
            "enrolled": len(self.enrolled),
            "other_words": len(self.other_words),
            "noise": len(self.noise),
        }
        return self.at(self.default_threshold).to_dict() | {
            "tried": tried,
            "curve": [point.to_dict() for point in self.curve()],
        }

    def __str__(self) -> str:
        return self.sentence(self.default_threshold)

    def sentence(self, threshold: float) -> str:
        point, which = self.at(threshold), "the default" if threshold == self.default_threshold else "a"
        kept, others, noise = (
            "none" if share is None else f"{share:.1%}"
            for share in (point.true_accept_rate, point.false_accept_rate, point.noise_accept_rate)
        )
        return (
            f"At {which} threshold of {threshold:g}, it keeps {kept} of the right words, and "
            f"accepts {others} of other words and {noise} of noise clips."
        )


def _share(accepted: NDArray[np.bool_]) -> float | None:
    return float(accepted.mean()) if accepted.size else None
