"""The reduction study as an ordinary run, which shows progress and survives a restart like any other."""

from collections.abc import Sequence
from typing import Any

from recognizer.evaluation.settings import Settings
from recognizer.reduction import systems
from speechlab.corpus.models import Study
from speechlab.experiments import runs
from speechlab.experiments.models import Run


def start(
    study: Study,
    noise: Sequence[str],
    matcher: str,
    protocol: str,
    *,
    snr: Sequence[Any] = (),
    training_noise: Sequence[str] = (),
    author: Any = None,
) -> Run:
    """Queue the study, or give the same one if it is already under way."""
    settings = Settings(
        systems.FEATURES,
        (matcher,),
        protocol,
        systems.ENDPOINTS,
        tuple(noise),
        tuple(snr),
        tuple(training_noise),
    )
    for run in study.runs.filter(status__in=Run.ACTIVE, uncurated_of=None):
        if run.settings == settings:
            return run
    return runs.start(study, settings, author=author, title="Reduction study")


def is_reduction_study(run: Run) -> bool:
    """Recognise a study by its core, since a stored one may lack methods that were added later."""
    settings = run.settings
    return (
        bool(settings.noise)
        and len(settings.matchers) == 1
        and {systems.ADVANCED, *systems.REMOVALS.values()} <= set(settings.features)
    )
