"""Draws charts with matplotlib. Import this module inside a function: matplotlib is slow to load."""

import io
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from recognizer.evaluation.figures.points import WIDE, Point

PIXELS_PER_INCH, PNG_DPI, LINE_HEIGHT = 96, 300, 15
MOST_MARKERS, MOST_TICKS, MOST_NUMBERED_CELLS = 40, 12, 16
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_settings_in_use = threading.Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Theme:
    surface: str
    text: str
    line: str
    series: tuple[str, ...]


LIGHT = Theme(
    "#ffffff", "#181c23", "#d9dde4", ("#1a56c2", "#d55e00", "#008561", "#a8479b", "#8a6d00", "#535c6b")
)
DARK = Theme(
    "#1a1e26", "#e8ebf0", "#333a47", ("#8ab4ff", "#ffa05c", "#5fd3ab", "#e79fdc", "#e6cf5c", "#a7b0bf")
)


@dataclass(frozen=True)
class Canvas:
    """The axes of one chart, and the ways to paint on them."""

    axes: Axes
    theme: Theme
    width: int

    def label(self, x: str, y: str = "") -> None:
        self.axes.set(xlabel=x, ylabel=y)

    def lines(self, curves: Mapping[str, Sequence[Point]], *, log_x: bool, legend_columns: int) -> None:
        axes, theme, width = self.axes, self.theme, self.width
        points = [point for series in curves.values() for point in series]
        numbers = sorted({point.x for point in points if not isinstance(point.x, str)})
        categories = list(dict.fromkeys(point.x for point in points if isinstance(point.x, str)))
        places: list[Any] = [*numbers, *categories]
        handles: list[Any] = []
        for series, colour, marker in zip(curves.values(), cycle(theme.series), cycle("osD^vPX")):
            x, y = [places.index(p.x) if categories else p.x for p in series], [p.y for p in series]
            dashes = ("-", "--", ":")[len(handles) // len(theme.series) % 3]
            look: Any = {"color": colour, "marker": marker if len(series) <= MOST_MARKERS else "", "ms": 4.5}
            # A category that follows numbers, such as "no limit", is off their scale, so no line joins them.
            joined = sum(not isinstance(p.x, str) for p in series) if numbers else len(series)
            handles += axes.plot(x[:joined], y[:joined], dashes, **look)
            axes.plot(x[joined:], y[joined:], linestyle="", **look)
            below, above = _reach(series)
            axes.vlines(x, y - below, y + above, color=colour, alpha=0.45, linewidth=1.5)
        if categories:
            axes.set_xticks(range(len(places)), [str(place) for place in places])
        elif places:
            axes.set_xscale("log" if log_x else "linear")
            if len(places) <= MOST_TICKS and _far_apart(np.log(places) if log_x else places):
                axes.set_xticks(places)
            elif not log_x and all(isinstance(x, int) for x in places):
                axes.xaxis.set_major_locator(MaxNLocator(width // 70, integer=True))
            axes.xaxis.set_minor_locator(NullLocator())
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        if all(point.y >= 0 for point in points):
            axes.set_ylim(bottom=-0.02 * (top := max(axes.get_ylim()[1], 0.1)), top=top)
        axes.grid(axis="y")
        if any(curves):
            labels = [_shorten(label, width // 8) for label in curves]
            axes.figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns)

    def bars(self, points: Sequence[Point]) -> None:
        axes, theme, width = self.axes, self.theme, self.width
        places, values = range(len(points)), np.array([point.y for point in points])
        below, above = _reach(points)
        axes.barh(places, values, 0.7, color=theme.series[0], alpha=0.75)
        # The interval runs along the foot of its bar, which leaves the bar's end free for the value.
        axes.hlines(np.add(places, 0.24), values - below, values + above, color=theme.text, linewidth=1)
        for place, value in zip(places, values, strict=True):
            at = (max(value, 0), place)
            axes.annotate(f"{value:.2f}", at, (3, 1), textcoords="offset points", va="center", size=8)
        labels = [_two_lines(str(point.x), width // 14) for point in points]
        axes.set_yticks(places, labels, linespacing=0.95)
        axes.set(ylim=(len(places) - 0.4, -0.6))
        left, right = (values - below).min(initial=0), values.max(initial=0.1)
        room_for_values = (right - left) * 110 / width
        axes.set_xlim(1.03 * left, max(right + room_for_values, 1.02 * (values + above).max(initial=0)))
        axes.grid(axis="x")

    def heat_map(
        self,
        rows: Sequence[str],
        columns: Sequence[str],
        cells: Sequence[Sequence[float | None]],
        value_label: str,
    ) -> None:
        axes, theme, width = self.axes, self.theme, self.width
        values = np.array(cells, dtype=float).reshape(len(rows), len(columns))
        known = values[np.isfinite(values)]
        largest, signed = np.abs(known).max(initial=0) or 1, (known < 0).any()
        blue, orange = theme.series[:2]
        colours = LinearSegmentedColormap.from_list(
            "", [blue, theme.surface, orange] if signed else [theme.surface, blue]
        )
        norm = CenteredNorm(0, largest) if signed else PowerNorm(0.5, 0, largest)
        image = axes.imshow(values, colours, norm, aspect="auto", interpolation="none")
        axes.figure.colorbar(image, label=value_label, aspect=30).outline.set_visible(False)
        for axis, labels, room in (
            (axes.xaxis, columns, width // 18),
            (axes.yaxis, rows, width // 22),
        ):
            ticks = (
                MaxNLocator(room, integer=True).tick_values(0, len(labels) - 1)
                if len(labels) > room
                else None
            )
            shown = range(len(labels)) if ticks is None else [int(t) for t in ticks if 0 <= t < len(labels)]
            axis.set_ticks(shown, [_shorten(labels[i], width // 24) for i in shown])
        if sum(map(len, columns)) * 12 > width:
            axes.tick_params("x", labelrotation=90)
        if max(values.shape) <= MOST_NUMBERED_CELLS * width / WIDE:
            for (row, column), value in np.ndenumerate(values):
                if np.isfinite(value) and value:
                    strong = abs(value) / largest > (0.9 if signed else 0.6)
                    text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
                    colour = theme.surface if strong else theme.text
                    axes.text(
                        column, row, text, ha="center", va="center", size=7.5, color=colour, in_layout=False
                    )


def draw(
    paint: Callable[[Canvas], None],
    kind: str,
    size: tuple[int, int],
    *,
    title: str,
    heading: Sequence[str],
    text: str,
    dark: bool,
) -> bytes:
    """Return the file of what `paint` puts on a canvas.

    Args:
        paint: Paints the chart.
        kind: `svg` or `png`.
        size: The width and height in pixels, without the heading.
        title: The title in the file's metadata.
        heading: The paragraphs above the chart.
        text: All the text in the chart, whose scripts decide the fonts.
        dark: Use colours for a dark page.
    """
    theme, file, (width, height) = DARK if dark else LIGHT, io.BytesIO(), size
    chosen: Any = _settings(theme) | ({"font.family": _fonts(text)} if kind == "png" else {})
    lines = [line for paragraph in heading for line in textwrap.wrap(_printable(paragraph), width // 7)]
    inches = width / PIXELS_PER_INCH, (height + LINE_HEIGHT * len(lines)) / PIXELS_PER_INCH
    with _settings_in_use, matplotlib.rc_context(chosen), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # SVG text takes the reader's fonts
        figure = Figure(inches, layout="constrained")
        paint(Canvas(figure.subplots(), theme, width))
        if lines:
            figure.suptitle("\n".join(lines), x=0.01, ha="left", size=9)
        metadata = {"Title": _printable(title)} | ({"Date": None} if kind == "svg" else {})
        figure.savefig(file, format=kind, dpi=PNG_DPI, metadata=metadata)
    return file.getvalue()


def _fonts(text: str) -> list[str]:
    """Return matplotlib's own font, then an installed one for each script in the chart."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()}
    names = ("CJK JP" if script in _CJK else script.title() for script in sorted(scripts))
    wanted = ["DejaVu Sans", *(f"Noto Sans {name}" for name in names), "Arial Unicode MS"]
    installed = set(get_font_names())
    return [name for name in wanted if name in installed]


def _settings(theme: Theme) -> dict[Any, Any]:
    return {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), theme.surface),
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), theme.text
        ),
        **dict.fromkeys(("axes.edgecolor", "grid.color", "xtick.color", "ytick.color"), theme.line),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        "axes.axisbelow": True,
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "speechlab",
        "text.parse_math": False,  # labels are users' text
    }


def _reach(points: Sequence[Point]) -> np.ndarray:
    """Return how far each interval goes below and above its value, with shape (2, points)."""
    reach = [(0 if p.low is None else p.y - p.low, 0 if p.high is None else p.high - p.y) for p in points]
    return np.reshape(reach, (-1, 2)).T.clip(0)


def _far_apart(places: Any) -> bool:
    """Say whether each place can have a tick of its own."""
    return bool((np.diff(np.sort(places)) >= np.ptp(places) / 25).all())


def _two_lines(text: str, letters: int) -> str:
    text = _shorten(text, 2 * letters)
    lines = textwrap.wrap(text, letters)
    return "\n".join(lines if len(lines) <= 2 else (text[:letters], text[letters:]))


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _shorten(text: str, letters: int) -> str:
    """Cut from the middle: the options at the end often tell two systems apart."""
    text = _printable(text)
    return text if len(text) <= letters else f"{text[: letters // 2]}…{text[-((letters - 1) // 2) :]}"
