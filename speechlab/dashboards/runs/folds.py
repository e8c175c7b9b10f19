"""Offers folds of speakers where leaving them out one at a time would take too long."""

from collections.abc import Iterable

from speechlab.experiments.models import Run

MANY_SPEAKERS = 100
FOLDS = 10


def offered_folds(speakers: int) -> int:
    """Return the number of folds to offer for so many speakers, or 0 to hold them out one at a time."""
    return FOLDS if speakers >= MANY_SPEAKERS else 0


def folds_instead(runs: Iterable[Run], speakers: int) -> int:
    """Return the number of folds to offer in place of these runs' protocol, or 0 if there is no need."""
    return offered_folds(speakers) if any(run.settings.protocol == "loso" for run in runs) else 0
