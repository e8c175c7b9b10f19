"""`{% figure table_or_chart %}`, for a page whose view ends in `figures.serving.show`."""

from typing import Any

from django import template

from recognizer.evaluation.figures.charts import Chart
from recognizer.evaluation.figures.points import NARROW, WIDE
from speechlab.common.figures.serving import Figure

register = template.Library()


@register.inclusion_tag("dashboards/figure.html", takes_context=True)
def figure(context: template.Context, shown: Figure | None, files_only: bool = False) -> dict[str, Any]:
    """Show a figure with its title and downloads, and with its caption unless the page has just given it."""
    if not shown:
        return {}
    query = context["request"].GET.copy()
    query.pop("figure", None)
    query["figure"] = shown.name
    path, about = context.get("figure_path") or context["request"].path, context.get("about")
    values = {
        "shown": shown,
        "address": f"{path}?{query.urlencode()}",
        "files_only": files_only,
        "caption": None if about and about.covers(shown.caption) else shown.caption,
    }
    if isinstance(shown, Chart):
        return values | {"wide": (WIDE, shown.height(WIDE)), "narrow": (NARROW, shown.height(NARROW))}
    return values
