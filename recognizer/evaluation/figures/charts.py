"""The three kinds of chart. `drawing.draw` turns any of them into SVG or PNG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from recognizer.errors import RecognizerError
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


@dataclass(frozen=True)
class Caption:
    """What the numbers of a table or chart were measured on."""

    text: str
    stem: str = ""
    """The same in a form that can start a file's name."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Unique on its page, and the end of its files' names."""
    title: str
    """Says what it shows, also to those who cannot see it."""
    caption: Caption | None = field(default=None, kw_only=True)

    def height(self, width: int) -> int:
        raise NotImplementedError

    def draw(self, kind: str = "svg") -> bytes:
        """Return the chart as a file of the `kind` `svg` or `png`."""
        from recognizer.evaluation.figures.drawing import draw

        return draw(self, kind)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chart to `path`, which ends in `.svg` or `.png`."""
        if (kind := Path(path).suffix.lower()) not in (".svg", ".png"):
            raise RecognizerError(f"a chart is saved as .svg or .png, not as {Path(path).name!r}")
        Path(path).write_bytes(self.draw(kind[1:]))

    def _repr_svg_(self) -> str:
        return self.draw().decode()


@dataclass(frozen=True)
class Lines(Chart):
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[Point]]
    """One that stands alone may have no name, and gets no legend."""
    log_x: bool = False

    def legend_columns(self, width: int) -> int:
        longest = max(map(len, self.series), default=0)
        return max(min(width // (50 + 7 * longest), len(self.series)), 1)

    def height(self, width: int) -> int:
        rows = -(-len(self.series) // self.legend_columns(width))
        return (300 if width == WIDE else 250) + 19 * rows


@dataclass(frozen=True)
class Bars(Chart):
    """A horizontal bar for each point, named by its `x`, from the top down."""

    value_label: str
    points: Sequence[Point]

    def height(self, width: int) -> int:
        return 60 + (28 if width == WIDE else 32) * len(self.points)


@dataclass(frozen=True)
class HeatMap(Chart):
    row_label: str
    column_label: str
    value_label: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    """If any is negative, the colours part at zero."""

    def height(self, width: int) -> int:
        return min(150 + 34 * len(self.rows), width - 40)
