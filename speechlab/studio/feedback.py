"""How well a contributor is recognised: leave-one-out over their own takes.

It is worked out in the web process, where it takes a moment and never waits behind a long run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from recognizer.data.recording import Recording
from recognizer.data.scoring import Prediction, Tally
from speechlab.corpus import source
from speechlab.corpus.models import Study
from speechlab.studio.models import Contributor

CLOSE_CALL = 0.95
"""A take is doubtful if its own word's cost is over this share of the runner-up's."""


@dataclass(frozen=True)
class Feedback:
    tally: Tally
    doubtful: list[Prediction]
    as_collected: Tally | None
    """The counts before redos and curators had any say, if they differ."""


def feedback_for(contributor: Contributor) -> Feedback:
    own = contributor.recordings
    curated = _leave_one_out(contributor.study, _as_one_speaker(source.as_curated(own.accepted())))
    collected = _leave_one_out(contributor.study, _as_one_speaker(source.as_collected(own.collected())))
    tally, first = _count(curated), _count(collected)
    doubtful = sorted(filter(_is_doubtful, curated), key=lambda prediction: not prediction.errors)
    return Feedback(tally, doubtful, first if first.words and first.confusion != tally.confusion else None)


def _as_one_speaker(recordings: list[Recording]) -> tuple[Recording, ...]:
    """Curators may have filed some takes under another name."""
    return tuple(replace(each, speaker="you") for each in sorted(recordings, key=lambda each: int(each.id)))


@lru_cache(maxsize=256)
def _leave_one_out(study: Study, recordings: tuple[Recording, ...]) -> tuple[Prediction, ...]:
    """By templates, which need no training. Single words get the system that live recognition uses."""
    singles = [each for each in recordings if len(each.words) == 1]
    predictions = _predict(study, singles, "dtw")
    if len(singles) < len(recordings):
        predictions += [each for each in _predict(study, recordings, "one-pass") if len(each.reference) > 1]
    return tuple(predictions)


def _predict(study: Study, recordings: Sequence[Recording], matcher: str) -> list[Prediction]:
    if len(recordings) < 2:
        return []
    from recognizer.evaluation.planning import plan
    from recognizer.evaluation.runner import run_unit
    from recognizer.evaluation.settings import Settings
    from recognizer.systems.workspace import Workspace

    audio = source.StudyAudio(study)
    workspace = Workspace(audio)
    units = plan(recordings, audio, Settings(("mfcc",), (matcher,), "loo")).units
    return [prediction for unit in units for prediction in run_unit(unit, workspace)[0].predictions]


def _count(predictions: Sequence[Prediction]) -> Tally:
    tally = Tally()
    for prediction in predictions:
        tally.count(prediction)
    return tally


def _is_doubtful(prediction: Prediction) -> bool:
    cost, rival = prediction.cost, prediction.runner_up_cost
    return bool(prediction.errors or (cost and rival and 0 < CLOSE_CALL * rival < cost))
