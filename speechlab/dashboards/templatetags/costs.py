"""`{{ distance|cost }}`: the size of a cost depends on the system, so its decimals do too."""

import math

from django import template

register = template.Library()


@register.filter
def cost(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "∞"
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{min(max(digits - 1 - magnitude, 0), 6)}f}".replace("-", "−")
