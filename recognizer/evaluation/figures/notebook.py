"""The HTML that notebooks show. All text is escaped, since it holds users' words and names."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from recognizer.evaluation.figures.charts import Chart


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", cells) for cells in rows[1:])
    return f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"


def paragraphs(sentences: Iterable[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)


def pictures(charts: Iterable[Chart | None]) -> str:
    drawn = ((escape(chart.title), b64encode(chart.draw()).decode()) for chart in charts if chart)
    return "".join(f'<img alt="{title}" src="data:image/svg+xml;base64,{data}">' for title, data in drawn)
