"""`{{ distance|cost }}`: the size of a cost depends on the system, so its decimals do too."""

import math
from collections.abc import Iterable
from typing import Any

from django import template

register = template.Library()


@register.filter
def cost(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "∞"
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    form = f".{digits - 1}e" if magnitude < -5 else f",.{min(max(digits - 1 - magnitude, 0), 6)}f"
    return format(value, form).replace("-", "−")


@register.filter
def have_costs(listed: Iterable[tuple[Any, ...]]) -> bool:
    """Say whether any row from `predictions.with_curation` shows costs."""
    return any(shown.prediction.runner_up and shown.prediction.cost is not None for shown, *_ in listed)
