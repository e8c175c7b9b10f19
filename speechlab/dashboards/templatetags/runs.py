"""What templates ask of a run or a result."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django import template

from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.wording import interval_text
from speechlab.dashboards import lookups
from speechlab.dashboards.runs.folds import folds_instead, offered_folds
from speechlab.experiments import descriptions, names, summaries
from speechlab.experiments.models import Result, Run
from speechlab.experiments.reproducing import agreement

RECORDINGS_PER_SECOND_OF_PAUSE, LONGEST_PAUSE = 20_000, 10

register = template.Library()
register.filter("progress", summaries.progress)
register.filter("interval", interval_text)
register.filter("described", descriptions.describe)
register.filter("protocol_name", names.protocol_name)
register.filter(names.features_name)
register.filter(agreement)
register.filter("key", lookups.key_of)
register.filter(offered_folds)
register.filter(folds_instead)
register.simple_tag(lookups.address)


@register.filter
def protocol_summary(result: Result) -> str:
    return names.part_summary(PROTOCOLS, result.protocol)


@register.filter
def is_open_set(result: Result) -> bool:
    """Return whether the result's tests included sounds that had to be rejected."""
    protocol = PROTOCOLS.parts.get(names.code_of(result.protocol))
    return bool(protocol and protocol.rejects)


@register.inclusion_tag("dashboards/glossary.html")
def glossary(results: Iterable[Result]) -> dict[str, Any]:
    """Explain the recipes, features, stages, matchers and protocols of these results."""
    recipes, parts = {}, {}
    for result in (result for result in results if not result.run.outside):
        if result.recipe:
            meaning = names.system_name(result.features, result.matcher)
            recipes[descriptions.system_name(result), str(result)] = f"{meaning}."
        for registry, spec in names.specs_in(result.features, result.matcher, result.protocol):
            if summary := names.part_summary(registry, code := names.code_of(spec)):
                parts[registry.kind, names.part_name(registry, code), code] = summary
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
