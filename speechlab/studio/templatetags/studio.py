"""Tags for contributors' pages."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django import template
from django.template.base import Node, Parser, Token
from django.templatetags import i18n
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from speechlab.studio import prompt_files
from speechlab.studio.languages import catalogue

register = template.Library()


class Escaped(Node):
    """Django trusts a translation as HTML. Here a study's owner writes it, so it stays text."""

    def __init__(self, translation: Node) -> None:
        self.translation = translation

    def render(self, context: template.Context) -> str:
        autoescape, context.autoescape = context.autoescape, False
        try:
            return escape(self.translation.render(context))
        finally:
            context.autoescape = autoescape


def _escaping(compile_tag: Callable[[Parser, Token], Node]) -> Callable[[Parser, Token], Node]:
    def compile_escaped(parser: Parser, token: Token) -> Node:
        if getattr(node := compile_tag(parser, token), "asvar", None):
            raise template.TemplateSyntaxError("A translation in a variable would not be escaped.")
        return Escaped(node)

    return compile_escaped


register.tag("translate", _escaping(i18n.do_translate))
register.tag("blocktranslate", _escaping(i18n.do_block_translate))


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("vendor/lucide/icons.svg")
    return format_html('<svg class="icon {1}" aria-hidden="true"><use href="{0}#{1}"/></svg>', sprite, name)


@register.inclusion_tag("studio/listen.html", takes_context=True)
def listen(context: template.Context, name: str, what: str = "", at_once: bool = False) -> dict[str, Any]:
    """Show a button that plays one of the study's readings, if the owner has recorded it."""
    request = context["request"]
    if not hasattr(request, "readings"):
        request.readings = prompt_files.readings(context["study"])
    return {"address": request.readings.get(name), "what": what, "at_once": at_once}


@register.filter
def local_date(moment: datetime) -> str:
    return catalogue.active().language.date(timezone.localtime(moment))


@register.filter
def local_percent(share: float) -> str:
    return catalogue.active().language.percent(share)
