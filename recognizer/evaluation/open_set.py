"""Open-set results: how many wrong sounds a threshold accepts, against how many right words it misses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from statistics import median
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from recognizer.data.scoring import OTHER, Prediction, Tally, tally_speakers
from recognizer.evaluation.wording import counted
from recognizer.quantities import Matrix

THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
TRAINED_ON = "the recogniser was trained on it"
UNLEARNT = "the recogniser never learnt its word, so it counts only as a word to reject"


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


@dataclass(frozen=True, eq=False)
class SavedDetection(Detection):
    """The scores of a saved recogniser, and how many of the tested speakers it had heard in training."""

    key: ClassVar[str] = "saved_recogniser"
    known_speakers: int = 0
    new_speakers_wer: float | None = None

    @classmethod
    def of(cls, predictions: Iterable[Prediction], facts: Sequence[Mapping[str, Any]]) -> Self | None:
        predictions = list(predictions)
        if not (found := super().of(predictions, facts)):
            return None
        known = {p.speaker for p in predictions if p.untested == TRAINED_ON}
        tallies = {name: tally for name, tally in tally_speakers(predictions).items() if tally.words}
        new = Tally.total(tally for name, tally in tallies.items() if name not in known)
        return replace(found, known_speakers=len(known & tallies.keys()), new_speakers_wer=new.wer)

    def to_dict(self) -> dict[str, Any]:
        speakers = {"known_speakers": self.known_speakers, "new_speakers_wer": self.new_speakers_wer}
        return super().to_dict() | speakers

    def __str__(self) -> str:
        if not self.known_speakers:
            return super().__str__()
        wer = self.new_speakers_wer
        rest = "No new speaker was tested." if wer is None else f"On the others its WER is {wer:.2%}."
        known = counted(self.known_speakers, "tested speaker")
        return f"{super().__str__()} It was trained on other takes by {known}, which flatters it. {rest}"

    def sentence(self, threshold: float) -> str:
        point, which = self.at(threshold), "its" if threshold == self.default_threshold else "a"
        lost = "had no word of its own to recognise"
        if point.miss_rate is not None:
            lost = f"loses {point.miss_rate:.1%} of its own words, rejected or taken for another"
        accepted = "There were no other words to reject."
        if point.false_accept_rate is not None:
            others = counted(len(self.other_words), "recording")
            accepted = f"It falsely accepts {point.false_accept_rate:.1%} of {others} of other words."
        return f"At {which} threshold of {threshold:g}, it {lost}. {accepted}"


def _share(accepted: NDArray[np.bool_]) -> float | None:
    return float(accepted.mean()) if accepted.size else None
