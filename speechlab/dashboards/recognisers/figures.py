"""False accepts against misses, as a chart and as a table from which to choose a threshold."""

from collections.abc import Callable

from recognizer.evaluation.figures.charts import Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.open_set import Detection
from speechlab.common.figures.tables import Cell, Table, percent


def trade_off(detection: Detection) -> Lines:
    points = {
        100 * point.other_words_accepted: 100 * (1 - point.kept)
        for point in reversed(detection.curve())
        if point.other_words_accepted is not None and point.kept is not None
    }
    series = {"": [Point(round(x, 2), y) for x, y in sorted(points.items())]}
    title = "Misses against false accepts, as the threshold falls"
    return Lines("trade-off", title, "Other words accepted (%)", "Right words missed (%)", series)


def by_threshold(detection: Detection, address: Callable[[float], str]) -> Table:
    """`address` gives the link that chooses a threshold."""
    rows = [
        [
            Cell(point.threshold, address(point.threshold), text=_label(point.threshold, detection)),
            percent(None if point.kept is None else 1 - point.kept),
            percent(point.other_words_accepted),
            percent(point.noise_accepted),
        ]
        for point in detection.curve()
    ]
    header = ["Threshold", "Right words missed %", "Other words accepted %", "Noise accepted %"]
    return Table("thresholds", "Each threshold", header, rows)


def _label(threshold: float, detection: Detection) -> str:
    return f"{threshold:g} (default)" if threshold == detection.default_threshold else f"{threshold:g}"
