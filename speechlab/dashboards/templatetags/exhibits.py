"""`{% exhibit table_or_chart %}`, for a page whose view ends in `exhibits.serving.show`."""

from typing import Any

from django import template

from speechlab.common.figures.charts import NARROW, WIDE, Chart
from speechlab.common.figures.serving import Exhibit

register = template.Library()


@register.inclusion_tag("dashboards/exhibit.html", takes_context=True)
def exhibit(context: template.Context, shown: Exhibit | None, files_only: bool = False) -> dict[str, Any]:
    """Its title, its downloads and the thing itself. Nothing for None."""
    if not shown:
        return {}
    query = context["request"].GET.copy()
    query.pop("exhibit", None)
    query["exhibit"] = shown.name
    path = context.get("exhibit_path") or context["request"].path
    values = {"shown": shown, "address": f"{path}?{query.urlencode()}", "files_only": files_only}
    if isinstance(shown, Chart):
        return values | {"wide": (WIDE, shown.height(WIDE)), "narrow": (NARROW, shown.height(NARROW))}
    return values
