"""The questions that a run can start from: the form's values that ask each, and the runs that answer it."""

from dataclasses import dataclass
from typing import Any

from recognizer.evaluation.protocols import DEFAULT_PROTOCOL, LeaveOneOut, LeaveOneSpeakerOut, Protocol
from recognizer.evaluation.settings import CORE, Settings
from recognizer.systems.recipes import RECOMMENDED
from speechlab.corpus.models import Study
from speechlab.dashboards.runs.folds import offered_folds
from speechlab.dashboards.runs.form import TEACHING
from speechlab.dashboards.runs.repeats import repeats_of
from speechlab.experiments.models import Run
from speechlab.experiments.reduction import is_reduction_study

RECIPES = (RECOMMENDED, "pretrained")
"""The recipes to try on a question, in turn."""
SNRS = "clean 10"


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    method: str
    """How a run finds the answer."""
    title: str
    """What such a run is called."""
    page: str = "dashboards:run"
    """The route that shows a run's answer best."""


PEOPLE = Question(
    "people",
    "How well does it work for these people?",
    "Each recording is tested against its speaker's other takes.",
    "For these people",
)
STRANGER = Question(
    "stranger",
    "How well does it work for a stranger?",
    "Each speaker is tested by a recogniser that has never heard them.",
    "For a stranger",
)
NOISE = Question(
    "noise",
    "How well does it work in noise?",
    "The recordings are tested in quiet, in a simulated room and with noise added.",
    "In noise",
    "lab:run",
)
METHOD = Question(
    "method",
    "Which method is best?",
    "The twelve classic systems and the recommended recipe take the same test.",
    "Methods compared",
)
QUESTIONS = {question.key: question for question in (PEOPLE, STRANGER, NOISE, METHOD)}


def form_values(study: Study, question: Question, recipe: str = RECOMMENDED) -> dict[str, Any]:
    """Return what to fill the form with, to ask the question of this study's recordings."""
    recordings = study.recordings.analysable()
    speakers = recordings.values("speaker").distinct().count()
    values: dict[str, Any] = {"question": question.key, "recipe": recipe, "protocol": DEFAULT_PROTOCOL}
    if question is STRANGER or (question is not PEOPLE and not repeats_of(recordings).favour_own_takes):
        values |= {"protocol": LeaveOneSpeakerOut.name, "protocol.loso.folds": offered_folds(speakers) or ""}
    if question is NOISE:
        values |= {"noise": ["room", "car", "babble" if speakers > 1 else "pink"], "snr": SNRS}
    if question is METHOD:
        typed = "\n".join(RECIPES[: RECIPES.index(recipe) + 1])
        grid = {"features": list(CORE.features), "matchers": list(CORE.matchers)}
        values |= {"recipe": "own", "more_features": typed, **grid}
    return values


def answered_by(run: Run) -> Question | None:
    """Return the question that a run answers, however it was started."""
    settings = run.settings
    if run.speaker_ids or run.release_id or _named(settings) & set(TEACHING) or is_reduction_study(run):
        return None
    if not (settings.channel == "none" and _tests_everyone(protocol := _protocol(settings))):
        return None
    if settings.noise:
        return NOISE
    if len(settings.features) > 1 or len(settings.matchers) > 1:
        return METHOD
    return PEOPLE if isinstance(protocol, LeaveOneOut) else STRANGER


def recipes_tried(run: Run) -> int:
    """Return how far along `RECIPES` the run has come, which is 0 if it has none of them."""
    named = _named(run.settings)
    return max((number for number, name in enumerate(RECIPES, start=1) if name in named), default=0)


def _named(settings: Settings) -> set[str | None]:
    return {settings.preset, *settings.features}


def _protocol(settings: Settings) -> Protocol:
    return Protocol.stored(settings.protocol or DEFAULT_PROTOCOL)


def _tests_everyone(protocol: Protocol) -> bool:
    if isinstance(protocol, LeaveOneSpeakerOut):
        return not (protocol.speakers or protocol.takes)
    return isinstance(protocol, LeaveOneOut)
