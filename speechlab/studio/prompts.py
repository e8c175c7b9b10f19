"""What a contributor has still to say, and in which sitting."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from speechlab.common.prepared import prepared
from speechlab.corpus.models import Recording, Study
from speechlab.corpus.word_requests import open_requests
from speechlab.studio.models import Contributor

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
    """One speaker's way through a study. What a sitting lacks at its end is added to the next one."""

    study: Study
    said: Mapping[int, Counter[str]]
    """For each sitting's number, the takes of each transcript."""
    last: datetime | None

    def lacking_words(self, sitting: int) -> Counter[str]:
        lacking: Counter[str] = Counter()
        for number in range(1, sitting + 1):
            lacking.update(dict.fromkeys(self.study.labels, self.study.takes))
            lacking -= self.said[number]
        return lacking

    def lacking_strings(self, sitting: int) -> int:
        lacking = 0
        for number in range(1, sitting + 1):
            said = sum(count for transcript, count in self.said[number].items() if " " in transcript)
            lacking = max(lacking + self.study.strings - said, 0)
        return lacking

    def lacking(self, sitting: int) -> int:
        """Return how many takes are missing from the sittings up to this one."""
        return self.lacking_words(sitting).total() + self.lacking_strings(sitting)

    def done(self, sitting: int) -> int:
        """Return how many of a sitting's prompts, with those carried over to it, have been answered."""
        return sitting_size(self.study) + self.lacking(sitting - 1) - self.lacking(sitting)

    @property
    def latest(self) -> int:
        """The last sitting that has been begun."""
        begun = (number for number, said in self.said.items() if said)
        return min(max(begun, default=1), self.study.sittings)

    @property
    def sitting(self) -> int:
        """The sitting that a take made now belongs to."""
        latest, zone = self.latest, timezone.get_default_timezone()
        another_day = (
            self.last
            and timezone.localdate(self.last, zone) < timezone.localdate(timezone=zone)
            and timezone.now() - self.last >= SHORTEST_BREAK
        )
        enough = self.done(latest) >= ENOUGH_OF_A_SITTING * sitting_size(self.study)
        return latest + 1 if another_day and enough and latest < self.study.sittings else latest

    @property
    def sittings_done(self) -> int:
        """The last sitting after which nothing is missing."""
        return max((number for number in range(1, self.latest + 1) if not self.lacking(number)), default=0)

    @property
    def total_done(self) -> int:
        return study_size(self.study) - self.lacking(self.study.sittings)


def sitting_size(study: Study) -> int:
    return len(study.words) * study.takes + study.strings


def study_size(study: Study) -> int:
    return sitting_size(study) * study.sittings


def standing(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Return the takes that count: usable or still being checked, and neither redone nor rejected."""
    usable = recordings.filter(superseded=False).exclude(state=Recording.State.UNUSABLE)
    redone = usable.filter(state=Recording.State.PENDING, replaces__isnull=False).values("replaces")
    return usable.exclude(pk__in=redone).exclude(status=Recording.Status.REJECTED)


def progress_by_speaker(study: Study, recordings: QuerySet[Recording]) -> Mapping[int, Progress]:
    """Return the progress of each speaker who made the recordings, by their id. Others have not begun."""
    said: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    last: dict[int, datetime] = {}
    rows = standing(recordings).values_list("sitting__speaker", "sitting__name", "transcript")
    for speaker, sitting, transcript, count, newest in rows.annotate(Count("pk"), Max("created")):
        said[speaker][int(sitting) if sitting.isdecimal() else 1][transcript] += count
        last[speaker] = max(newest, last.get(speaker, newest))
    begun = {speaker: Progress(study, said[speaker], last[speaker]) for speaker in said}
    return defaultdict(lambda: Progress(study, defaultdict(Counter), None), begun)


def progress_of(contributor: Contributor) -> Progress:
    return progress_by_speaker(contributor.study, contributor.recordings)[contributor.speaker_id]


def wording(study: Study) -> Callable[[str], str]:
    """Return a function from a transcript to what a contributor reads."""
    prompts = {word["label"]: word["prompt"] for word in study.words}
    return lambda transcript: " ".join(prompts.get(label, label) for label in transcript.split(" "))


def _requested(contributor: Contributor) -> Counter[str]:
    filed_under = contributor.speaker.merged_into_id or contributor.speaker_id
    return Counter(open_requests([filed_under]).get(filed_under))


def surplus_of(contributor: Contributor, transcript: str, sitting: int) -> Recording | None:
    """Return the take that a new one must replace because the sitting already has enough of its kind.

    That happens when two devices prompt the same person before either hears of the other's takes.
    """
    is_string = " " in transcript
    ids = _standing_takes(contributor.speaker_id, transcript, str(sitting))
    if len(ids) < (1 if is_string else max(contributor.study.takes, 1)):
        return None
    progress = progress_of(contributor)
    lacking = progress.lacking_strings(sitting) if is_string else progress.lacking_words(sitting)[transcript]
    return (
        None
        if lacking or _requested(contributor)[transcript]
        else Recording.objects.filter(pk=ids[0]).first()
    )


@prepared
def _standing_takes(speaker_id: int, transcript: str, sitting: str) -> QuerySet[Recording, int]:
    """Select the ids of a word's takes in one sitting, with the unreviewed ones first."""
    own = standing(Recording.objects.filter(sitting__speaker=speaker_id))
    same = own.filter(transcript=transcript, sitting__name=sitting)
    return same.order_by("-status", "-pk").values_list("pk", flat=True)


def remaining(contributor: Contributor, progress: Progress) -> list[Prompt]:
    """Return rounds of every word in shuffled order, then the strings, with whatever curators asked for."""
    study, speaker, sitting = contributor.study, contributor.speaker, progress.sitting
    wanted = progress.lacking_words(sitting) | _requested(contributor)
    chance = random.Random(f"{speaker.pseudonym} {sitting}")
    due = study.strings + progress.lacking_strings(sitting - 1)
    strings = list(islice(_strings(study, chance), due))
    unsaid = list((Counter(strings) - progress.said[sitting]).elements())
    order = [*_rounds(wanted, chance), *unsaid[: progress.lacking_strings(sitting)]]
    labels, text = set(study.labels), wording(study)
    return [Prompt(each, text(each)) for each in order if labels.issuperset(each.split(" "))]


def _rounds(wanted: Counter[str], chance: random.Random) -> list[str]:
    """Put a word that is furthest behind first, and let no word follow itself if that can be helped."""
    order: list[str] = []
    for left in range(max(wanted.values(), default=0), 0, -1):
        due = [transcript for transcript, count in wanted.items() if count >= left]
        chance.shuffle(due)
        order += reversed(due) if order and due[0] == order[-1] else due
    return order


def _strings(study: Study, chance: random.Random) -> Iterator[str]:
    """Deal from a shuffled deck, so that words are about equally common and may still follow themselves."""
    deck: list[str] = []
    while True:
        while len(deck) < study.string_length:
            deck += chance.sample(study.labels * 2, 2 * len(study.labels))
        yield " ".join(deck[: study.string_length])
        del deck[: study.string_length]


def redos(contributor: Contributor, takes: QuerySet[Recording], *, after_feedback: bool) -> list[Prompt]:
    """Return the prompts that replace these takes. `after_feedback` says that recognition led to them."""
    text = wording(contributor.study)
    chosen = standing(takes).filter(client_id__isnull=False).order_by("pk")
    return [
        Prompt(transcript, text(transcript), str(client_id), after_feedback)
        for transcript, client_id in chosen.values_list("original_transcript", "client_id")
    ]
