"""People's answers as a result: the word that most of them heard, and how far they agree."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

from recognizer.data.recording import Recording
from recognizer.data.scoring import NONE, Prediction
from recognizer.evaluation.wording import counted

UNHEARD = "nobody listened to it"

Answers = Mapping[str, Sequence[str]]
"""What was heard in each recording, by its id, earliest first. `NONE` stands for "none of these"."""


@dataclass(frozen=True)
class Agreement:
    key: ClassVar[str] = "listeners"
    answers: int
    wrong: int
    """The answers that differ from the label."""
    alpha: float | None

    @classmethod
    def among(cls, predictions: Iterable[Prediction], answers: Answers) -> Self:
        """Count the answers that are behind these predictions."""
        takes = [(p.reference[0], answers.get(p.recording, ())) for p in predictions if not p.untested]
        wrong = sum(word != said for said, heard in takes for word in heard)
        return cls(sum(len(heard) for _, heard in takes), wrong, alpha(heard for _, heard in takes))

    @classmethod
    def of(cls, predictions: Iterable[Prediction], facts: Sequence[Mapping[str, Any]]) -> Self:
        return cls(**facts[0])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        alone = (
            "Each take counts as the word that most of its listeners gave. Taken one by one, "
            f"{self.wrong / (self.answers or 1):.2%} of their {counted(self.answers, 'answer')} are wrong."
        )
        if self.alpha is None:
            return f"{alone} Their agreement is unknown: it needs two listeners to a take, and two words."
        return f"{alone} Their agreement is {self.alpha:.2f} (Krippendorff's alpha: 1 is perfect, 0 chance)."


def alpha(units: Iterable[Sequence[str]]) -> float | None:
    """Return Krippendorff's alpha for nominal values, or None if no disagreement could be expected.

    Args:
        units: The values that each unit was given. A unit with one value has no pair, and is left out.
    """
    totals: Counter[str] = Counter()
    observed = 0.0
    for counts in (Counter(unit) for unit in units if len(unit) > 1):
        observed += _unlike_pairs(counts) / (counts.total() - 1)
        totals.update(counts)
    return 1 - observed * (totals.total() - 1) / _unlike_pairs(totals) if len(totals) > 1 else None


def _unlike_pairs(counts: Counter[str]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def agreed_answer(answers: Sequence[str]) -> str | None:
    """Return what at least two listeners, and more than half of them, answered."""
    word, count = Counter(answers).most_common(1)[0]
    return word if count > max(len(answers) / 2, 1) else None


def by_majority(recordings: Iterable[Recording], answers: Answers) -> list[Prediction]:
    """Give each recording its commonest answer. A tie goes to the earliest, so the label has no say."""
    predictions = []
    for r in recordings:
        if (heard := answers.get(r.id)) and len(r.words) == 1:
            word = Counter(heard).most_common(1)[0][0]
            predictions.append(Prediction(r.id, r.speaker, r.words, () if word == NONE else (word,)))
        else:
            predictions.append(Prediction(r.id, r.speaker, r.words, (), UNHEARD))
    return predictions
