"""Template tags and filters that every page has without loading them."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from speechlab.corpus.models import Study

register = template.Library()


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    """A share as a percentage. A small one keeps enough digits not to read as zero."""
    if share is None or isinstance(share, str):
        return "–"
    return f"{share:.{max(digits, 2) if 0 < share < 0.01 else digits}%}"


@register.simple_tag
def play(study: Study, recording_id: Any, label: str = "recording", crop: bool = False) -> SafeString:
    """A button that plays a recording in place."""
    url = reverse("corpus:audio", args=[study.slug, recording_id]) + "?crop" * crop
    return format_html(
        '<button type="button" class="play" data-play="{}" aria-label="Play {}"></button>', url, label
    )
