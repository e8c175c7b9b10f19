"""What every logged change shares: the log, and the ways of being refused."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db.models import F, QuerySet

from speechlab.corpus.models import Recording
from speechlab.curation.models import Change, Edit


class Refused(Exception):
    """Nothing was changed. The message says why, to a curator."""


class Conflict(Refused):
    """Someone else got there first."""


def log_and_set(change: Change, before: Mapping[int, dict[str, Any]], **values: Any) -> None:
    """Save the change with what each recording held before, then give them all these values."""
    change.save()
    edits = (Edit(change_id=change.pk, recording_id=pk, before=held) for pk, held in before.items())
    Edit.objects.bulk_create(edits, batch_size=5000)
    Recording.objects.filter(pk__in=change.edits.values("recording")).update(
        **values, version=F("version") + 1
    )


def restore(edits: QuerySet[Edit]) -> None:
    alike = defaultdict(list)
    for pk, before in edits.values_list("recording", "before"):
        alike[tuple(before.items())].append(pk)
    for values, ids in alike.items():
        for rows in Recording.objects.in_chunks(ids):
            rows.update(**dict(values), version=F("version") + 1)
