"""Repeats a prediction and renders the working. Import it inside a function: it loads the kernels."""

import json
import math
from typing import Any

import numpy as np
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from recognizer.data.recording import Recording
from recognizer.dtw.rules import STEPS
from recognizer.evaluation.explanation import AnalysedRecording, Explanation, Match, explain
from recognizer.evaluation.planning import Unit
from recognizer.matchers.aligned import Aligned
from recognizer.matchers.templates import TemplateMatcher
from recognizer.quantities import Words
from recognizer.systems.chain import AddDeltas, Chain
from recognizer.systems.conditions import Condition
from recognizer.systems.workspace import Workspace
from speechlab.common.figures.tables import shade
from speechlab.corpus.source import StudyAudio
from speechlab.dashboards.explanation.cases import Case
from speechlab.dashboards.explanation.panels import match_panel, sound_panel
from speechlab.dashboards.explanation.pictures import COSTS, FEATURES, Scale
from speechlab.experiments.feature_sets import StoredFeatures

WORDS_MAPPED = 20
TEMPLATES_MAPPED = 10
ROUNDING = 1e-4
"""Float32 sums vary with the batch."""


def repeat(case: Case, unit: Unit, condition: Condition, against: Words = ()) -> Explanation:
    study = case.result.run.study
    workspace = Workspace(StudyAudio(study), StoredFeatures(study))
    return explain(unit, condition, case.prediction.recording, workspace, against=against)


def reproduces(case: Case, explanation: Explanation) -> bool:
    """Return whether the repetition gave the words and costs that the run stored."""
    stored, repeated = case.prediction, explanation.prediction
    costs = (stored.cost, repeated.cost), (stored.runner_up_cost, repeated.runner_up_cost)
    return repeated.words == stored.words and all(
        then is None or (now is not None and math.isclose(then, now, rel_tol=ROUNDING, abs_tol=1e-6))
        for then, now in costs
    )


def render_working(
    case: Case, explanation: Explanation, *, own_audio: bool = False, preview: bool = False
) -> SafeString:
    """With `preview`, the explanation met only the winner's speaker, so it cannot rank the words."""
    test, result, matches = explanation.test, case.result, explanation.matches
    study, matcher = result.run.study, explanation.chain.matcher
    heard = case.prediction.words if preview else explanation.heard.words
    roles = {test.recording.words: "correct", heard: "winner"}
    sounds = [test, *(match.template for match in matches if match.template)]
    features = Scale.of(FEATURES, (sound.frames.values for sound in sounds), (1, 99))
    panels = [
        sound_panel(sound, features)
        | {
            "role": "test" if sound is test else roles.get(sound.recording.words, "runner-up"),
            "audio": reverse("corpus:audio", args=[study.slug, sound.recording.id]),
        }
        for sound in sounds
    ]
    if own_audio:
        address = [study.slug, result.run_id, result.position, case.recording.pk]
        panels[0]["audio"] = reverse("dashboards:explain_heard", args=address)
    context: dict[str, Any] = {
        "study": study,
        "result": result,
        "preview": preview,
        "reproduces": preview or reproduces(case, explanation),
        "heard": heard,
        "wrong": heard != test.recording.words,
        "fitted_on": explanation.fitted_on,
        "adapts": matcher.adapts,
        "front_end": _front_end_title(explanation.chain),
        "features": features,
        "names": test.frames.names,
        "sounds": panels,
        "map": [] if preview else _distance_map(explanation),
        "words": len(explanation.costs),
    }
    if matches:
        context |= _paths(matches, test, features, roles)
    if isinstance(matcher, TemplateMatcher) and explanation.distances:
        context |= {
            "matcher": matcher,
            "warps": not isinstance(matcher, Aligned),
            "spares": len(matcher.vectors(test.frames)) > len(test.frames),
            "moves": _moves(matcher),
            "templates": sum(map(len, explanation.distances.values())),
            "said_is_missing": test.recording.words[0] not in explanation.costs,
        }
    return render_to_string("dashboards/explanation/working.html", context)


def _front_end_title(chain: Chain) -> str:
    stages = (step for step in chain.steps if not isinstance(step, AddDeltas))
    return " + ".join(part.full_title for part in (chain.front_end, *stages))


def _paths(
    matches: list[Match], test: AnalysedRecording, features: Scale, roles: dict[Words, str]
) -> dict[str, Any]:
    # A state that fits very badly would otherwise leave no shades for the ones that matter.
    local = Scale.of(COSTS, (m.warping.local for m in matches), (0, 99 if matches[0].template else 90))
    total = Scale.of(COSTS, (m.warping.accumulated for m in matches))
    panels = [match_panel(match, test, features, local, total) for match in matches]
    for panel in panels:
        panel["role"] = roles.get(panel["words"], "runner-up")
        panel["data"] = json.dumps({name: panel.get(name) for name in ("width", "height", "steps", "states")})
    blanks = any(np.isinf(match.warping.accumulated).any() for match in matches)
    return {"matches": panels, "local": local, "total": total, "blanks": blanks}


def _moves(matcher: TemplateMatcher) -> list[str]:
    """The terms of the recurrence, such as `D(i−1, j) + d(i, j)`."""

    def cell(up: int, back: int) -> str:
        return f"(i{f'−{up}' if up else ''}, j{f'−{back}' if back else ''})"

    return [
        " + ".join([f"D{cell(*source)}", *(f"{f'{w:g}·' * (w != 1)}d{cell(i, j)}" for i, j, w in paid[::-1])])
        for source, paid in STEPS[matcher.rules.step]
    ]


def _distance_map(explanation: Explanation) -> list[dict[str, Any]]:
    """A row for each of the best words and for the word said, with its nearest templates."""
    said, costs = explanation.test.recording.words, explanation.costs
    words = [word for rank, word in enumerate(costs) if rank < WORDS_MAPPED or (word,) == said]
    nearest = {word: explanation.distances.get(word, [])[:TEMPLATES_MAPPED] for word in words}
    shown = [distance for row in nearest.values() for _, distance in row]
    least, spread = min(shown, default=0), max(shown, default=0) - min(shown, default=0)
    columns = max(map(len, nearest.values()), default=0)

    def cell(template: Recording, distance: float) -> dict[str, Any]:
        closeness = (1 - (distance - least) / (spread or 1)) ** 4
        return {"template": template, "distance": distance, "shade": shade(round(closeness, 2), 1, "good")}

    return [
        {
            "word": word,
            "cost": costs[word],
            "said": (word,) == said,
            "cells": [cell(*each) for each in row] + [None] * (columns - len(row)),
        }
        for word, row in nearest.items()
    ]
