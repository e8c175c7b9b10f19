"""A page serves its own tables and charts, so that they need no addresses or access rules of their own."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from recognizer.evaluation.figures.charts import NARROW, WIDE, Chart
from speechlab.common.figures.tables import Table

Figure = Table | Chart
CONTENT_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv; charset=utf-8",
    "tex": "application/x-tex; charset=utf-8",
}


def show(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Like `render`; with `?figure=NAME.KIND`, the table or chart of that name in the context, as a file."""
    if not (asked := request.GET.get("figure") or request.GET.get("exhibit")):
        return render(request, template, context)
    name, _, kind = asked.rpartition(".")
    figure = next((each for each in figures_in(context.values()) if each.name == name), None)
    if isinstance(figure, Chart) and kind in ("svg", "png"):
        from recognizer.evaluation.figures.drawing import draw

        width = NARROW if "narrow" in request.GET else WIDE
        content: str | bytes = draw(figure, kind, dark="dark" in request.GET, width=width)
    elif isinstance(figure, Table) and kind in ("csv", "tex"):
        from speechlab.common.figures.table_files import as_csv, as_latex

        content = as_csv(figure) if kind == "csv" else as_latex(figure)
    else:
        raise Http404(f"This page has no {asked}.")
    response = HttpResponse(content, CONTENT_TYPES[kind], headers={"Cache-Control": "private, no-cache"})
    response["Content-Disposition"] = content_disposition_header(True, asked) or ""
    # Firefox holds an SVG image to the policy that it came with, and matplotlib styles by attribute.
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return response


def figures_in(values: Iterable[Any]) -> Iterator[Figure]:
    """The tables and charts among the values, and in those that are lists."""
    for value in values:
        yield from (
            each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Figure)
        )
