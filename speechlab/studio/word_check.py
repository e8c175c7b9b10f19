"""The check that a contributor did not give one word for every prompt."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db.models import Count, Min, QuerySet, Sum

from speechlab.corpus import files, publication
from speechlab.corpus.models import Recording, Study
from speechlab.studio.models import Contributor

WORDS_COMPARED, TAKES_COMPARED, OTHERS_COMPARED = 12, 5, 4


def unheard(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Return the takes of single words that no curator has vouched for."""
    unreviewed = recordings.accepted().filter(status=Recording.Status.UNREVIEWED)  # type: ignore[attr-defined]
    return unreviewed.exclude(transcript__contains=" ")


def is_wanted(contributor: Contributor) -> bool:
    return contributor.invitation is None or contributor.invitation.checks_words


def is_allowed(contributor: Contributor) -> bool:
    """It compares voices as a recogniser does, so it needs consent to analysis, or terms that state it."""
    return contributor.told_of_check or contributor.speaker.consent_analysis


def signatures(recordings: QuerySet[Recording]) -> Mapping[int, list[int]]:
    """Return each speaker's count of takes to compare and the sum of their ids, which change with them."""
    rows = unheard(recordings).values_list("sitting__speaker").annotate(Count("pk"), Sum("pk"))
    return defaultdict(list, {speaker: [count, int(total)] for speaker, count, total in rows})


def _examples(study: Study) -> QuerySet[Recording]:
    return publication.analysable(study.recordings.accepted().filter(transcript__in=study.labels))


def cohort(study: Study) -> list[int]:
    """Return the ids of the first speakers who have said every word, and may be compared with others."""
    caught = Contributor.objects.filter(speaker__study=study, word_check__one_word=True).values("speaker")
    speakers = _examples(study).exclude(sitting__speaker__in=caught).values("sitting__speaker")
    complete = speakers.annotate(said=Count("transcript", distinct=True)).filter(said=len(study.labels))
    return list(
        complete.order_by("sitting__speaker").values_list("sitting__speaker", flat=True)[
            : OTHERS_COMPARED + 1
        ]
    )


def _others(contributor: Contributor, speakers: Sequence[int]) -> list[int]:
    return [speaker for speaker in speakers if speaker != contributor.speaker_id][:OTHERS_COMPARED]


def is_due(contributor: Contributor, signature: list[int], speakers: Sequence[int]) -> bool:
    """Return whether the takes have changed since the last check, or the cohort has grown since a pass."""
    last = contributor.word_check
    more_to_go_by = not last.get("one_word") and len(_others(contributor, speakers)) > last.get("others", 0)
    return (
        is_wanted(contributor)
        and is_allowed(contributor)
        and (last.get("takes") != signature or more_to_go_by)
    )


def stands(contributor: Contributor, signature: list[int]) -> bool:
    """Return whether the last check found one word. Taking back consent does not undo that."""
    return bool(is_wanted(contributor) and signature and contributor.word_check.get("one_word"))


def run(contributor: Contributor, signature: list[int], speakers: Sequence[int]) -> None:
    others = _others(contributor, speakers)
    contributor.word_check = {
        "takes": signature,
        "others": len(others),
        "one_word": _compare(contributor, others),
    }
    Contributor.objects.filter(pk=contributor.pk).update(word_check=contributor.word_check)


def finding(contributor: Contributor) -> bool:
    """Return whether the contributor gave one word for every prompt, checking first if that is due."""
    signature, speakers = (
        signatures(contributor.recordings)[contributor.speaker_id],
        cohort(contributor.study),
    )
    if is_due(contributor, signature, speakers):
        run(contributor, signature, speakers)
    return stands(contributor, signature)


def _compare(contributor: Contributor, others: Sequence[int]) -> bool:
    from recognizer.data.frames import Clip
    from recognizer.suspects.one_word import is_one_word

    def clip(take: Recording) -> Clip:
        return Clip(files.read_telephone(study, take.fingerprint), *take.span)

    study, own = contributor.study, unheard(contributor.recordings).order_by("pk")
    takes, by_word = (
        list(own if contributor.told_of_check else publication.analysable(own)),
        defaultdict(list),
    )
    for take in random.Random(contributor.token_digest).sample(takes, len(takes)):
        by_word[take.transcript].append(take)
    words = list(by_word)[:WORDS_COMPARED]
    sample = [take for word in words for take in by_word[word][:TAKES_COMPARED]]

    theirs = _examples(study).filter(sitting__speaker__in=others, transcript__in=words)
    firsts = theirs.values("sitting__speaker", "transcript").annotate(first=Min("pk")).values("first")
    templates: dict[int, dict[str, Clip]] = defaultdict(dict)
    for take in Recording.objects.filter(pk__in=firsts).select_related("sitting"):
        templates[take.sitting.speaker_id][take.transcript] = clip(take)
    complete = [each for each in templates.values() if len(each) == len(words)]
    return is_one_word(list(map(clip, sample)), [take.transcript for take in sample], complete)
