"""Whether a contributor has really finished, and what they get when they have."""

import random
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import quote

from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse

from speechlab.corpus import files, publication
from speechlab.corpus.models import Recording
from speechlab.studio import prompts
from speechlab.studio.devices import contributor_view
from speechlab.studio.models import Contributor
from speechlab.studio.pages import show

WORDS_COMPARED, TAKES_COMPARED = 12, 5
ID_PLACEHOLDER = "{id}"


def unheard(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Return the takes of single words that no curator has vouched for."""
    unreviewed = recordings.accepted().filter(status=Recording.Status.UNREVIEWED)  # type: ignore[attr-defined]
    return unreviewed.exclude(transcript__contains=" ")


def words_are_checked(contributor: Contributor) -> bool:
    """The check compares voices as a recogniser does, so it needs consent to analysis."""
    invitation = contributor.invitation
    return contributor.speaker.consent_analysis and (invitation is None or invitation.checks_words)


def _comparable(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    return publication.analysable(unheard(recordings))


def signatures(recordings: QuerySet[Recording]) -> Mapping[int, list[int]]:
    """Return each speaker's count of takes to compare and the sum of their ids, which change with them."""
    rows = _comparable(recordings).values_list("sitting__speaker").annotate(Count("pk"), Sum("pk"))
    return defaultdict(list, {speaker: [count, int(total)] for speaker, count, total in rows})


def says_one_word(contributor: Contributor) -> bool:
    """Return whether the contributor gave one word for every prompt. It is kept until a take changes."""
    if not words_are_checked(contributor):
        return False
    current = signatures(contributor.recordings)[contributor.speaker_id]
    if contributor.word_check.get("takes") != current:
        contributor.word_check = {"takes": current, "one_word": _compare(contributor)}
        Contributor.objects.filter(pk=contributor.pk).update(word_check=contributor.word_check)
    return contributor.word_check["one_word"]


def _compare(contributor: Contributor) -> bool:
    from recognizer.data.frames import Clip
    from recognizer.suspects.one_word import is_one_word

    takes, by_word = list(_comparable(contributor.recordings).order_by("pk")), defaultdict(list)
    for take in random.Random(contributor.token_digest).sample(takes, len(takes)):
        by_word[take.transcript].append(take)
    sample = [take for own in list(by_word.values())[:WORDS_COMPARED] for take in own[:TAKES_COMPARED]]
    clips = [Clip(files.read_telephone(contributor.study, take.fingerprint), *take.span) for take in sample]
    return is_one_word(clips, [take.transcript for take in sample])


def return_address(template: str, participant_id: str) -> str:
    return template.replace(ID_PLACEHOLDER, quote(participant_id, safe=""))


@contributor_view
def standing(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Render the part of a page that says what is left to do. Only here is a completion code given out."""
    progress, invitation = prompts.progress_of(contributor), contributor.invitation
    context: dict[str, object] = {}
    if left := len(prompts.remaining(contributor, progress)):
        context["left"] = left
    elif contributor.recordings.filter(state=Recording.State.PENDING).exists():
        context["pending"] = True
    elif says_one_word(contributor):
        context["one_word"] = True
    elif progress.sitting < contributor.study.sittings:
        context["another_day"] = True
    elif invitation:
        context["completion_code"] = invitation.completion_code
        context["return_url"] = return_address(invitation.return_url, contributor.participant_id)
    return show(request, contributor, "standing", **context)
