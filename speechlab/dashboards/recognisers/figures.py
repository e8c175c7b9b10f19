"""False accepts against misses, as a curve and as a table from which to choose a threshold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from recognizer.evaluation.figures.charts import Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.open_set import Detection
from speechlab.common.figures.tables import Cell, Table, percent

WIDTH, HEIGHT, TICKS = 280, 210, 4
"""The page's plot, in the units of its SVG."""
LETTER_WIDTH, LINE_HEIGHT = 8, 13
"""A point whose label would run into another shows its threshold only on hover."""


class Dot(NamedTuple):
    """A threshold's place in the page's plot."""

    x: float
    y: float
    threshold: str
    label: str
    hint: str
    chosen: bool


def text_of(threshold: float) -> str:
    return f"{threshold:g}"


def _name(threshold: float, detection: Detection) -> str:
    return text_of(threshold) + (" (default)" if threshold == detection.default_threshold else "")


def _points(detection: Detection) -> dict[float, Point]:
    """Return the percentages of false accepts and of misses, from the highest threshold down."""
    return {
        point.threshold: Point(100 * point.false_accept_rate, 100 * point.miss_rate)
        for point in reversed(detection.curve())
        if point.false_accept_rate is not None and point.miss_rate is not None
    }


def trade_off(detection: Detection) -> Lines:
    """The curve as a file. The page draws its own, since the points of a picture cannot be links."""
    points, default = _points(detection), detection.default_threshold
    series = {"Each threshold": list(points.values())}
    if default in points:
        series[f"Threshold {_name(default, detection)}"] = [points[default]]
    title = "Misses against false accepts, as the threshold falls"
    return Lines("trade-off", title, "Other words accepted (%)", "Right words missed (%)", series)


def plot(detection: Detection, chosen: float) -> dict[str, Any] | None:
    """Lay the curve out for `thresholds.html`. The chosen point and the default are labelled first."""
    if not (points := _points(detection)):
        return None
    across, up = _ticks([float(p.x) for p in points.values()]), _ticks([p.y for p in points.values()])
    places = {
        threshold: (round(WIDTH * float(p.x) / across[-1], 1), round(HEIGHT * (1 - p.y / up[-1]), 1))
        for threshold, p in points.items()
    }
    dots: list[Dot] = []
    for threshold in dict.fromkeys([chosen, detection.default_threshold, *points]):
        (x, y), name = places[threshold], _name(threshold, detection)
        crowded = any(
            -len(name) <= (x - dot.x) / LETTER_WIDTH <= len(dot.label) and abs(y - dot.y) < LINE_HEIGHT
            for dot in dots
            if dot.label
        )
        hint = detection.sentence(threshold)
        dots.append(Dot(x, y, text_of(threshold), "" if crowded else name, hint, threshold == chosen))
    return {
        "line": " ".join(f"{x},{y}" for x, y in places.values()),
        "dots": dots[::-1],
        "across": [(WIDTH * n // TICKS, tick) for n, tick in enumerate(across)],
        "up": [(HEIGHT - HEIGHT * n // TICKS, tick) for n, tick in enumerate(up)],
    }


def _ticks(percentages: Sequence[float]) -> list[int]:
    step = next(step for step in (1, 2, 5, 10, 15, 20, 25) if TICKS * step >= max(percentages))
    return [step * n for n in range(TICKS + 1)]


def by_threshold(detection: Detection, chosen: float) -> Table:
    rows = [
        [
            Cell(
                point.threshold,
                f"?threshold={text_of(point.threshold)}",
                "total" if point.threshold == chosen else "",
                text=_name(point.threshold, detection),
            ),
            percent(point.miss_rate),
            percent(point.false_accept_rate),
            percent(point.noise_accept_rate),
        ]
        for point in detection.curve()
    ]
    header = ["Threshold", "Right words missed %", "Other words accepted %", "Noise accepted %"]
    return Table("thresholds", "Each threshold", header, rows)
