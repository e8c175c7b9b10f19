"""What templates ask of a run or a result."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django import template

from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.wording import interval_text
from speechlab.dashboards import lookups
from speechlab.dashboards.runs.folds import folds_instead, offered_folds
from speechlab.experiments import descriptions, summaries
from speechlab.experiments.models import Result, Run
from speechlab.experiments.reproducing import agreement

RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE = 20_000, 10

register = template.Library()
register.filter("progress", summaries.progress)
register.filter("interval", interval_text)
register.filter("described", descriptions.describe)
register.filter(agreement)
register.filter("key", lookups.key_of)
register.filter(offered_folds)
register.filter(folds_instead)
register.simple_tag(lookups.address)


@register.filter
def protocol_name(text: str) -> str:
    return Protocol.stored(text).full_title


@register.filter
def protocol_summary(result: Result) -> str:
    return result.parsed_protocol.summary() if result.parsed_protocol.kind else ""


@register.filter
def is_open_set(result: Result) -> bool:
    """Return whether the result's tests included sounds that had to be rejected."""
    return result.parsed_protocol.rejects


@register.inclusion_tag("dashboards/glossary.html")
def glossary(results: Iterable[Result]) -> dict[str, Any]:
    """Explain the recipes, features, stages, matchers and protocols of these results."""
    recipes, parts = {}, {}
    for result in (result for result in results if not result.run.outside):
        if result.recipe:
            meaning = result.parsed_system.parts_title
            recipes[descriptions.system_name(result), str(result)] = f"{meaning}."
        system = result.parsed_system
        for part in (*system.parts, result.parsed_protocol):
            if part is not system.endpointer and not part.is_missing and part.summary():
                parts[part.kind, part.title, part.name] = part.summary()
    terms = [(*term, meaning) for term, meaning in recipes.items()]
    return {"terms": terms + [(name, code, meaning) for (_, name, code), meaning in sorted(parts.items())]}


@register.filter
def roughly(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def pause(run: Run) -> int:
    """Return the seconds between polls. Adding up a large run takes time from the workers."""
    return min(1 + run.recordings // RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE)
