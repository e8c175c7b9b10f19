"""Changes to speakers: merging two, and editing one. `edits.undo` takes either back."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Max, Q, QuerySet

from speechlab.corpus import consent, events
from speechlab.corpus.models import Speaker
from speechlab.curation.changes import Conflict, Refused, log_and_set, restore
from speechlab.curation.models import Change, Filing

CONSENTS = ("consent_analysis", "consent_release")


def merge(source: Speaker, target: Speaker, user: Any) -> Change:
    """File all of `source`'s recordings under `target`, whose consent becomes the stricter of the two."""
    study = target.study
    with events.locked(study):
        events.hold_uploads(study)
        if source.pk == target.pk:
            raise Refused("Choose two different speakers.")
        if study.speakers.filter(pk__in=[source.pk, target.pk], merged_into=None).count() != 2:
            raise Conflict("One of these speakers has been merged or erased since you opened the page.")
        change = Change(study=study, user=user, action=Change.Action.MERGE, speaker=source, target=target)
        takes = source.recordings.values_list("pk", "take")
        before = {pk: {"speaker_id": source.pk, "take": take} for pk, take in takes}
        # Takes are ranked by number, so the newcomers go after the target's own.
        last = target.recordings.aggregate(last=Max("take"))["last"]
        log_and_set(change, before, speaker=target, take=F("take") + (0 if last is None else last + 1))
        group = study.speakers.filter(Q(pk=source.pk) | Q(merged_into=source))
        Filing.objects.bulk_create(Filing(speaker=speaker, under=target) for speaker in group)
        group.update(merged_into=target)
        consent.project(study, [target.pk])
        events.changed(study, [source.pk, target.pk])
        return change


def consent_is_fixed(speaker: Speaker) -> bool:
    """A contributor's consent is theirs to change, and a merge's follows from its speakers."""
    return speaker.contributes or bool(speaker.merged_into_id) or speaker.merged.exists()


def edit(speaker: Speaker, user: Any, values: dict[str, Any]) -> Change:
    with events.locked(speaker.study):
        before = _set(speaker, values)
        return speaker.study.changes.create(
            user=user, action=Change.Action.SPEAKER, speaker=speaker, values=values, before=before
        )


def revert(change: Change) -> None:
    """The work of undoing, for a change that `edits.undo` has just marked as undone."""
    speaker = Speaker.objects.get(pk=change.speaker_id or 0)
    if change.target_id:
        _unmerge(change, speaker, change.target_id)
    elif _set(speaker, change.before) != change.values:
        raise Conflict("This speaker has been changed again since. Undo that first.")


def _set(speaker: Speaker, values: dict[str, Any]) -> dict[str, Any]:
    if values.keys() & CONSENTS and consent_is_fixed(speaker):
        raise Refused("The consent of a contributor, or of merged speakers, cannot be edited.")
    row = Speaker.objects.filter(pk=speaker.pk)
    before = row.values(*values).get()
    row.update(**{field: value for field, value in values.items() if field not in CONSENTS})
    if values.keys() & CONSENTS:
        given = row.values(*CONSENTS).get() | values
        consent.state(speaker, analysis=given["consent_analysis"], release=given["consent_release"])
    events.changed(speaker.study, [speaker.pk])
    return before


def _unmerge(change: Change, source: Speaker, target_id: int) -> None:
    events.hold_uploads(change.study)
    if source.merged_into_id != target_id:
        raise Conflict("These speakers have been merged into another since. Undo that merge first.")
    group = {source.pk}
    while more := set(_merges_into(group).values_list("speaker", flat=True)) - group:
        group |= more
    restore(change.edits.all())
    since = change.study.recordings.filter(speaker=target_id, sitting__speaker__in=group)
    since.update(speaker=source, version=F("version") + 1)
    Speaker.objects.filter(pk__in=group).update(merged_into=source)
    Speaker.objects.filter(pk=source.pk).update(merged_into=None)
    consent.project(change.study, [source.pk, target_id])
    events.changed(change.study, [source.pk, target_id])


def _merges_into(speaker_ids: Iterable[int]) -> QuerySet[Change]:
    return Change.objects.filter(target__in=speaker_ids, undone=None)
