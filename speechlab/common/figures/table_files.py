"""A table as CSV or LaTeX. Users' text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable

from django.utils.text import slugify

from recognizer.corpora.readers.text import escape_cell
from speechlab.common.figures.tables import Table, Value, as_text

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads UTF-8 as the computer's local encoding."""
SIGNIFICANT_DIGITS = 6
ROWS_ON_A_PAGE = 40

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After the line break that ends a row, these would be read as its arguments.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "−": "$-$",
        "→": r"$\rightarrow$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "≈": r"$\approx$",
        "★": r"$\star$",
        "†": r"$\dagger$",
    }
)


def as_csv(table: Table) -> str:
    """Write the table with its caption in a last column, so that every row keeps its meaning when copied."""
    header, *rows = table.plain()
    if not table.caption:
        return csv_text([header, *rows])
    return csv_text([[*header, "Measured on"], *([*row, table.caption.text] for row in rows)])


def csv_text(rows: Iterable[Iterable[Value]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    return BYTE_ORDER_MARK + text.getvalue()


def _csv_cell(value: Value) -> Value:
    if isinstance(value, float):
        return f"{value:.{SIGNIFICANT_DIGITS}g}"
    return escape_cell(value) if isinstance(value, str) else value


def as_latex(table: Table) -> str:
    """Write a float, scaled down if it is wider than the text, or a `longtable` if it outgrows a page."""
    header, *rows = table.for_readers().plain()
    columns = "".join(
        "l" if any(isinstance(row[i], str) for row in rows) else "r" for i in range(len(header))
    )
    head, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (header, *rows))
    title = f"{table.title}. {table.caption.text}" if table.caption else table.title
    label = slugify(f"{table.caption.stem} {table.name}" if table.caption else table.name)
    caption = rf"\caption{{{escape_latex(title)}}}\label{{tab:{label}}}"
    if len(rows) > ROWS_ON_A_PAGE:
        packages = "booktabs,longtable"
        opening = [rf"\begin{{longtable}}{{{columns}}}", caption + r" \\", r"\toprule", head, r"\midrule"]
        lines = [
            *opening,
            r"\endfirsthead",
            *opening[2:],
            r"\endhead",
            *body,
            r"\bottomrule",
            r"\end{longtable}",
        ]
    else:
        packages = "booktabs,graphicx"
        lines = [
            r"\begin{table}",
            r"\centering",
            caption,
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"),
            *body,
            *(r"\bottomrule", r"\end{tabular}}", r"\end{table}"),
        ]
    return "\n".join([rf"% \usepackage{{{packages}}}", *lines, ""])


def _latex_cell(value: Value) -> str:
    text = as_text(value)
    return escape_latex(text if isinstance(value, str) else text.replace("-", "−"))


def escape_latex(text: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(text.split())))
    return re.sub(r"-(?=-)", "-{}", printable.translate(_LATEX))
