from django import template

from recognizer.quantities import RATE

register = template.Library()


@register.filter
def seconds(samples: int) -> str:
    """A position in telephone-band audio, to the millisecond."""
    return f"{samples / RATE:.3f}"
