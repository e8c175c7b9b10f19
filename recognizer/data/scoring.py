"""Predictions, their alignment with what was said, and the counts that follow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recognizer.quantities import Words

NONE = "<none>"
"""Stands for the missing side of a deletion or an insertion."""
OTHER = "<other>"
"""Stands for a word that was not enrolled, and for the answer "none of the words"."""


@dataclass(frozen=True, slots=True)
class Prediction:
    recording: str
    speaker: str
    reference: Words
    words: Words
    """What was recognised. Empty if nothing could be aligned, which is an error."""
    untested: str | None = None
    """Why the recording was not tested, if it was not."""
    template: str | None = None
    template_speaker: str | None = None
    cost: float | None = None
    runner_up: str | None = None
    runner_up_cost: float | None = None
    score: float | None = None
    """Under `open-set`, the score of the best guess. Under `listening`, see `StreamScores`."""

    @property
    def errors(self) -> int:
        return 0 if self.untested else sum(said != heard for said, heard in align(self.reference, self.words))


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[str, str]]:
    """(said, heard) pairs with the fewest substitutions, deletions and insertions."""
    if len(reference) == len(hypothesis) == 1:
        return [(reference[0], hypothesis[0])]
    from rapidfuzz.distance import Levenshtein

    pairs: list[tuple[str, str]] = []
    for step in Levenshtein.opcodes(reference, hypothesis):
        said, heard = reference[step.src_start : step.src_end], hypothesis[step.dest_start : step.dest_end]
        pairs += zip(said or [NONE] * len(heard), heard or [NONE] * len(said), strict=True)
    return pairs


def _table() -> defaultdict[str, Counter[str]]:
    return defaultdict(Counter)


@dataclass
class Tally:
    """The counts of any set of predictions. Tallies add, so that nothing has to be counted twice."""

    confusion: defaultdict[str, Counter[str]] = field(default_factory=_table)
    """Said, then heard."""
    speaker_confusion: defaultdict[str, Counter[str]] = field(default_factory=_table)
    """Who spoke, then whose template won."""
    untested_reasons: Counter[str] = field(default_factory=Counter)

    def count(self, prediction: Prediction) -> None:
        if prediction.untested:
            self.untested_reasons[prediction.untested] += 1
            return
        for said, heard in align(prediction.reference, prediction.words):
            self.confusion[said][heard] += 1
        if prediction.template_speaker is not None:
            self.speaker_confusion[prediction.speaker][prediction.template_speaker] += 1

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total._add(vars(tally))
        return total

    @classmethod
    def from_dict(cls, counts: Mapping[str, Any]) -> "Tally":
        tally = cls()
        tally._add(counts)
        return tally

    def _add(self, counts: Mapping[str, Any]) -> None:
        for name in ("confusion", "speaker_confusion"):
            for row, cells in counts.get(name, {}).items():
                getattr(self, name)[row].update(cells)
        self.untested_reasons.update(counts.get("untested_reasons", {}))

    @property
    def words(self) -> int:
        return sum(row.total() for said, row in self.confusion.items() if said != NONE)

    @property
    def errors(self) -> int:
        return sum(row.total() - row[said] for said, row in self.confusion.items())

    @property
    def wer(self) -> float | None:
        return self.errors / self.words if self.words else None

    @property
    def untested(self) -> int:
        return self.untested_reasons.total()

    def headline(self) -> dict[str, Any]:
        return {"words": self.words, "errors": self.errors, "wer": self.wer}

    def to_dict(self) -> dict[str, Any]:
        deletions = sum(row[NONE] for row in self.confusion.values())
        insertions = self.confusion.get(NONE, Counter()).total()
        return self.headline() | {
            "substitutions": self.errors - deletions - insertions,
            "deletions": deletions,
            "insertions": insertions,
            "untested": self.untested,
            "untested_reasons": dict(sorted(self.untested_reasons.items())),
            "confusion": _sorted(self.confusion),
            "speaker_confusion": _sorted(self.speaker_confusion),
        }


def _sorted(table: Mapping[str, Counter[str]]) -> dict[str, dict[str, int]]:
    return {row: dict(sorted(cells.items())) for row, cells in sorted(table.items())}


def tally_speakers(predictions: Iterable[Prediction]) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for prediction in predictions:
        tallies[prediction.speaker].count(prediction)
    return dict(sorted(tallies.items()))
