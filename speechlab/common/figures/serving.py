"""A page serves its own tables and charts, so that they need no addresses or access rules of their own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from recognizer.evaluation.figures.charts import Chart
from recognizer.evaluation.figures.points import NARROW, WIDE
from speechlab.common.figures.tables import Table

Figure = Table | Chart
CONTENT_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv; charset=utf-8",
    "tex": "application/x-tex; charset=utf-8",
}


def show(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render the page; or, for `?figure=NAME.KIND`, send the context's table or chart of that name as a file.

    A figure without a caption of its own gets that of the context's `about`, which describes the page.
    """
    if not (asked := request.GET.get("figure")):
        return render(request, template, context)
    name, _, kind = asked.rpartition(".")
    if not (figure := next((each for each in figures_in(context.values()) if each.name == name), None)):
        raise Http404(f"This page has no {asked}.")
    caption = figure.caption or context["about"].caption
    figure = replace(figure, caption=caption)
    if isinstance(figure, Chart) and kind in ("svg", "png"):
        width, dark = NARROW if "narrow" in request.GET else WIDE, "dark" in request.GET
        content: str | bytes = figure.draw(kind, dark=dark, width=width, titled=is_download(request))
    elif isinstance(figure, Table) and kind in ("csv", "tex"):
        from speechlab.common.figures.table_files import as_csv, as_latex

        content = as_csv(figure) if kind == "csv" else as_latex(figure)
    else:
        raise Http404(f"{name} does not come as {kind}.")
    response = HttpResponse(content, CONTENT_TYPES[kind], headers={"Cache-Control": "private, no-cache"})
    if is_download(request):
        response["Content-Disposition"] = content_disposition_header(True, f"{caption.stem}-{asked}") or ""
    # Firefox holds an SVG image to the policy that it came with, and matplotlib styles by attribute.
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return response


def is_download(request: HttpRequest) -> bool:
    """Say whether the request is for a file that leaves the site, and not for a page or a picture on one."""
    asked = request.GET.get("figure", "")
    return bool(asked) and not ("inline" in request.GET and asked.endswith(".svg"))


def figures_in(values: Iterable[Any]) -> Iterator[Figure]:
    """Yield the tables and charts among the values, and in those that are lists."""
    for value in values:
        yield from (
            each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Figure)
        )
