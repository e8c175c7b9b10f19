"""What every chart is made of: points, and a width to lay them out in."""

from dataclasses import dataclass

from recognizer.statistics import Interval

WIDE, NARROW = 620, 330
"""Pixels. A phone gets a chart laid out for its width, not a shrunken one."""


@dataclass(frozen=True, slots=True)
class Point:
    x: float | str
    """Text makes a category. Categories follow any numbers, in the order in which they first appear."""
    y: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def percent(cls, x: float | str, share: Interval) -> "Point":
        return cls(x, 100 * share.value, 100 * share.low, 100 * share.high)
