"""Confusions of words or of speakers, as a matrix, a list, a picture and the most confused pairs."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from recognizer.data.scoring import NONE, Tally
from recognizer.evaluation.figures.charts import HeatMap
from speechlab.common.figures.tables import Cell, Table, Value, shade
from speechlab.dashboards import lookups
from speechlab.experiments.models import Result

READABLE = 24
"""With more labels than this, a list comes first and the matrix is a click away."""
LARGEST_MATRIX = 150
"""With more than this, the matrix and its picture keep the labels that are most confused."""
MOST_PAIRS, MOST_RIVALS = 10, 4


@dataclass(frozen=True)
class Terms:
    """What the tables call things."""

    name: str
    title: str
    said: str
    heard: str
    total: str
    rate: str


WORDS = Terms("confusion", "Confusion matrix", "Said", "Recognised", "Words", "WER %")
SPEAKERS = Terms("speaker-confusion", "Speaker confusion matrix", "Speaker", "Taken for", "Tested", "Wrong %")


@dataclass(frozen=True)
class Confusions:
    counts: Mapping[str, Counter[str]]
    """Said, then heard. For the difference between two systems, counts may be negative."""
    order: Sequence[str]
    link: Callable[[str, str | None], str]
    """The recordings of a cell; with None, the errors of a row."""
    terms: Terms = WORDS

    @cached_property
    def labels(self) -> list[str]:
        seen = {label for said, row in self.counts.items() if row for label in (said, *row)} - {NONE}
        return [label for label in self.order if label in seen] + sorted(seen.difference(self.order))

    @cached_property
    def mistakes(self) -> list[tuple[str, str, int]]:
        """The cells off the diagonal, largest first."""
        cells = [(s, h, n) for s, row in self.counts.items() for h, n in row.items() if n and s != h]
        return sorted(cells, key=lambda cell: (-abs(cell[2]), cell[:2]))

    @property
    def large(self) -> bool:
        return len(self.labels) > READABLE

    def _axes(self, most: int) -> tuple[list[str], list[str], str]:
        """Rows, columns, and what a title must say of those left out."""
        labels, note = self.labels, ""
        if len(labels) > most:
            confused = [label for cell in self.mistakes for label in cell[:2] if label != NONE]
            kept = set(list(dict.fromkeys(confused or labels))[:most])
            labels = [label for label in labels if label in kept]
            note = f", the {len(labels)} most confused of {len(self.labels):,}"
        inserted, deleted = (any(cell[side] == NONE for cell in self.mistakes) for side in (0, 1))
        return labels + [NONE] * inserted, labels + [NONE] * deleted, note

    def _row(self, said: str) -> Counter[str]:
        return self.counts.get(said) or Counter()

    def _summary(self, said: str) -> list[Value | Cell]:
        row = self._row(said)
        if said == NONE or not (total := row.total()):
            return [Cell(None), Cell(None)]
        wrong = total - row[said]
        link = self.link(said, None) if wrong else ""
        return [Cell(total, style="edge"), Cell(100 * wrong / total, link, "total")]

    def matrix(self, *, rates: bool = False, most: int = LARGEST_MATRIX) -> Table:
        rows, columns, note = self._axes(most)
        largest = max((n for *_, n in self.mistakes), default=0)
        body = []
        for said in rows:
            row, cells = self._row(said), dict.fromkeys(columns)
            total = row.total()
            for heard in row.keys() & cells.keys():
                n = row[heard]
                tone = shade(n, 2 * total, "good") if heard == said else shade(n, largest)
                hint = f"{_said(said)} as {_heard(heard)}: {n:,} of {total:,}"
                value, text = (100 * n / total, f"{100 * n / total:.3g}") if rates else (n, "")
                if rates and value < 1:
                    text = f"{value:.1g}"
                cells[heard] = Cell(
                    value, self.link(said, heard), tone + " total" * (heard == said), hint, text
                )
            body.append([_said(said), *cells.values(), *self._summary(said)])
        terms = self.terms
        header: list[str | Cell] = [
            terms.said,
            *map(_heard, columns),
            Cell(terms.total, style="edge"),
            terms.rate,
        ]
        title = f"{terms.title}, {'% of each row' if rates else 'counts'}{note}"
        return Table(terms.name, title, header, body, "matrix rated", blank=0)

    def listing(self) -> Table:
        """A row for each label, worst first, which stays readable however many there are."""
        spoken = [label for label in self.labels if self._row(label).total()]
        body = []
        for said in sorted(spoken, key=lambda s: self._row(s)[s] / self._row(s).total()):
            rivals = [(heard, n) for heard, n in self._row(said).most_common() if heard != said]
            text = ", ".join(f"{_heard(heard)} ({n:,})" for heard, n in rivals[:MOST_RIVALS])
            text += ", …" * (len(rivals) > MOST_RIVALS)
            body.append([said, *self._summary(said), Cell(text, self.link(said, None) if text else "")])
        terms = self.terms
        header = [terms.said, terms.total, terms.rate, "Mistaken for"]
        return Table(f"{terms.name}-rows", f"{terms.title} as a list, worst first", header, body, "long")

    def pairs(self) -> Table | None:
        body = [
            [
                _said(s),
                _heard(h),
                Cell(n, self.link(s, h)),
                None if s == NONE else 100 * n / self._row(s).total(),
            ]
            for s, h, n in self.mistakes[:MOST_PAIRS]
        ]
        header = [self.terms.said, self.terms.heard, "Times", "% of row"]
        return Table(f"{self.terms.name}-pairs", "Most confused pairs", header, body) if body else None

    def picture(self, *, rates: bool = False) -> HeatMap | None:
        """With many labels the diagonal is left out: it would drown the errors."""
        if not self.labels or (self.large and not self.mistakes):
            return None
        rows, columns, note = self._axes(LARGEST_MATRIX)
        values = []
        for said in rows:
            row = self._row(said)
            scale = 100 / (row.total() or 1) if rates else 1
            values.append([None if self.large and h == said else row.get(h, 0) * scale for h in columns])
        terms = self.terms
        return HeatMap(
            f"{terms.name}-picture",
            f"{terms.title} as a picture{', errors only' * self.large}{note}",
            terms.said,
            terms.heard,
            "% of the row" if rates else "Count",
            list(map(_said, rows)),
            list(map(_heard, columns)),
            values,
        )

    def change(self) -> Table | None:
        """For counts that are one system's less another's. Blue is a gain and orange a loss."""
        if not self.mistakes:
            return None
        rows, columns, note = self._axes(READABLE)
        largest = abs(self.mistakes[0][2])

        def cell(said: str, heard: str) -> Cell | None:
            if not (n := self._row(said)[heard]):
                return None
            tone = shade(n, largest, "good" if (n > 0) == (said == heard) else "bad")
            return Cell(n, self.link(said, heard), tone, f"{_said(said)} as {_heard(heard)}", f"{n:+,}")

        body = [[_said(said), *(cell(said, heard) for heard in columns)] for said in rows]
        title = f"Change in the confusion matrix, B less A: blue gains, orange losses{note}"
        return Table("difference", title, [self.terms.said, *map(_heard, columns)], body, "matrix", blank=0)


def of_words(result: Result, tally: Tally, speaker: int | None = None) -> Confusions:
    """`tally` is the result's, or that speaker's part of it."""
    cell = lookups.address("cell", result, speaker=speaker)
    return Confusions(
        tally.confusion, result.run.study.labels, lambda s, h: lookups.with_query(cell, said=s, heard=h)
    )


def _said(label: str) -> str:
    return "(inserted)" if label == NONE else label


def _heard(label: str) -> str:
    return "(nothing)" if label == NONE else label
