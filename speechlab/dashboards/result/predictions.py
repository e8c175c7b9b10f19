"""The recordings behind a number. Only the speakers on the page in hand have their predictions read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from recognizer.data.scoring import NONE, OTHER, Prediction, align
from recognizer.evaluation.wording import counted
from recognizer.quantities import Words
from speechlab.corpus.models import Recording
from speechlab.experiments.models import Result, Score
from speechlab.experiments.results import speaker_names

PER_PAGE = 30


@dataclass(frozen=True)
class Shown:
    """A prediction as a page lists it."""

    result: Result
    speaker_id: int
    prediction: Prediction

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        return align(self.prediction.reference, self.prediction.words)

    @property
    def spoken(self) -> str:
        return f"{' '.join(self.prediction.reference)} by {self.prediction.speaker}"

    @property
    def address(self) -> str:
        run = self.result.run
        return reverse(
            "dashboards:explain",
            args=[run.study.slug, run.pk, self.result.position, self.prediction.recording],
        )


@dataclass(frozen=True)
class Selection:
    """A sequence for Paginator. A string that holds the same confusion twice counts twice and shows once."""

    result: Result
    sizes: dict[int, int]
    """How much each score holds of the selection, by its id, in the order shown."""
    times: Callable[[Prediction], int]
    summary: str
    """Says how much it holds. Links to it may count words, where it lists recordings."""

    def __len__(self) -> int:
        return sum(self.sizes.values())

    def __getitem__(self, wanted: slice) -> list[Shown]:
        starts, passed = {}, 0
        for pk, size in self.sizes.items():
            if size and passed < wanted.stop and passed + size > wanted.start:
                starts[pk] = passed
            passed += size
        shown = []
        scores = Score.objects.only("name", "speaker", "rows").in_bulk(starts)
        for pk, place in starts.items():
            for prediction in scores[pk].read() if pk in scores else ():
                times = self.times(prediction)
                if times and place < wanted.stop and place + times > wanted.start:
                    shown.append(Shown(self.result, scores[pk].speaker_id, prediction))
                place += times
        return shown


def _scores(result: Result, speaker: int | None) -> QuerySet[Score]:
    return (result.scores if speaker is None else result.scores.filter(speaker=speaker)).order_by("name")


def of_kind(result: Result, kind: str, speaker: int | None = None) -> Selection:
    """The recordings that are `errors`, `untested` or `tested`."""
    scores, counts = _scores(result, speaker), result.counts_of(speaker)
    if kind == "errors":
        sizes = {pk: len(own) for pk, own in scores.filter(errors__gt=0).values_list("pk", "mistakes")}
        summary = f"{counted(counts.errors, 'error')} in {counted(sum(sizes.values()), 'recording')}"
        return Selection(result, sizes, lambda p: not p.untested and p.words != p.reference, summary)
    sizes = dict(scores.values_list("pk", kind))
    summary = counted(sum(sizes.values()), "recording")
    if kind == "tested":
        summary = f"{counted(counts.words, 'word')} in {summary}"
    return Selection(result, sizes, lambda p: bool(p.untested) == (kind == "untested"), summary)


def confused(result: Result, wanted: Callable[[str, str], bool], speaker: int | None = None) -> Selection:
    """The recordings in the cells of the confusion matrix for which `wanted(said, heard)` holds."""

    def size(counts: Mapping[str, Any]) -> int:
        rows = counts.get("confusion", {}).items()
        return sum(n for said, row in rows for heard, n in row.items() if wanted(said, heard))

    def times(p: Prediction) -> int:
        return 0 if p.untested else sum(wanted(*pair) for pair in align(p.reference, p.words))

    sizes = {pk: size(counts) for pk, counts in _scores(result, speaker).values_list("pk", "counts")}
    summary = counted(sum(sizes.values()), "word")
    if result.words > result.tested or NONE in result.total.confusion:
        summary += " (a recording with several is listed once)"
    return Selection(result, sizes, times, summary)


KINDS_OF_ERROR: dict[str, Callable[[str, str], bool]] = {
    "substitutions": lambda said, heard: said != heard and NONE not in (said, heard),
    "deletions": lambda said, heard: heard == NONE,
    "insertions": lambda said, heard: said == NONE,
}


def taken_for(result: Result, speaker: int, other: str | None) -> Selection:
    """One speaker's recordings whose winning template was `other`'s; with None, anyone else's."""
    ids = [pk for pk, name in speaker_names(result.run).items() if name == other]
    owners = result.run.snapshots.filter(speaker__in=[speaker] if other is None else ids)
    templates = {recording.id for snapshot in owners for recording in snapshot.read()}

    def times(p: Prediction) -> int:
        return p.template is not None and (p.template in templates) == (other is not None)

    scores = _scores(result, speaker).only("name", "rows")
    sizes = {score.pk: sum(map(times, score.read())) for score in scores}
    return Selection(result, sizes, times, counted(sum(sizes.values()), "recording"))


def named(result: Result, recordings: Iterable[tuple[int, str]]) -> dict[str, Shown]:
    """The predictions for these (speaker id, recording id), by recording id."""
    wanted = defaultdict(set)
    for speaker, recording in recordings:
        wanted[speaker].add(recording)
    return {
        prediction.recording: Shown(result, score.speaker_id, prediction)
        for score in result.scores.filter(speaker__in=wanted).only("name", "speaker", "rows")
        for prediction in score.read()
        if prediction.recording in wanted[score.speaker_id]
    }


def with_curation(result: Result, shown: list[Shown]) -> list[tuple[Shown, Recording | None, Words]]:
    """Give each its recording as it is now and its label in the run, so that a list can say what has changed.

    A word that was not enrolled is scored as `OTHER`, so its label comes from what the run froze.
    """
    now = result.run.study.recordings.in_bulk([int(each.prediction.recording) for each in shown])
    speakers = {each.speaker_id for each in shown if each.prediction.reference == (OTHER,)}
    frozen = {
        r.id: r.words
        for snapshot in result.run.snapshots.filter(speaker__in=speakers)
        for r in snapshot.read()
    }
    return [
        (
            each,
            now.get(int(each.prediction.recording)),
            frozen.get(each.prediction.recording, each.prediction.reference),
        )
        for each in shown
    ]
