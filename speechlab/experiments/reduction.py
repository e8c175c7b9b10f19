"""The reduction study as an ordinary run, which shows progress and survives a restart like any other."""

from collections.abc import Sequence
from typing import Any

from recognizer.evaluation.settings import Settings
from recognizer.reduction import Summary, summarise, systems
from speechlab.corpus.models import Study
from speechlab.experiments import runs
from speechlab.experiments.models import Run
from speechlab.experiments.noise_scores import SystemScores


def start(
    study: Study,
    noise: Sequence[str],
    matcher: str,
    protocol: str,
    *,
    snr: Sequence[Any] = (),
    author: Any = None,
) -> Run:
    """Queue the study, or give the same one if it is already under way."""
    settings = Settings(systems.FEATURES, (matcher,), protocol, systems.ENDPOINTS, tuple(noise), tuple(snr))
    for run in study.runs.filter(status__in=Run.ACTIVE, twin_of=None):
        if run.settings == settings:
            return run
    return runs.start(study, settings, author=author, title="Reduction study")


def is_reduction_study(run: Run) -> bool:
    settings = run.settings
    return (
        bool(settings.noise)
        and not settings.training_noise
        and len(settings.matchers) == 1
        and set(systems.FEATURES) <= set(settings.features)
    )


def summary(scores: Sequence[SystemScores]) -> Summary:
    return summarise([result for system in scores for result in system.scored])
