"""The tables of a confusion matrix, whose numbers lead to the recordings behind them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from recognizer.data.scoring import NONE, Tally
from recognizer.evaluation.figures.confusions import READABLE, ConfusionMatrix, column_heading, row_heading
from speechlab.common.figures.tables import Cell, Table, Value, shade
from speechlab.dashboards import lookups
from speechlab.experiments.models import Result

MOST_PAIRS, MOST_COMPETING = 10, 4


@dataclass(frozen=True)
class Confusions(ConfusionMatrix):
    link: Callable[[str, str | None], str] = field(kw_only=True)
    """Gives the address of a cell's recordings; with None, that of a row's errors."""

    def readable(self) -> Table:
        """Return the matrix, or the list if the matrix is too large to read."""
        return self.listing() if self.large else self.matrix()

    def _summary(self, said: str) -> list[Value | Cell]:
        row = self.row(said)
        if said == NONE or not (total := row.total()):
            return [Cell(None), Cell(None)]
        wrong = total - row[said]
        link = self.link(said, None) if wrong else ""
        return [Cell(total, style="edge"), Cell(100 * wrong / total, link, "total")]

    def matrix(self, *, rates: bool = False) -> Table:
        rows, columns, note = self.axes()
        largest = max((n for *_, n in self.mistakes), default=0)
        body = []
        for said in rows:
            row, cells = self.row(said), dict.fromkeys(columns)
            total = row.total()
            for heard in row.keys() & cells.keys():
                n = row[heard]
                tone = shade(n, 2 * total, "good") if heard == said else shade(n, largest)
                hint = f"{row_heading(said)} as {column_heading(heard)}: {n:,} of {total:,}"
                value, text = (100 * n / total, f"{100 * n / total:.3g}") if rates else (n, "")
                if rates and value < 1:
                    text = f"{value:.1g}"
                cells[heard] = Cell(
                    value, self.link(said, heard), f"{tone} total" if heard == said else tone, hint, text
                )
            body.append([row_heading(said), *cells.values(), *self._summary(said)])
        terms = self.terms
        header: list[str | Cell] = [
            terms.said,
            *map(column_heading, columns),
            Cell(terms.total, style="edge"),
            terms.rate,
        ]
        title = f"{terms.title}, {'% of each row' if rates else 'counts'}{note}"
        return Table(terms.name, title, header, body, "matrix rated", blank=0)

    def listing(self) -> Table:
        """Give each label a row, worst first, which stays readable however many there are."""
        spoken = [label for label in self.labels if self.row(label).total()]
        body = []
        for said in sorted(spoken, key=lambda s: self.row(s)[s] / self.row(s).total()):
            competing = [(heard, n) for heard, n in self.row(said).most_common() if heard != said]
            text = ", ".join(f"{column_heading(heard)} ({n:,})" for heard, n in competing[:MOST_COMPETING])
            if len(competing) > MOST_COMPETING:
                text += ", …"
            body.append([said, *self._summary(said), Cell(text, self.link(said, None) if text else "")])
        terms = self.terms
        header = [terms.said, terms.total, terms.rate, "Mistaken for"]
        return Table(f"{terms.name}-rows", f"{terms.title} as a list, worst first", header, body, "long")

    def pairs(self) -> Table | None:
        body = [
            [
                row_heading(s),
                column_heading(h),
                Cell(n, self.link(s, h)),
                None if s == NONE else 100 * n / self.row(s).total(),
            ]
            for s, h, n in self.mistakes[:MOST_PAIRS]
        ]
        header = [self.terms.said, self.terms.recognised, "Times", "% of row"]
        return Table(f"{self.terms.name}-pairs", "Most confused pairs", header, body) if body else None

    def change(self) -> Table | None:
        """Show counts that are one system's less another's. Blue is a gain and orange a loss."""
        if not self.mistakes:
            return None
        rows, columns, note = self.axes(READABLE)
        largest = abs(self.mistakes[0][2])

        def cell(said: str, heard: str) -> Cell | None:
            if not (n := self.row(said)[heard]):
                return None
            tone = shade(n, largest, "good" if (n > 0) == (said == heard) else "bad")
            return Cell(
                n, self.link(said, heard), tone, f"{row_heading(said)} as {column_heading(heard)}", f"{n:+,}"
            )

        body = [[row_heading(said), *(cell(said, heard) for heard in columns)] for said in rows]
        title = f"Change in the confusion matrix, B less A: blue gains, orange losses{note}"
        return Table(
            "difference", title, [self.terms.said, *map(column_heading, columns)], body, "matrix", blank=0
        )


def of_words(result: Result, tally: Tally, speaker: int | None = None) -> Confusions:
    """Return the confusions of `tally`, which is the result's own or that speaker's part of it."""
    cell = lookups.address("cell", result, speaker=speaker)
    return Confusions(
        tally.confusion, result.run.study.labels, link=lambda s, h: lookups.with_query(cell, said=s, heard=h)
    )
