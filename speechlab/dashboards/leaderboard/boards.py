"""A run's leaderboard: a grid and a chart for each comparable group, and a table of every result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils.text import capfirst

from recognizer.evaluation.comparison import Answer
from recognizer.evaluation.figures.charts import Bars, Caption
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.wording import interval_text
from speechlab.common.figures.tables import DARKEST_WER, Cell, Table, Value, percent, shade
from speechlab.dashboards import lookups
from speechlab.dashboards.leaderboard import verdicts
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result
from speechlab.experiments.ranking import Entry, Ranking

MOST_BARS = 20
MOST_COLUMNS = 4
"""A grid with more matchers than this, and fewer features, is turned on its side."""
BEST, CLOSE, ADAPTED = "★", "≈", "†"
MEANINGS = {
    BEST: "fewest errors in this table",
    CLOSE: "behind the best by no more than luck, on these speakers",
    ADAPTED: "adapted to each test speaker's other recordings",
}


class Heading(NamedTuple):
    name: str
    code: str = ""
    """What settings call it."""


class GridCell(NamedTuple):
    entry: Entry | None
    shade: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Grid:
    corner: str
    columns: list[Heading]
    rows: list[tuple[Heading, list[GridCell]]]


@dataclass(frozen=True)
class Board:
    """One comparable group of a ranking, or its unranked results."""

    entries: Sequence[Entry]
    suffix: str = ""
    """Ends the names of its figures, which keeps them unique on a page."""
    ranked: bool = True

    @cached_property
    def about(self) -> descriptions.Description:
        return descriptions.describe_together([entry.result for entry in self.entries])

    @property
    def caption(self) -> Caption:
        return self.about.caption

    @cached_property
    def answers(self) -> list[Answer]:
        return verdicts.answers(self.entries) if self.ranked else []

    @property
    def notes(self) -> list[str]:
        """What the results say of themselves. A note that only some have says whose it is."""
        whose = defaultdict(list)
        for entry in self.entries:
            for note in entry.result.notes:
                whose[note].append(entry.label)
        notes = []
        for note, labels in whose.items():
            who = labels[0] if len(labels) == 1 else f"{len(labels)} of the systems"
            notes.append(note if len(labels) == len(self.entries) else f"{who}: {note}")
        return notes

    @cached_property
    def key(self) -> dict[str, str]:
        """The marks that the grid uses, with their meanings."""
        used = "".join(map(marks, self.entries))
        return {mark: meaning for mark, meaning in MEANINGS.items() if mark in used}

    @cached_property
    def grid(self) -> Grid:
        """Features by matchers; or a list of systems, if they are recipes or would leave many cells empty."""
        entries = sorted(self.entries, key=lambda entry: entry.result.position)
        results = [entry.result for entry in entries]
        cells = {
            (
                Heading(capfirst(r.parsed_system.features_title) + rest, r.features),
                Heading(capfirst(r.parsed_system.matcher_title), r.matcher),
            ): entry
            for entry, r, rest in zip(entries, results, descriptions.differences(results), strict=True)
        }
        down, across = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
        corner = "Features"
        if any(result.recipe for result in results) or 2 * len(cells) <= len(down) * len(across):
            corner, down, across = "System", [Heading(e.label) for e in self.entries], [Heading("WER")]
            cells = {(row, across[0]): entry for row, entry in zip(down, self.entries, strict=True)}
        elif len(across) > max(MOST_COLUMNS, len(down)):
            corner, down, across, cells = "Matcher", across, down, {key[::-1]: e for key, e in cells.items()}
        worst = max(DARKEST_WER, *(result.wer or 0 for result in results))

        def cell(entry: Entry | None) -> GridCell:
            return GridCell(entry, shade(entry.result.wer, worst), marks(entry)) if entry else GridCell(None)

        return Grid(corner, across, [(row, [cell(cells.get((row, c))) for c in across]) for row in down])

    @cached_property
    def table(self) -> Table:
        """The grid for a paper."""

        def text(cell: GridCell) -> str | None:
            if not (cell.entry and (wer := cell.entry.wer)):
                return None
            return f"{100 * wer.value:.2f} ({interval_text(wer).removesuffix('%')}) {cell.marks}".strip()

        title = "; ".join(["WER (%) with 95% intervals", *map(" ".join, self.key.items())])
        header = [self.grid.corner, *(column.name for column in self.grid.columns)]
        rows = [[row.name, *map(text, cells)] for row, cells in self.grid.rows]
        return Table(f"grid{self.suffix}", title, header, rows, caption=self.caption)

    @cached_property
    def chart(self) -> Bars | None:
        """The best results as bars. The unadapted counterpart of any that is drawn is drawn too."""
        if not self.ranked or len(self.entries) < 2:
            return None
        drawn = {result for e in self.entries[:MOST_BARS] for result in (e.result, e.unadapted)}
        points = [Point.percent(e.label, e.wer) for e in self.entries if e.wer and e.result in drawn]
        title = "Ranked by WER, with 95% intervals"
        if len(points) < len(self.entries):
            title += f", {len(points)} of {len(self.entries)}"
        return Bars(f"wer{self.suffix}", title, "WER (%)", points, caption=self.caption)


def boards(ranking: Ranking) -> list[Board]:
    found = [Board(group, f"-{n}" if n > 1 else "") for n, group in enumerate(ranking.groups, start=1)]
    if ranking.unranked:
        found.append(Board(ranking.unranked, "-unranked" if found else "", ranked=False))
    return found


def marks(entry: Entry) -> str:
    applying = {BEST: entry.best, CLOSE: entry.close, ADAPTED: entry.result.uses_speaker}
    return "".join(mark for mark, applies in applying.items() if applies)


def ranking_table(ranking: Ranking) -> Table:
    entries = ranking.entries
    labels = descriptions.labels([entry.result for entry in entries])
    adapted = any(entry.unadapted for entry in entries)
    rows = [_line(entry, label, adapted=adapted) for entry, label in zip(entries, labels, strict=True)]
    if len(ranking.groups) > 1:
        numbers = {entry: n for n, group in enumerate(ranking.groups, start=1) for entry in group}
        rows = [
            {"System": row["System"], "Group": numbers.get(entry)} | row
            for entry, row in zip(entries, rows, strict=True)
        ]
    header = list(rows[0])
    title = "Every result, best first"
    if len(ranking.groups) > 1:
        title += " within each group that was tested in the same way"
    style, csv_only = "long" if len(rows) > MOST_BARS else "", len(header) - header.index("Tested")
    return Table("leaderboard", title, header, [list(r.values()) for r in rows], style, csv_only=csv_only)


def _line(entry: Entry, label: str, *, adapted: bool) -> dict[str, Value | Cell]:
    result, wer, evidence = entry.result, entry.wer, entry.evidence

    def rate(other: Result | None) -> Cell | None:
        return Cell(percent(other.wer), lookups.address("result", other)) if other and other.words else None

    def count(n: int, only: str) -> Cell:
        return Cell(n, lookups.address("cell", result, only=only) if n else "")

    return {
        "System": Cell(label, lookups.address("result", result), "system"),
        "WER %": Cell(percent(result.wer), style="total"),
        "95% low": percent(wer.low) if wer else None,
        "95% high": percent(wer.high) if wer else None,
        **({"Unadapted %": rate(entry.unadapted)} if adapted else {}),
        "As collected %": rate(entry.collected),
        "On these speakers": Cell(_on_these_speakers(entry), style="nowrap"),
        "For other people": Cell(_for_other_people(entry), style="nowrap"),
        "Errors": count(result.errors, "errors"),
        "Words": result.words,
        "Untested": count(result.untested, "untested"),
        "Tested": result.tested,
        "Excluded": result.run.excluded,
        "p on these speakers": evidence.these_speakers if evidence else None,
        "p for other people": evidence.other_people if evidence else None,
        "ms per word": entry.milliseconds,
        "Features": result.features,
        "Matcher": result.matcher,
        "Protocol": result.protocol,
        "Endpoints": result.endpoints,
    }


def _on_these_speakers(entry: Entry) -> str:
    if entry.best:
        return "best"
    if entry.partial:
        return "partial, not ranked"
    if not entry.evidence:
        return "has no rival" if entry.wer else "nothing tested"
    return "too close to call" if entry.close else "clearly worse"


def _for_other_people(entry: Entry) -> str:
    if entry.best or not entry.evidence:
        return ""
    return "likely worse" if entry.evidence.general else "too early to say"
