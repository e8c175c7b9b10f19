"""What templates ask of a run or a result."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django import template

from recognizer.evaluation import description
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.result import Counts
from recognizer.evaluation.wording import interval_text
from speechlab.dashboards import lookups
from speechlab.dashboards.runs.folds import folds_instead
from speechlab.experiments import summaries
from speechlab.experiments.models import Result, Run
from speechlab.experiments.reproducing import agreement

RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE = 20_000, 10

register = template.Library()
register.filter("progress", summaries.progress)
register.filter("interval", interval_text)
register.filter("described", description.describe)
register.filter(agreement)
register.filter("key", lookups.key_of)
register.filter(folds_instead)
register.simple_tag(lookups.address)


@register.filter
def protocol_name(text: str) -> str:
    return Protocol.stored(text).full_title


@register.inclusion_tag("dashboards/counterparts.html")
def counterparts(result: Result, speaker: int | None = None) -> dict[str, Any]:
    """Give the WER of each counterpart of a result, for everyone or for one speaker."""
    found = []
    for name, other in result.counterparts.items():
        words, errors, _ = other.counts_of(speaker) if other else Counts()
        link = lookups.address("result", other, speaker) if isinstance(other, Result) and words else ""
        found.append((name, link, errors / words if words else None))
    return {"counterparts": found, "pending": result.run.as_collected.active}


@register.inclusion_tag("dashboards/glossary.html")
def glossary(results: Iterable[Result]) -> dict[str, Any]:
    """Explain the recipes, features, stages, matchers and protocols of these results."""
    recipes, parts = {}, {}
    for result in (result for result in results if result.system):
        system, protocol = result.setup
        if result.recipe:
            meaning = system.parts_title
            recipes[result.title, str(result)] = f"{meaning}."
        for part in (*system.parts, protocol):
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
