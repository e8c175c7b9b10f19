"""The figures of the protocol `listening`, and each mistake to hear. The audio is made again on request."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse

from recognizer.audio.telephone import to_wav
from recognizer.data.recording import Recording as Plain
from recognizer.errors import RecognizerError
from recognizer.evaluation.description import describe, describe_together
from recognizer.evaluation.listening import StreamScores
from recognizer.quantities import WIDEBAND_RATE, Samples, Seconds
from recognizer.systems.workspace import Workspace
from speechlab.common.figures.serving import show
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.corpus.playback import ranged
from speechlab.corpus.source import StudyAudio
from speechlab.dashboards import lookups
from speechlab.dashboards.listening import figures
from speechlab.experiments.models import Result, Run
from speechlab.experiments.tasks import plan_of
from speechlab.jobs.queueing import GiveUp

PER_PAGE = 50
PLAYS_A_MINUTE = 120


class Mistake(NamedTuple):
    kind: str
    word: str
    """The word that was missed, or the one that was reported."""
    score: float | None
    take: str
    span: tuple[Seconds, Seconds] | None = None
    in_distractor: bool = False


class ConsentingAudio(StudyAudio):
    """A stream mixes many recordings, and each must still be one that a recogniser may hear."""

    def audio(self, recordings: Sequence[Plain]) -> list[Samples]:
        ids = {int(recording.id) for recording in recordings}
        if sum(rows.count() for rows in self.study.recordings.consenting().in_chunks(ids)) < len(ids):
            raise RecognizerError("someone who is heard in it has since ended their consent")
        return super().audio(recordings)


@lru_cache(maxsize=32)
def _kept_scores(result: Result, identity: object) -> StreamScores | None:
    return result.details if isinstance(result.details, StreamScores) else None


def _found(study: Study, pk: int, position: int) -> tuple[Result, StreamScores]:
    result = lookups.result_of(study, pk, position)
    if result.run.status != Run.Status.DONE or not (scores := _kept_scores(result, result.identity)):
        raise Http404("Only a finished result of the protocol listening has streams.")
    return result, scores


def _threshold(request: HttpRequest, scores: StreamScores) -> float:
    offered = {f"{threshold:g}": threshold for threshold in scores.thresholds}
    return offered.get(request.GET.get("threshold", ""), scores.default_threshold)


def _mistakes(scores: StreamScores, threshold: float) -> list[Mistake]:
    mistakes = [Mistake("Missed", p.reference[0], p.score, p.recording) for p in scores.misses(threshold)]
    for kind, found in (("Wrong report", scores.among_words), ("False accept", scores.in_distractor)):
        mistakes += [
            Mistake(kind, one.word, one.score, one.take, (one.start, one.end), found is scores.in_distractor)
            for one in found
            if one.score >= threshold
        ]
    return mistakes


@study_view()
def page(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    result, scores = _found(study, pk, position)
    threshold = _threshold(request, scores)
    conditions = {
        each: own for each in result.across_conditions if (own := _kept_scores(each, each.identity))
    }
    mistakes = Paginator(_mistakes(scores, threshold), PER_PAGE).get_page(request.GET.get("page"))
    names = dict(
        study.recordings.filter(pk__in=[one.take for one in mistakes]).values_list("pk", "speaker__name")
    )
    context = {
        "study": study,
        "run": result.run,
        "result": result,
        "about": describe(result),
        "scores": scores,
        "sentence": scores.sentence(threshold),
        "threshold": f"{threshold:g}",
        "overall": figures.across(conditions, result, threshold, describe_together(list(conditions)).caption),
        "thresholds": figures.by_threshold(result, scores, threshold),
        "page": mistakes,
        "mistakes": [
            (
                one,
                names.get(int(one.take)),
                lookups.address("listening_audio", result, threshold=f"{threshold:g}", mistake=number),
            )
            for number, one in enumerate(mistakes, mistakes.start_index())
        ],
    }
    return show(request, "dashboards/listening.html", context)


@study_view()
def audio(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    """Play one mistake, counted from 1, with the sound around it."""
    from recognizer.evaluation.streaming import replayed

    result, scores = _found(study, pk, position)
    mistakes, number = _mistakes(scores, _threshold(request, scores)), lookups.number(request, "mistake") or 0
    if result.run.erased or not 1 <= number <= len(mistakes):
        raise Http404("There is no such mistake, or recordings of its run have been erased.")
    limit("streams", request.user.pk, PLAYS_A_MINUTE)
    mistake = mistakes[number - 1]
    try:
        plan = plan_of(result.run)
        samples = replayed(
            [unit for unit in plan.units if unit.setup == result.setup],
            None if mistake.in_distractor else plan.conditions.tests[result.condition],
            mistake.take,
            Workspace(ConsentingAudio(study)),
            mistake.span,
        )
    except (GiveUp, RecognizerError) as error:
        raise Http404(f"That stream cannot be made again: {error}") from error
    return ranged(request, to_wav(samples, WIDEBAND_RATE))
