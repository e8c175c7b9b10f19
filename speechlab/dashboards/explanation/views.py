"""The page shows at once what the run stored. The working follows in a request of its own."""

from base64 import b64decode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from recognizer.data.scoring import OTHER, align
from recognizer.errors import RecognizerError
from recognizer.evaluation.description import describe
from recognizer.evaluation.protocols import Listening
from recognizer.systems.conditions import CLEAN
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.corpus.playback import ranged
from speechlab.dashboards import lookups
from speechlab.dashboards.explanation import jobs
from speechlab.dashboards.explanation.cases import Case
from speechlab.jobs.models import Job

EXPLANATIONS_A_MINUTE = 120
NOTHING_NEW = 204


def _case(study: Study, pk: int, position: int, recording_id: int) -> Case:
    result = get_object_or_404(lookups.run_of(study, pk).results.brief(), position=position)
    return Case.find(result, get_object_or_404(study.recordings.select_related("sitting"), pk=recording_id))


@study_view()
def explain(request: HttpRequest, study: Study, **address: int) -> HttpResponse:
    case = _case(study, **address)
    if isinstance(case.result.protocol, Listening):  # A word in a stream has no working of its own.
        return redirect(f"{lookups.address('listening', case.result)}#mistakes")
    prediction, recording, run = case.prediction, case.recording, case.result.run
    frozen = next(
        r for r in run.snapshots.get(speaker=case.score.speaker_id).read() if r.id == prediction.recording
    )
    changes = {
        f"relabelled “{recording.transcript}”": recording.words != frozen.words,
        "recropped": recording.crop != frozen.crop,
        "rejected": recording.status == recording.Status.REJECTED,
        "replaced by a redo": recording.superseded,
    }
    context = {
        "study": study,
        "run": run,
        "result": case.result,
        "recording": recording,
        "prediction": prediction,
        "speaker_id": case.score.speaker_id,
        "take": frozen.take,
        "about": describe(case.result),
        "said": frozen.words,
        "enrolled": prediction.reference != (OTHER,),
        "rejected": prediction.words == (OTHER,),
        "wrong": prediction.words != prediction.reference,
        "pairs": align(prediction.reference, prediction.words),
        "changes": [change for change, made in changes.items() if made],
        "template": study.recordings.filter(pk=prediction.template or 0).first(),
        "neighbours": _neighbouring_errors(case),
    }
    return render(request, "dashboards/explanation/page.html", context)


def _neighbouring_errors(case: Case) -> dict[str, int | None]:
    """Find the errors before and after this one, by speaker and then by recording."""
    here, erring = case.recording.pk, case.result.scores.filter(errors__gt=0)
    own = list(map(int, case.score.mistakes))
    mistakes = erring.order_by("name").values_list("mistakes", flat=True)
    before = [pk for pk in own if pk < here] or mistakes.filter(name__lt=case.score.name).last()
    after = [pk for pk in own if pk > here] or mistakes.filter(name__gt=case.score.name).first()
    return {
        "Previous": max(map(int, before or ()), default=None),
        "Next": min(map(int, after or ()), default=None),
    }


@never_cache
@study_view()
def working(request: HttpRequest, study: Study, **address: int) -> HttpResponse:
    """Send the pictures; or, while a job makes them, what can be had at once and a notice that asks again."""
    from speechlab.dashboards.explanation.working import render_working, repeat

    case, asking_again = _case(study, **address), "again" in request.GET
    if case.prediction.untested or not case.result.origin.explainable:
        raise Http404("This recording was not tested here.")
    job = jobs.job_of(case)
    if job and job.result:
        return HttpResponse(job.result["html"])
    if job and asking_again and job.state != Job.State.FAILED:
        return HttpResponse(status=NOTHING_NEW)
    limit("explanations", request.user.pk, EXPLANATIONS_A_MINUTE)
    context = {"failure": job.error if job and asking_again else "", "case": case}
    try:
        if unit := case.quick_unit():
            return HttpResponse(render_working(case, repeat(case, unit, CLEAN)))
        if not context["failure"]:
            jobs.request_job(case)
        if unit := case.winners_unit():
            winner = repeat(case, unit, CLEAN, against=case.prediction.words)
            context["preview"] = render_working(case, winner, preview=True)
    except RecognizerError as error:
        context["failure"] = str(error)
    return render(request, "dashboards/explanation/waiting.html", context)


@study_view()
def heard(request: HttpRequest, study: Study, **address: int) -> HttpResponse:
    """Play the test with the noise and channel of its result."""
    if not (job := jobs.job_of(_case(study, **address))) or not job.result:
        raise Http404("Open the explanation first.")
    return ranged(request, b64decode(job.result["audio"]))
