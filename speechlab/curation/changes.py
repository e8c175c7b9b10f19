"""What every logged change shares: the log, taking a change back, and the ways of being refused."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db.models import F

from speechlab.corpus.models import IDS_PER_QUERY, Recording
from speechlab.curation.models import Change, Edit

Values = dict[str, Any]


class Refused(Exception):
    """Nothing was changed. The message says why, to a curator."""


class Conflict(Refused):
    """Someone else got there first."""


def log(change: Change, before: Mapping[int, Values]) -> None:
    """Save the change with what each recording, given by its id, held before."""
    change.save()
    edits = (Edit(change_id=change.pk, recording_id=pk, before=held) for pk, held in before.items())
    Edit.objects.bulk_create(edits, batch_size=5000)


def log_and_set(change: Change, before: Mapping[int, Values], **values: Any) -> None:
    """Log the change, then give all its recordings these values."""
    log(change, before)
    Recording.objects.filter(pk__in=change.edits.values("recording")).update(
        **values, version=F("version") + 1
    )


def set_each(values_by_id: Mapping[int, Values]) -> None:
    alike = defaultdict(list)
    for pk, values in values_by_id.items():
        alike[tuple(values.items())].append(pk)
    for shared, ids in alike.items():
        for rows in Recording.objects.in_chunks(ids):
            rows.update(**dict(shared), version=F("version") + 1)


def unwind(change: Change) -> dict[int, Values]:
    """Return, by recording, the values that undoing the change brings back now.

    A field that a later change has set keeps its value. That change is told what it would have found without
    this one, so changes can be undone in any order, and a recording with none standing is as it arrived.
    """
    free = dict(change.edits.values_list("recording", "before"))
    later = Edit.objects.filter(
        recording__in=change.edits.values("recording"), change__gt=change.pk, change__undone=None
    )
    told = []
    for edit in later.order_by("change"):
        held = free[edit.recording_id]
        if shared := held.keys() & edit.before.keys():
            edit.before |= {field: held.pop(field) for field in shared}
            told.append(edit)
    Edit.objects.bulk_update(told, ["before"], batch_size=IDS_PER_QUERY)
    return {pk: values for pk, values in free.items() if values}
