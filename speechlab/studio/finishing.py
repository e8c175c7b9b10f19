"""Whether a contributor has really finished a sitting, and what they get when they have."""

from urllib.parse import quote

from django.http import HttpRequest, HttpResponse

from speechlab.corpus.models import Recording
from speechlab.studio import prompts, word_check
from speechlab.studio.devices import recording_view
from speechlab.studio.models import Contributor
from speechlab.studio.pages import show


def return_address(template: str, participant_id: str, code: str) -> str:
    return template.replace("{id}", quote(participant_id, safe="")).replace("{code}", quote(code, safe=""))


@recording_view
def standing(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Render the part of a page that says what is left to do. Only here is a completion code given out."""
    progress, study = prompts.progress_of(contributor), contributor.study
    if left := len(prompts.remaining(contributor, progress)):
        return show(request, contributor, "standing", left=left)
    if contributor.recordings.filter(state=Recording.State.PENDING).exists():
        return show(request, contributor, "standing", pending=True)
    if word_check.finding(contributor):
        return show(request, contributor, "standing", one_word=True)
    context: dict[str, object] = {"just_finished": "finished" in request.GET}
    context["another_day"] = progress.sitting < study.sittings
    if invitation := contributor.invitation:
        context["completion_code"] = code = invitation.code_for(progress.sitting)
        context["return_url"] = return_address(invitation.return_url, contributor.participant_id, code)
        if contributor.participant_id:
            study.completions.get_or_create(
                participant_id=contributor.participant_id, defaults={"invitation": invitation}
            )
    return show(request, contributor, "standing", **context)
