"""Asking a contributor for some words again. The studio prompts them on their next visit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Count, F, Q

from speechlab.corpus.models import Recording, Speaker, Study, WordRequest

MAX_TAKES_ASKED = 100


def reachable(study: Study) -> set[int]:
    """The ids of the speakers who can be asked. An imported speaker has no studio to come back to."""
    rows = study.speakers.filter(contributes=True).values_list("pk", "merged_into")
    return {merged_into or own for own, merged_into in rows}


@transaction.atomic
def ask_again(speaker: Speaker, takes: Mapping[str, int]) -> None:
    """Ask for so many takes of each transcript, in place of any earlier request for it. Zero cancels."""
    speaker.requested_words.filter(transcript__in=list(takes)).delete()
    WordRequest.objects.bulk_create(
        WordRequest(speaker=speaker, transcript=transcript, takes=min(count, MAX_TAKES_ASKED))
        for transcript, count in takes.items()
        if count > 0
    )


def open_requests(speakers: Iterable[Speaker | int]) -> dict[int, dict[str, int]]:
    """For each speaker's id, the takes of each transcript that are still wanted."""
    answers = Q(
        speaker__recordings__original_transcript=F("transcript"),
        speaker__recordings__created__gt=F("created"),
        speaker__recordings__state__in=[Recording.State.PENDING, Recording.State.READY],
    )
    requests = WordRequest.objects.filter(speaker__in=speakers, speaker__merged_into=None)
    rows = requests.annotate(left=F("takes") - Count("speaker__recordings", filter=answers))
    wanted: dict[int, dict[str, int]] = defaultdict(dict)
    for speaker, transcript, left in rows.filter(left__gt=0).values_list("speaker", "transcript", "left"):
        wanted[speaker][transcript] = left
    return dict(wanted)
