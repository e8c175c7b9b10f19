"""The three kinds of chart, each of which draws itself as SVG or PNG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.errors import RecognizerError
from recognizer.evaluation.figures.points import WIDE, Point

if TYPE_CHECKING:
    from recognizer.evaluation.figures.drawing import Canvas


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

    def paint(self, canvas: "Canvas") -> None:
        raise NotImplementedError

    def draw(self, kind: str = "svg", *, dark: bool = False, width: int = WIDE, titled: bool = True) -> bytes:
        """Return the chart as a file.

        Args:
            kind: `svg` or `png`.
            dark: Use colours for a dark page.
            width: The width in pixels for which the chart is laid out.
            titled: Write the title and the caption above the chart. A page writes them itself.
        """
        from recognizer.evaluation.figures.drawing import draw

        heading = [self.title, self.caption.text if self.caption else ""] if titled else []
        size = width, self.height(width)
        return draw(self.paint, kind, size, title=self.title, heading=heading, text=repr(self), dark=dark)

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

    def paint(self, canvas: "Canvas") -> None:
        canvas.lines(self.series, log_x=self.log_x, legend_columns=self.legend_columns(canvas.width))
        canvas.label(self.x_label, self.y_label)


@dataclass(frozen=True)
class Bars(Chart):
    """A horizontal bar for each point, named by its `x`, from the top down."""

    value_label: str
    points: Sequence[Point]

    def height(self, width: int) -> int:
        return 60 + (28 if width == WIDE else 32) * len(self.points)

    def paint(self, canvas: "Canvas") -> None:
        canvas.bars(self.points)
        canvas.label(self.value_label)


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

    def paint(self, canvas: "Canvas") -> None:
        canvas.heat_map(self.rows, self.columns, self.values, self.value_label)
        canvas.label(self.column_label, self.row_label)
