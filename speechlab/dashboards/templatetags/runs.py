"""What templates ask of a run."""

from datetime import timedelta

from django import template

from speechlab.dashboards.wording import interval_text
from speechlab.experiments import summaries

register = template.Library()
register.filter("progress", summaries.progress)
register.filter("interval", interval_text)


@register.filter
def roughly(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
