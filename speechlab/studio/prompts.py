"""What a contributor has still to say, and in which sitting."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from speechlab.corpus.models import Recording, Study
from speechlab.studio.models import Contributor
from speechlab.studio.word_requests import open_requests

SHORTEST_BREAK = timedelta(hours=6)
"""Between sittings, so that midnight alone does not make another day."""
ENOUGH_OF_A_SITTING = 0.8
"""A few skipped words do not hold back the next sitting."""


@dataclass(frozen=True)
class Prompt:
    transcript: str
    text: str
    replaces: str | None = None
    """The client id of the take that this redoes."""
    after_feedback: bool = False


@dataclass(frozen=True)
class Progress:
    """One speaker's way through a study."""

    study: Study
    said: Mapping[int, Counter[str]]
    """For each sitting's number, the takes of each transcript."""
    last: datetime | None

    def lacking_words(self, sitting: int) -> Counter[str]:
        return Counter(dict.fromkeys(self.study.labels, self.study.takes)) - self.said[sitting]

    def lacking_strings(self, sitting: int) -> int:
        said = sum(count for transcript, count in self.said[sitting].items() if " " in transcript)
        return max(self.study.strings - said, 0)

    def done(self, sitting: int) -> int:
        return sitting_size(self.study) - self.lacking_words(sitting).total() - self.lacking_strings(sitting)

    @property
    def latest(self) -> int:
        """The last sitting that has been begun."""
        begun = (number for number, said in self.said.items() if said)
        return min(max(begun, default=1), self.study.sittings)

    @property
    def sitting(self) -> int:
        latest = self.latest
        another_day = (
            self.last
            and timezone.localdate(self.last) < timezone.localdate()
            and timezone.now() - self.last >= SHORTEST_BREAK
        )
        enough = self.done(latest) >= ENOUGH_OF_A_SITTING * sitting_size(self.study)
        return latest + 1 if another_day and enough and latest < self.study.sittings else latest

    @property
    def total_done(self) -> int:
        """Earlier sittings count in full, since nobody can go back to one."""
        return (self.latest - 1) * sitting_size(self.study) + self.done(self.latest)


def sitting_size(study: Study) -> int:
    return len(study.words) * study.takes + study.strings


def standing(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Takes that are usable or still being checked, and have not been redone."""
    usable = recordings.filter(superseded=False).exclude(state=Recording.State.UNUSABLE)
    redone = usable.filter(state=Recording.State.PENDING, replaces__isnull=False).values("replaces")
    return usable.exclude(pk__in=redone)


def progress_by_speaker(study: Study, recordings: QuerySet[Recording]) -> Mapping[int, Progress]:
    """By the id of the speaker who made the recordings. Anyone else has not begun."""
    said: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    last: dict[int, datetime] = {}
    rows = standing(recordings).values_list("sitting__speaker", "sitting__name", "original_transcript")
    for speaker, sitting, transcript, count, newest in rows.annotate(Count("pk"), Max("created")):
        said[speaker][int(sitting) if sitting.isdecimal() else 1][transcript] += count
        last[speaker] = max(newest, last.get(speaker, newest))
    begun = {speaker: Progress(study, said[speaker], last[speaker]) for speaker in said}
    return defaultdict(lambda: Progress(study, defaultdict(Counter), None), begun)


def progress_of(contributor: Contributor) -> Progress:
    return progress_by_speaker(contributor.study, contributor.recordings)[contributor.speaker_id]


def wording(study: Study) -> Callable[[str], str]:
    """A function from a transcript to what a contributor reads."""
    prompts = {word["label"]: word["prompt"] for word in study.words}
    return lambda transcript: " ".join(prompts.get(label, label) for label in transcript.split(" "))


def remaining(contributor: Contributor, progress: Progress) -> list[Prompt]:
    """Rounds of every word in shuffled order, then the strings, with whatever curators have asked for."""
    study, speaker, sitting = contributor.study, contributor.speaker, progress.sitting
    filed_under = speaker.merged_into_id or speaker.pk
    wanted = progress.lacking_words(sitting) | Counter(open_requests([filed_under]).get(filed_under))
    chance = random.Random(f"{speaker.pseudonym} {sitting}")
    strings = list(islice(_strings(study, chance), study.strings))
    unsaid = list((Counter(strings) - progress.said[sitting]).elements())
    order = [*_rounds(wanted, chance), *unsaid[: progress.lacking_strings(sitting)]]
    labels, text = set(study.labels), wording(study)
    return [Prompt(each, text(each)) for each in order if labels.issuperset(each.split(" "))]


def _rounds(wanted: Counter[str], chance: random.Random) -> list[str]:
    """A word that is furthest behind comes first, and no word follows itself if that can be helped."""
    order: list[str] = []
    for left in range(max(wanted.values(), default=0), 0, -1):
        due = [transcript for transcript, count in wanted.items() if count >= left]
        chance.shuffle(due)
        order += reversed(due) if order and due[0] == order[-1] else due
    return order


def _strings(study: Study, chance: random.Random) -> Iterator[str]:
    """Dealt from a shuffled deck, so that words are about equally common and may still follow themselves."""
    deck: list[str] = []
    while True:
        while len(deck) < study.string_length:
            deck += chance.sample(study.labels * 2, 2 * len(study.labels))
        yield " ".join(deck[: study.string_length])
        del deck[: study.string_length]


def redos(contributor: Contributor, ids: Collection[int]) -> list[Prompt]:
    """Prompts that replace these takes. Someone who may have seen their results is taken to act on them."""
    text = wording(contributor.study)
    chosen = standing(contributor.recordings).filter(pk__in=ids, client_id__isnull=False).order_by("pk")
    return [
        Prompt(transcript, text(transcript), str(client_id), contributor.gets_feedback)
        for transcript, client_id in chosen.values_list("original_transcript", "client_id")
    ]
