"""A confusion matrix of words or of speakers, and its picture."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from recognizer.data.scoring import NONE
from recognizer.evaluation.figures.charts import HeatMap

READABLE = 24
"""A matrix with more labels than this is too large to read cell by cell."""
LARGEST_MATRIX = 150
"""A matrix with more labels than this keeps those that are most confused."""


@dataclass(frozen=True)
class Terms:
    """What a matrix calls itself, its axes and its totals."""

    name: str
    title: str
    said: str
    recognised: str
    total: str
    rate: str


WORDS = Terms("confusion", "Confusion matrix", "Said", "Recognised", "Words", "WER %")
SPEAKERS = Terms("speaker-confusion", "Speaker confusion matrix", "Speaker", "Taken for", "Tested", "Wrong %")


@dataclass(frozen=True)
class ConfusionMatrix:
    counts: Mapping[str, Counter[str]]
    """Counts by what was said and then what was recognised, as in `Tally.confusion`. They may be negative."""
    order: Sequence[str] = ()
    """The order of the labels. Any others follow alphabetically."""
    terms: Terms = WORDS

    @cached_property
    def labels(self) -> list[str]:
        seen = {label for said, row in self.counts.items() if row for label in (said, *row)} - {NONE}
        return [label for label in self.order if label in seen] + sorted(seen.difference(self.order))

    @cached_property
    def mistakes(self) -> list[tuple[str, str, int]]:
        """The cells off the diagonal as (said, recognised, count), largest first."""
        cells = [(s, h, n) for s, row in self.counts.items() for h, n in row.items() if n and s != h]
        return sorted(cells, key=lambda cell: (-abs(cell[2]), cell[:2]))

    @property
    def large(self) -> bool:
        return len(self.labels) > READABLE

    def row(self, said: str) -> Counter[str]:
        return self.counts.get(said) or Counter()

    def axes(self, most: int = LARGEST_MATRIX) -> tuple[list[str], list[str], str]:
        """Return the rows and columns for at most `most` labels, and what a title must say of the rest."""
        labels, note = self.labels, ""
        if len(labels) > most:
            confused = [label for cell in self.mistakes for label in cell[:2] if label != NONE]
            kept = set(list(dict.fromkeys(confused or labels))[:most])
            labels = [label for label in labels if label in kept]
            note = f", the {len(labels)} most confused of {len(self.labels):,}"
        inserted, deleted = (any(cell[side] == NONE for cell in self.mistakes) for side in (0, 1))
        rows = [
            label for label in labels if self.row(label) or label in self.order
        ]  # Some are only recognised.
        return [*rows, NONE] if inserted else rows, [*labels, NONE] if deleted else labels, note

    def picture(self, *, rates: bool = False) -> HeatMap | None:
        """Return the matrix as a heat map, or None if it would be empty.

        A large matrix leaves out its diagonal, which would drown the errors.

        Args:
            rates: Show percentages of each row, and not counts.
        """
        if not self.labels or (self.large and not self.mistakes):
            return None
        rows, columns, note = self.axes()
        values = []
        for said in rows:
            row = self.row(said)
            scale = 100 / (row.total() or 1) if rates else 1
            values.append([None if self.large and h == said else row.get(h, 0) * scale for h in columns])
        terms, errors_only = self.terms, ", errors only" if self.large else ""
        return HeatMap(
            f"{terms.name}-picture",
            f"{terms.title}{errors_only}{note}",
            terms.said,
            terms.recognised,
            "% of the row" if rates else "Count",
            list(map(row_heading, rows)),
            list(map(column_heading, columns)),
            values,
        )


def row_heading(label: str) -> str:
    return "(inserted)" if label == NONE else label


def column_heading(label: str) -> str:
    return "(nothing)" if label == NONE else label
