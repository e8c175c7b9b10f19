"""What templates ask of a run."""

from datetime import timedelta

from django import template

from speechlab.dashboards.wording import interval_text
from speechlab.experiments import summaries
from speechlab.experiments.models import Run

RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE = 20_000, 10

register = template.Library()
register.filter("progress", summaries.progress)
register.filter("interval", interval_text)


@register.filter
def roughly(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def pause(run: Run) -> int:
    """Seconds between polls. Adding up a large run takes time from the workers."""
    return min(1 + run.recordings // RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE)
