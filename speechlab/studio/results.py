"""What a contributor gets back: their results, and live recognition."""

from math import isfinite

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from recognizer.errors import AudioError
from speechlab.common.throttle import limit
from speechlab.corpus.models import Recording
from speechlab.experiments import live
from speechlab.studio import feedback
from speechlab.studio.confusions import confusions
from speechlab.studio.devices import contributor_view
from speechlab.studio.links import private_link
from speechlab.studio.models import Contributor
from speechlab.studio.pages import page_of, show
from speechlab.studio.prompts import wording

MAX_DOUBTFUL = 20
RECOGNITIONS_A_MINUTE = 300


def _check_allowed(contributor: Contributor) -> None:
    if not contributor.gets_feedback:
        raise Http404("This study shows no results to this contributor.")


@contributor_view
def results(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    _check_allowed(contributor)
    return show(request, contributor, "results", private=private_link(request, contributor))


@contributor_view
def scores(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Render the part of the results page that is fetched again until every take is preprocessed."""
    _check_allowed(contributor)
    if contributor.recordings.filter(state=Recording.State.PENDING).exists():
        return show(request, contributor, "scores", pending=True)
    text, found = wording(contributor.study), feedback.feedback_for(contributor)
    doubtful = [
        {
            "pk": int(each.recording),
            "audio": page_of(contributor, "audio", int(each.recording)),
            "said": text(" ".join(each.reference)),
            "wrong": bool(each.errors),
            "rival": text(" ".join(each.words) if each.errors else each.runner_up or ""),
        }
        for each in found.doubtful[:MAX_DOUBTFUL]
    ]
    right = max(found.tally.words - found.tally.errors, 0)
    shown = confusions(contributor.study, found.tally.confusion)
    return show(request, contributor, "scores", found=found, right=right, doubtful=doubtful, **shown)


@contributor_view
def try_live(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    _check_allowed(contributor)
    try:
        live.template_set(contributor.speaker)  # built now, so that the first word does not wait for it
    except live.NoTemplates:
        return show(request, contributor, "live", has_templates=False)
    return show(request, contributor, "live", has_templates=True, private=private_link(request, contributor))


@contributor_view
@require_POST
def recognise(request: HttpRequest, contributor: Contributor) -> JsonResponse:
    """Match the audio in the request's body against the contributor's own takes. Nothing is stored."""
    _check_allowed(contributor)
    limit("recognitions", contributor.pk, RECOGNITIONS_A_MINUTE)
    try:
        heard = live.recognise(contributor.speaker, request.body)
    except live.NoTemplates:
        return JsonResponse({"error": "There are no takes of single words to match against."}, status=409)
    except AudioError as error:
        return JsonResponse({"error": f"That could not be used: {error}."}, status=400)
    text = wording(contributor.study)
    candidates = [{"text": text(word), "cost": cost} for word, cost in heard.candidates if isfinite(cost)]
    return JsonResponse({"word": heard.word and text(heard.word), "candidates": candidates})
