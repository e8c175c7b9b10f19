"""A release freezes the recordings that nobody rejected, with their labels, speakers, crops and splits."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from django.db import transaction
from django.db.models import Case, Count, F, Q, Value, When

from recognizer.data.splits import SPLITS, Placed, assign_splits, shared_speakers
from recognizer.errors import CorpusError
from speechlab.corpus import events, publication
from speechlab.corpus.models import Recording, Release, ReleaseItem, Study

CHUNK = 2000
REVIEWED = Q(status=Recording.Status.ACCEPTED)
"""A curator accepted the recording, and did not merely leave it in."""
IMPORTED_SPLIT = Case(When(speaker=F("sitting__speaker"), then="split"), default=Value(""))
"""A take that was credited to another speaker loses its split, or one voice would be in two."""


@transaction.atomic
def make_release(
    study: Study, name: str, notes: str = "", test: Collection[str] = (), dev: Collection[str] = ()
) -> Release:
    """Freeze the dataset. If speakers are named for `test` or `dev`, everyone else trains."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}", name):
        raise CorpusError(
            f"{name[:70]!r} cannot name a release: use up to 60 letters, digits, dots, - and _."
        )
    events.lock(study)
    if study.releases.filter(name__iexact=name).exists():
        raise CorpusError(f"There is already a release called {name}, and a release never changes.")
    accepted = study.recordings.accepted()
    decided = ("speaker_id", "transcript", "take", "crop_start", "crop_end")
    rows = list(accepted.values(*decided, recording_id=F("pk"), reviewed=REVIEWED, came_in=IMPORTED_SPLIT))
    if not rows:
        raise CorpusError("The study has no recordings to release.")
    speakers = study.speakers.in_bulk()
    if test or dev:
        splits = _chosen_splits([speakers[row["speaker_id"]].name for row in rows], set(test), set(dev))
    else:
        placed = [(speakers[row["speaker_id"]].pseudonym, row["came_in"]) for row in rows]
        splits = assign_splits(placed, _candidates(study, placed))
    release = study.releases.create(name=name, notes=notes)
    for row in rows:
        del row["came_in"]
    items = (
        ReleaseItem(release=release, split=split, **row) for row, split in zip(rows, splits, strict=True)
    )
    while chunk := list(islice(items, CHUNK)):
        ReleaseItem.objects.bulk_create(chunk)
    return release


def _candidates(study: Study, placed: Sequence[Placed]) -> set[str]:
    """Return who may be held out. A test set is of use to others only if it can be published."""
    publishable = publication.publishable(study.recordings.accepted())
    agreed = set(publishable.values_list("speaker__pseudonym", flat=True).distinct())
    return agreed if len(agreed) > 1 else {speaker for speaker, _ in placed}


def _chosen_splits(speakers: Sequence[str], test: set[str], dev: set[str]) -> list[str]:
    if unknown := (test | dev) - set(speakers):
        raise CorpusError(f"The study has no recordings of a speaker called {min(unknown)[:70]!r}.")
    if both := test & dev:
        raise CorpusError(f"{min(both)} cannot be both a test and a dev speaker.")
    if not test:
        raise CorpusError("Choose the test speakers too.")
    if (test | dev).issuperset(speakers):
        raise CorpusError("Leave at least one speaker to train on.")
    return ["test" if name in test else "dev" if name in dev else "train" for name in speakers]


def describe_splits(release: Release) -> str:
    """Say how many recordings and speakers each split has."""
    rows = list(release.items.values_list("speaker", "split").annotate(Count("pk")))
    parts = [
        f"{split} {sum(sizes):,} by {len(sizes):,} speaker{'s' if len(sizes) > 1 else ''}"
        for split in SPLITS
        if (sizes := [size for _, own, size in rows if own == split])
    ]
    shared = shared_speakers((speaker, split) for speaker, split, _ in rows)
    return ", ".join(parts) + (
        f"; speakers in more than one split, as imported: {shared:,}" if shared else ""
    )
