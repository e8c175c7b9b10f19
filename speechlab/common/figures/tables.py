"""A table: a header and rows of plain values, with optional links and shading for HTML."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape

from django.utils.safestring import SafeString

from recognizer.evaluation.figures.charts import Caption
from recognizer.evaluation.wording import p_text

Value = str | int | float | None
SHADES = 5
DARKEST_WER = 0.25
"""Give the darkest shade to this or to the worst result, so that good results never look bad."""


@dataclass(frozen=True, slots=True)
class Cell:
    """A value, with what only HTML shows of it."""

    value: Value
    href: str = ""
    style: str = ""
    """CSS classes, such as those of `shade`."""
    hint: str = ""
    text: str = ""
    """Shown in place of the value."""


@dataclass(frozen=True)
class Table:
    name: str
    """Unique on its page, and the end of its files' names."""
    title: str
    header: Sequence[str | Cell]
    rows: Sequence[Sequence[Value | Cell]]
    """The first value names the row. Rates are in percent, and their headings say so."""
    style: str = ""
    blank: Value = None
    """What a cell that HTML leaves empty holds in a file, such as the zeros of a confusion matrix."""
    csv_only: int = 0
    """How many of the last columns hold detail that only the CSV file has room for."""
    caption: Caption | None = field(default=None, kw_only=True)

    def for_readers(self) -> "Table":
        """Return the table without the columns that only CSV holds."""
        if not self.csv_only:
            return self
        rows = [row[: -self.csv_only] for row in self.rows]
        return replace(self, header=self.header[: -self.csv_only], rows=rows, csv_only=0)

    def plain(self) -> Iterator[list[Value]]:
        """Yield the header and then each row, as values."""
        for row in (self.header, *self.rows):
            yield [
                cell.value if isinstance(cell, Cell) else self.blank if cell is None else cell for cell in row
            ]

    def html(self, *, links: bool = True) -> SafeString:
        """Build the HTML here, since a template would take a second over 100 words by 100."""
        if self.csv_only:
            return self.for_readers().html(links=links)
        _, *values = self.plain()
        numeric = [not any(isinstance(row[i], str) for row in values) for i in range(len(self.header))]
        head = "".join(
            _cell("th", "col", cell, n, links) for cell, n in zip(self.header, numeric, strict=True)
        )
        body = "".join(
            f"<tr>{_cell('th', 'row', row[0], numeric[0], links)}"
            + "".join(_cell("td", "", cell, n, links) for cell, n in zip(row[1:], numeric[1:], strict=True))
            + "</tr>"
            for row in self.rows
        )
        return SafeString(
            f'<table class="{escape(self.style)}" id="{escape(self.name)}" aria-label="{escape(self.title)}">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )


def as_text(value: Value) -> str:
    """Write a value as people read it."""
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else value or ""


def percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def p_cell(p: float | None) -> Cell:
    return Cell(p, text="" if p is None else p_text(p).removeprefix("p ").removeprefix("= "))


def shade(value: float | None, largest: float, tone: str = "bad") -> str:
    """Return the class that colours a cell `bad` or `good`. The square root keeps small values apart."""
    if not value or not largest:
        return ""
    return f"{tone}-{min(math.ceil(SHADES * math.sqrt(abs(value) / largest)), SHADES)}"


def _cell(tag: str, scope: str, cell: Value | Cell, numeric: bool, links: bool) -> str:
    if cell is None and not scope:
        return "<td></td>"
    cell = cell if isinstance(cell, Cell) else Cell(cell)
    text = escape(cell.text or as_text(cell.value))
    if isinstance(cell.value, str):
        text = f"<bdi>{text}</bdi>"
    if cell.href and links:
        text = f'<a href="{escape(cell.href)}">{text}</a>'
    attributes = {
        "scope": scope,
        "class": f"num {cell.style}".strip() if numeric else cell.style,
        "title": cell.hint,
    }
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>{text}</{tag}>"
