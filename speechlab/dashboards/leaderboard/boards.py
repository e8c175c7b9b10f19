"""A run's leaderboard: a grid and a chart for each comparable group, and a table of every result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils.text import capfirst

from recognizer.evaluation import description
from recognizer.evaluation.comparison import Answer
from recognizer.evaluation.figures.charts import Bars, Caption
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.ranking import Ranking, Standing
from recognizer.evaluation.wording import interval_text
from speechlab.common.figures.tables import DARKEST_WER, Cell, Table, Value, percent, shade
from speechlab.dashboards import lookups
from speechlab.dashboards.leaderboard import verdicts
from speechlab.experiments.models import Result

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
    standing: Standing[Result] | None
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

    standings: Sequence[Standing[Result]]
    suffix: str = ""
    """Ends the names of its figures, which keeps them unique on a page."""
    ranked: bool = True

    @cached_property
    def about(self) -> description.Description:
        return description.describe_together([standing.result for standing in self.standings])

    @property
    def caption(self) -> Caption:
        return self.about.caption

    @cached_property
    def answers(self) -> list[Answer]:
        return verdicts.answers(self.standings) if self.ranked else []

    @property
    def notes(self) -> list[str]:
        """What the results say of themselves. A note that only some have says whose it is."""
        whose = defaultdict(list)
        for standing in self.standings:
            for note in standing.result.notes:
                whose[note].append(standing.label)
        notes = []
        for note, labels in whose.items():
            who = labels[0] if len(labels) == 1 else f"{len(labels)} of the systems"
            notes.append(note if len(labels) == len(self.standings) else f"{who}: {note}")
        return notes

    @cached_property
    def key(self) -> dict[str, str]:
        """The marks that the grid uses, with their meanings."""
        used = "".join(map(marks, self.standings))
        return {mark: meaning for mark, meaning in MEANINGS.items() if mark in used}

    @cached_property
    def grid(self) -> Grid:
        """Features by matchers; or a list of systems, if they are recipes or would leave many cells empty."""
        standings = sorted(self.standings, key=lambda standing: standing.result.position)
        results = [standing.result for standing in standings]
        cells = {
            (
                Heading(capfirst(r.system.features_title) + rest, r.features),
                Heading(capfirst(r.system.matcher_title), r.matcher),
            ): standing
            for standing, r, rest in zip(standings, results, description.differences(results), strict=True)
            if r.system
        }
        down, across = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
        corner = "Features"
        if any(result.recipe for result in results) or 2 * len(cells) <= len(down) * len(across):
            corner, down, across = "System", [Heading(e.label) for e in self.standings], [Heading("WER")]
            cells = {(row, across[0]): standing for row, standing in zip(down, self.standings, strict=True)}
        elif len(across) > max(MOST_COLUMNS, len(down)):
            corner, down, across, cells = "Matcher", across, down, {key[::-1]: e for key, e in cells.items()}
        worst = max(DARKEST_WER, *(result.wer or 0 for result in results))

        def cell(standing: Standing[Result] | None) -> GridCell:
            return (
                GridCell(standing, shade(standing.result.wer, worst), marks(standing))
                if standing
                else GridCell(None)
            )

        return Grid(corner, across, [(row, [cell(cells.get((row, c))) for c in across]) for row in down])

    @cached_property
    def table(self) -> Table:
        """The grid for a paper."""

        def text(cell: GridCell) -> str | None:
            if not (cell.standing and (wer := cell.standing.result.interval)):
                return None
            return f"{100 * wer.value:.2f} ({interval_text(wer).removesuffix('%')}) {cell.marks}".strip()

        title = "; ".join(["WER (%) with 95% intervals", *map(" ".join, self.key.items())])
        header = [self.grid.corner, *(column.name for column in self.grid.columns)]
        rows = [[row.name, *map(text, cells)] for row, cells in self.grid.rows]
        return Table(f"grid{self.suffix}", title, header, rows, caption=self.caption)

    @cached_property
    def chart(self) -> Bars | None:
        """The best results as bars. The unadapted counterpart of any that is drawn is drawn too."""
        if not self.ranked or len(self.standings) < 2:
            return None
        drawn = {result for e in self.standings[:MOST_BARS] for result in (e.result, e.result.unadapted)}
        points = [
            Point.percent(e.label, e.result.interval)
            for e in self.standings
            if e.result.interval and e.result in drawn
        ]
        title = "Ranked by WER, with 95% intervals"
        if len(points) < len(self.standings):
            title += f", {len(points)} of {len(self.standings)}"
        return Bars(f"wer{self.suffix}", title, "WER (%)", points, caption=self.caption)


def boards(ranking: Ranking[Result]) -> list[Board]:
    found = [Board(group, f"-{n}" if n > 1 else "") for n, group in enumerate(ranking.groups, start=1)]
    if ranking.unranked:
        found.append(Board(ranking.unranked, "-unranked" if found else "", ranked=False))
    return found


def marks(standing: Standing[Result]) -> str:
    applying = {BEST: standing.best, CLOSE: standing.close, ADAPTED: standing.result.adapted}
    return "".join(mark for mark, applies in applying.items() if applies)


def ranking_table(ranking: Ranking[Result], *, offers: bool = False) -> Table:
    """List every result. With `offers`, each links to its recogniser, which is of no use in a file."""
    standings = ranking.standings
    labels = description.labels([standing.result for standing in standings])
    adapted = any(standing.result.unadapted for standing in standings)
    rows = [
        _line(standing, label, adapted=adapted, offers=offers)
        for standing, label in zip(standings, labels, strict=True)
    ]
    if len(ranking.groups) > 1:
        numbers = {standing: n for n, group in enumerate(ranking.groups, start=1) for standing in group}
        rows = [
            {"System": row["System"], "Group": numbers.get(standing)} | row
            for standing, row in zip(standings, rows, strict=True)
        ]
    header = list(rows[0])
    title = "Every result, best first"
    if len(ranking.groups) > 1:
        title += " within each group that was tested in the same way"
    style, csv_only = "long" if len(rows) > MOST_BARS else "", len(header) - header.index("Tested")
    return Table("leaderboard", title, header, [list(r.values()) for r in rows], style, csv_only=csv_only)


def _line(standing: Standing[Result], label: str, *, adapted: bool, offers: bool) -> dict[str, Value | Cell]:
    result, wer, evidence = standing.result, standing.result.interval, standing.evidence

    def rate(other: Result | None) -> Cell | None:
        return Cell(percent(other.wer), lookups.address("result", other)) if other and other.words else None

    def count(n: int, only: str) -> Cell:
        return Cell(n, lookups.address("cell", result, only=only) if n else "")

    offer = Cell("Use", lookups.address("offer", result)) if result.downloadable else None
    return {
        "System": Cell(label, lookups.address("result", result), "system"),
        "WER %": Cell(percent(result.wer), style="total"),
        "95% low": percent(wer.low) if wer else None,
        "95% high": percent(wer.high) if wer else None,
        **({"Unadapted %": rate(result.unadapted)} if adapted else {}),
        "As collected %": rate(result.as_collected),
        "On these speakers": Cell(_on_these_speakers(standing), style="nowrap"),
        "For other people": Cell(_for_other_people(standing), style="nowrap"),
        "Errors": count(result.errors, "errors"),
        "Words": result.words,
        "Untested": count(result.untested, "untested"),
        **({"Recogniser": offer} if offers else {}),
        "Tested": result.tested,
        "Excluded": result.run.excluded,
        "p on these speakers": evidence.these_speakers if evidence else None,
        "p for other people": evidence.other_people if evidence else None,
        "ms per word": result.milliseconds,
        **{name.capitalize(): text for name, text in result.setup_fields().items() if name != "recipe"},
    }


def _on_these_speakers(standing: Standing[Result]) -> str:
    if standing.best:
        return "best"
    if standing.result.partial:
        return "partial, not ranked"
    if not standing.evidence:
        return "has no rival" if standing.result.interval else "nothing tested"
    return "too close to call" if standing.close else "clearly worse"


def _for_other_people(standing: Standing[Result]) -> str:
    if standing.best or not standing.evidence:
        return ""
    return "likely worse" if standing.evidence.general else "too early to say"
