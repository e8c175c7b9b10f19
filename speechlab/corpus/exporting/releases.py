"""A release freezes the recordings that nobody rejected, with their labels, speakers and crops."""

import re
from itertools import islice

from django.db import transaction
from django.db.models import F, Q

from recognizer.errors import CorpusError
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Release, ReleaseItem, Study

CHUNK = 2000
REVIEWED = Q(status=Recording.Status.ACCEPTED)
"""A curator accepted the recording, and did not merely leave it in."""


@transaction.atomic
def make_release(study: Study, name: str, notes: str = "") -> Release:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}", name):
        raise CorpusError(
            f"{name[:70]!r} cannot name a release: use up to 60 letters, digits, dots, - and _."
        )
    events.lock(study)
    if study.releases.filter(name__iexact=name).exists():
        raise CorpusError(f"There is already a release called {name}, and a release never changes.")
    if not (accepted := study.recordings.accepted()).exists():
        raise CorpusError("The study has no recordings to release.")
    release = study.releases.create(name=name, notes=notes)
    decided = ("speaker_id", "transcript", "take", "crop_start", "crop_end")
    rows = accepted.values(*decided, recording_id=F("pk"), reviewed=REVIEWED).iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        ReleaseItem.objects.bulk_create(ReleaseItem(release=release, **row) for row in chunk)
    return release
