"""Every way of changing a recording. Each is logged, can be undone, and overwrites nothing unseen.

`version` is that of the recording as the editor saw it, and `prompted` says whether a recogniser's opinion
led to the change. A function returns None if there was nothing to change, and raises `Refused` otherwise.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Count, Max, QuerySet, Sum
from django.utils import timezone

from recognizer.quantities import RATE, Span
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.curation import speakers
from speechlab.curation.changes import Conflict, Refused, Values, log_and_set, set_each, unwind
from speechlab.curation.models import Change

Action, Status = Change.Action, Recording.Status

MAX_BULK = 100_000
MAX_REASON, MAX_TRANSCRIPT = 200, 1000
SHORTEST_CROP = RATE // 20
ACCEPTED: Values = {"status": Status.ACCEPTED.value, "reject_reason": ""}
UNREVIEWED: Values = {"status": Status.UNREVIEWED.value, "reject_reason": ""}


def accept(recording: Recording, user: Any, *, version: int, prompted: bool = False) -> Change | None:
    return edit(recording, user, Action.ACCEPT, ACCEPTED, version=version, prompted=prompted)


def reject(
    recording: Recording, user: Any, reason: str, *, version: int, prompted: bool = False
) -> Change | None:
    return edit(recording, user, Action.REJECT, rejected(reason), version=version, prompted=prompted)


def relabel(
    recording: Recording, user: Any, words: Sequence[str], *, version: int, prompted: bool = False
) -> Change | None:
    """Someone has listened and said what it is, so an unreviewed recording becomes accepted too."""
    values = labelled(recording.study, words)
    if recording.status == Status.UNREVIEWED:
        values |= ACCEPTED
    return edit(recording, user, Action.RELABEL, values, version=version, prompted=prompted)


def crop(
    recording: Recording, user: Any, span: Span | None, *, version: int, prompted: bool = False
) -> Change | None:
    """`span` counts samples of the telephone-band audio. None goes back to the automatic endpoints."""
    return edit(recording, user, Action.CROP, cropped(recording, span), version=version, prompted=prompted)


def rejected(reason: str) -> Values:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON or "\0" in reason:
        raise Refused(f"Give a reason for rejecting, in up to {MAX_REASON} characters of text.")
    return {"status": Status.REJECTED.value, "reject_reason": reason}


def labelled(study: Study, words: Sequence[str]) -> Values:
    """Words may be spelt as their labels, prompts or aliases."""
    if not words or len(text := " ".join(words)) > MAX_TRANSCRIPT:
        raise Refused(f"Give the word that was said, or several in up to {MAX_TRANSCRIPT:,} characters.")
    labels = study.vocabulary.transcribe(tuple(words))
    if not labels or len(" ".join(labels)) > MAX_TRANSCRIPT:
        raise Refused(f"“{text[:60]}” is not made of this study's words. An owner can add words in Settings.")
    return {"transcript": " ".join(labels)}


def cropped(recording: Recording, span: Span | None) -> Values:
    if span and not (span[0] >= 0 and span[0] + SHORTEST_CROP <= span[1] <= recording.length):
        raise Refused(
            f"A crop must lie between 0 and {recording.duration:.3f} s, "
            f"and end at least {SHORTEST_CROP / RATE:g} s after it starts."
        )
    return {"crop_start": span and span[0], "crop_end": span and span[1]}


def edit(
    recording: Recording, user: Any, action: str, values: Values, *, version: int, prompted: bool = False
) -> Change | None:
    """Set values that the functions above have checked."""
    with events.locked(recording.study):
        rows = Recording.objects.filter(pk=recording.pk)
        check_version(recording, version)
        change = _apply(
            Change(study=recording.study, user=user, action=action, values=values, prompted=prompted), rows
        )
        recording.refresh_from_db()
        return change


def check_version(recording: Recording, version: int) -> None:
    if not (now := Recording.objects.filter(pk=recording.pk).values("version", "state").first()):
        raise Conflict("This recording has been erased.")
    if now["version"] != version:
        raise Conflict(f"{_last_editor(recording)} changed this recording after you opened it. Look again.")
    if now["state"] != Recording.State.READY:
        raise Refused("This recording has no usable audio, so there is nothing to decide.")


def stamp(recordings: QuerySet[Recording]) -> str:
    """The version of a selection. It differs once any of them is edited, or one joins or leaves."""
    totals = recordings.aggregate(count=Count("pk"), ids=Sum("pk"), versions=Sum("version"), last=Max("pk"))
    return "-".join(map(str, totals.values()))


def edit_many(
    study: Study,
    recordings: QuerySet[Recording],
    user: Any,
    action: str,
    values: Values,
    *,
    seen: str,
    prompted: bool = False,
) -> Change | None:
    """One change to a whole selection, whose `stamp` was `seen`."""
    with events.locked(study):
        _check_selection(recordings, seen)
        return _apply(
            Change(study=study, user=user, action=action, values=values, prompted=prompted), recordings
        )


def move_many(
    recordings: QuerySet[Recording], target: Speaker, user: Any, *, seen: str, prompted: bool = False
) -> Change | None:
    """File a selection, whose `stamp` was `seen`, under another speaker."""
    with events.locked(target.study):
        _check_selection(recordings, seen)
        return speakers.move(recordings, target, user, prompted=prompted)


def _check_selection(recordings: QuerySet[Recording], seen: str) -> None:
    if recordings.count() > MAX_BULK:
        raise Refused(f"One change can cover {MAX_BULK:,} recordings. Narrow the filter.")
    if stamp(recordings) != seen:
        raise Conflict("These recordings changed after you chose them. Check the numbers and try again.")


def undo(change: Change, user: Any) -> int:
    """Returns how many recordings were left as they are, because a later change to them still stands."""
    with events.locked(change.study):
        if not Change.objects.filter(pk=change.pk, undone=None).update(undone=timezone.now(), undone_by=user):
            raise Conflict("That change has already been undone, or its recordings have been erased.")
        if change.speaker_id:
            speakers.revert(change)
            return 0
        if not (earlier := unwind(change)):
            raise Conflict("A later change to the same recordings still stands. Undo that one first.")
        words = {word for values in earlier.values() for word in values.get("transcript", "").split()}
        if removed := words - set(Study.objects.get(pk=change.study_id).labels):
            raise Conflict(f"{min(removed)} is no longer one of the study's words. Add it again first.")
        if change.action == Action.MOVE:
            speakers.move_back(change.study, earlier)
        else:
            set_each(earlier)
            filed = change.edits.values_list("recording", "recording__speaker")
            _announce(change, [(speaker, earlier[pk]) for pk, speaker in filed if pk in earlier])
        return change.edits.count() - len(earlier)


def _apply(change: Change, recordings: QuerySet[Recording]) -> Change | None:
    before, rows = {}, []
    for held in recordings.order_by().values("pk", "speaker", *change.values):
        pk, speaker = held.pop("pk"), held.pop("speaker")
        if held != change.values:
            before[pk] = held
            rows.append((speaker, held))
    if not before:
        return None
    log_and_set(change, before, **change.values)
    _announce(change, rows)
    return change


def _announce(change: Change, rows: Iterable[tuple[int, Values]]) -> None:
    """Accepting what already counted changes nothing that a run reads, so it puts none out of date."""
    after = _as_evaluated(change.values)
    if affected := {speaker for speaker, before in rows if after | _as_evaluated(before) != after}:
        events.changed(change.study, affected)


def _as_evaluated(values: Values) -> Values:
    read = {field: value for field, value in values.items() if field != "reject_reason"}
    return read | {"status": values["status"] == Status.REJECTED} if "status" in values else read


def _last_editor(recording: Recording) -> str:
    changes = Change.objects.filter(edits__recording=recording).select_related("user", "undone_by")
    last = max(changes, key=lambda change: change.undone or change.when, default=None)
    return str((last and (last.undone_by if last.undone else last.user)) or "Someone")
