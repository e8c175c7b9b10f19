"""Misses against false accepts an hour, for each condition and each threshold."""

from collections.abc import Mapping
from dataclasses import replace

from django.utils.text import capfirst

from recognizer.evaluation.figures.charts import Caption, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.listening import ListeningPoint, StreamScores
from speechlab.common.figures.tables import Cell, Table, percent
from speechlab.dashboards.lookups import address
from speechlab.experiments.models import Result

Conditions = Mapping[Result, StreamScores]
"""One system's results, each with its scores."""


def across(conditions: Conditions, shown: Result, threshold: float, caption: Caption) -> list[Lines | Table]:
    """Return the curve of each condition, and a table of them all at one threshold."""
    series = {
        capfirst(result.acoustics.title): [
            Point(round(point.false_accepts_an_hour, 1), 100 * point.miss_rate)
            for point in reversed(scores.curve())
            # Once there are no false accepts, a stricter threshold only misses more.
            if point.miss_rate is not None and (point.false_accepts or point.threshold <= threshold)
        ]
        for result, scores in conditions.items()
    }
    rows = [
        (_link(capfirst(result.acoustics.title), result, threshold, result == shown), scores.at(threshold))
        for result, scores in conditions.items()
    ]
    title = "Misses against false accepts, as the threshold falls"
    chart = Lines("trade-off", title, "False accepts an hour", "Words missed (%)", series, caption=caption)
    table = _table("conditions", f"Each condition, at the threshold {threshold:g}", "Condition", rows)
    return [chart, replace(table, caption=caption)]


def by_threshold(result: Result, scores: StreamScores, chosen: float) -> Table:
    rows = []
    for point in scores.curve():
        name = f"{point.threshold:g}{' (default)' if point.threshold == scores.default_threshold else ''}"
        rows.append((_link(name, result, point.threshold, point.threshold == chosen), point))
    return _table("thresholds", f"Each threshold: {result.acoustics.title}", "Threshold", rows)


def _link(name: str, result: Result, threshold: float, current: bool) -> Cell:
    return Cell(name, address("listening", result, threshold=f"{threshold:g}"), "total" if current else "")


def _table(name: str, title: str, first: str, rows: list[tuple[Cell, ListeningPoint]]) -> Table:
    columns: dict[str, list[float | None]] = {
        "Missed %": [percent(point.miss_rate) for _, point in rows],
        "False accepts an hour": [point.false_accepts_an_hour for _, point in rows],
        "Wrong reports per 100 words": [percent(point.wrong_report_rate) for _, point in rows],
        "Other words accepted %": [percent(point.other_word_rate) for _, point in rows],
    }
    tried = {heading: values for heading, values in columns.items() if values[0] is not None}
    cells = [
        [link, *(Cell(values[row], style=link.style) for values in tried.values())]
        for row, (link, _) in enumerate(rows)
    ]
    return Table(name, title, [first, *tried], cells)
