"""Results of the protocol `listening`: the words missed in streams, against the false accepts an hour."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from recognizer.data.scoring import OTHER, Prediction
from recognizer.evaluation.wording import counted
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Seconds

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
HOUR: Seconds = 3600
CONFIDENCE = 0.95
REVERSED = "the held-out takes played backwards"
"""The distractor of a run that names no noise file."""


class FalseAccept(NamedTuple):
    take: str
    """The id of the nearest recording or, in the distractor, of the first that its recogniser was given."""
    word: str
    start: Seconds
    end: Seconds
    score: float


class ListeningPoint(NamedTuple):
    """The figures at one threshold. A rate is from 0 to 1, and None if nothing of its kind was tried."""

    threshold: float
    miss_rate: float | None
    """Of the enrolled words, those that were not reported rightly while or just after they were said."""
    wrong_report_rate: float | None
    """Reports of anything else in the streams of words, for each word that was said."""
    other_word_rate: float | None
    """Of the words that were not enrolled, those that were reported as a word that was."""
    false_accepts: int
    """In the distractor."""
    false_accepts_an_hour: float


@dataclass(frozen=True, eq=False)
class StreamScores:
    """What one result's recognisers reported, down to the lowest of `THRESHOLDS`."""

    key: ClassVar[str] = "listening"
    default_threshold: float
    enrolled: Sequence[Prediction]
    """A take's score is that of its right report, or None if there was none."""
    other_words: Sequence[Prediction]
    among_words: Sequence[FalseAccept]
    in_distractor: Sequence[FalseAccept]
    distractor: str
    """What false accepts an hour are counted in: sound that holds none of the words."""
    seconds: Seconds
    """How much of it was heard."""

    @classmethod
    def of(cls, predictions: Iterable[Prediction], facts: Sequence[Mapping[str, Any]]) -> Self | None:
        """Gather a result's reports, without those made of takes that have since been erased."""
        tested = {p.recording: p for p in predictions if not p.untested}
        if not (fits := [each[cls.key] for each in facts if cls.key in each]):
            return None
        among_words, in_distractor = (
            [FalseAccept(*row) for fit in fits for row in fit[kind]]
            for kind in ("among_words", "in_distractor")
        )
        return cls(
            fits[0]["threshold"],
            [p for p in tested.values() if p.reference != (OTHER,)],
            [p for p in tested.values() if p.reference == (OTHER,)],
            [found for found in among_words if found.take in tested],
            in_distractor,
            fits[0]["distractor"],
            sum(fit["seconds"] for fit in fits),
        )

    def misses(self, threshold: float) -> list[Prediction]:
        return [p for p in self.enrolled if not _reaches(p, threshold)]

    def at(self, threshold: float) -> ListeningPoint:
        wrong, false = (
            sum(_reaches(one, threshold) for one in found) for found in (self.among_words, self.in_distractor)
        )
        return ListeningPoint(
            threshold,
            _rate(len(self.misses(threshold)), len(self.enrolled)),
            _rate(wrong, len(self.enrolled) + len(self.other_words)),
            _rate(sum(_reaches(p, threshold) for p in self.other_words), len(self.other_words)),
            false,
            HOUR * false / self.seconds,
        )

    @property
    def thresholds(self) -> list[float]:
        return sorted({*THRESHOLDS, self.default_threshold})

    @property
    def of_files(self) -> bool:
        """Whether the distractor came from noise files."""
        return self.distractor != REVERSED

    def curve(self) -> list[ListeningPoint]:
        return list(map(self.at, self.thresholds))

    def most_an_hour(self, threshold: float) -> float:
        """Return the upper 95% limit of the false accepts an hour, taking them to be a Poisson process."""
        with IMPORT_LOCK:
            from scipy.special import gammaincinv

        return float(gammaincinv(self.at(threshold).false_accepts + 1, CONFIDENCE)) * HOUR / self.seconds

    def to_dict(self) -> dict[str, Any]:
        return self.at(self.default_threshold)._asdict() | {
            "tried": {"enrolled": len(self.enrolled), "other_words": len(self.other_words)},
            "distractor": self.distractor,
            "distractor_seconds": self.seconds,
            "curve": [point._asdict() for point in self.curve()],
        }

    def __str__(self) -> str:
        return self.sentence(self.default_threshold)

    def sentence(self, threshold: float) -> str:
        point, which = self.at(threshold), "the default" if threshold == self.default_threshold else "a"
        others = (
            "" if point.other_word_rate is None else f" and accepts {point.other_word_rate:.1%} of others"
        )
        length = f"{self.seconds:.0f} seconds" if self.seconds < 120 else f"{self.seconds / 60:,.0f} minutes"
        return (
            f"At {which} threshold of {threshold:g}, it misses {point.miss_rate or 0:.1%} of "
            f"{counted(len(self.enrolled), 'word')}{others}. It made "
            f"{counted(point.false_accepts, 'false accept')} in {length} of "
            f"{self.distractor}: {point.false_accepts_an_hour:,.0f} an hour, and with 95% confidence at most "
            f"{self.most_an_hour(threshold):,.0f}."
        )


def _reaches(report: Prediction | FalseAccept, threshold: float) -> bool:
    return report.score is not None and report.score >= threshold


def _rate(count: int, tried: int) -> float | None:
    return count / tried if tried else None
