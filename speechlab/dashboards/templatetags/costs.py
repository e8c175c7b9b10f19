"""`{{ distance|cost }}`: the size of a cost depends on the system, so its decimals do too."""

import math

from django import template

register = template.Library()


@register.filter
def cost(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "∞"
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    form = f".{digits - 1}e" if magnitude < -5 else f",.{min(max(digits - 1 - magnitude, 0), 6)}f"
    return format(value, form).replace("-", "−")
