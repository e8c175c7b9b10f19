"""Changes to speakers: merging two, moving takes, renaming and editing. `edits.undo` takes each back.

None of them changes who spoke a take, which is the speaker of its sitting, or what that person agreed to.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import Count, F, Max, Q, QuerySet
from django.db.models.functions import Coalesce

from recognizer.data.speaker_names import speaker_key
from speechlab.corpus import admission, consent, events, identity
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.curation import changes
from speechlab.curation.changes import Conflict, Refused, Values
from speechlab.curation.models import Change, Edit, Filing

Action = Change.Action
CONSENTS = ("consent_analysis", "consent_release")
MAX_NAME_LENGTH = 100


def merge(source: Speaker, target: Speaker, user: Any) -> Change:
    """File all of `source`'s recordings under `target`. The stricter consent then holds for both."""
    study = target.study
    with events.locked(study):
        events.hold_uploads(study)
        if source.pk == target.pk:
            raise Refused("Choose two different speakers.")
        if not _unmerged(study, {source.pk, target.pk}):
            raise Conflict("One of these speakers has been merged or erased since you opened the page.")
        change = Change(study=study, user=user, action=Action.MERGE, speaker=source, target=target)
        group = study.speakers.filter(Q(pk=source.pk) | Q(merged_into=source))
        spoke = source.recordings.values_list("sitting__speaker", flat=True).distinct()
        _note_filing({*group.values_list("pk", flat=True), *spoke}, target)
        takes = source.recordings.values_list("pk", "take")
        before = {pk: {"speaker_id": source.pk, "take": take} for pk, take in takes}
        # Takes are ranked by number, so the newcomers go after the target's own.
        last = target.recordings.aggregate(last=Max("take", default=-1))["last"]
        changes.log_and_set(change, before, speaker=target, take=F("take") + last + 1)
        group.update(merged_into=target)
        consent.project(study, [target.pk])
        events.changed(study, [source.pk, target.pk])
        return change


def move(recordings: QuerySet[Recording], target: Speaker, user: Any, *, prompted: bool) -> Change | None:
    """File takes under another speaker, numbered after that speaker's own. Hold the study's lock."""
    study = target.study
    if not _unmerged(study, {target.pk}):
        raise Conflict("That speaker has been merged or erased since you opened the page.")
    moving = recordings.exclude(speaker=target).order_by("take", "pk")
    if not (rows := list(moving.values("pk", "speaker_id", "sitting__speaker", "transcript", "take"))):
        return None
    taken = Counter(dict(target.recordings.values_list("transcript").annotate(next=Max("take") + 1)))
    before, after = {}, {}
    for row in rows:
        before[row["pk"]] = {"speaker_id": row["speaker_id"], "take": row["take"]}
        after[row["pk"]] = {"speaker_id": target.pk, "take": taken[row["transcript"]]}
        taken[row["transcript"]] += 1
    change = Change(study=study, user=user, action=Action.MOVE, target=target, prompted=prompted)
    changes.log(change, before)
    moved_before = ~Q(speaker=F("sitting__speaker")) & ~Q(
        speaker=Coalesce("sitting__speaker__merged_into", 0)
    )
    consent.hold(
        Recording.objects.filter(moved_before, pk__in=change.edits.values("recording")), leaving="speaker"
    )
    changes.set_each(after)
    _note_filing({row["sitting__speaker"] for row in rows}, target)
    events.changed(study, {target.pk, *(row["speaker_id"] for row in rows)})
    return change


def move_back(study: Study, earlier: Mapping[int, Values]) -> None:
    """Give takes their earlier speakers and numbers, provided that those speakers still stand alone."""
    owners = {values["speaker_id"] for values in earlier.values()}
    if not _unmerged(study, owners):
        raise Conflict("The speaker who had these takes has been merged or erased since. Move them instead.")
    holders = {pk for rows in Recording.objects.in_chunks(earlier) for (pk,) in rows.values_list("speaker")}
    changes.set_each(earlier)
    events.changed(study, owners | holders)


def _unmerged(study: Study, speaker_ids: Collection[int]) -> bool:
    return study.speakers.filter(pk__in=speaker_ids, merged_into=None).count() == len(speaker_ids)


def _note_filing(speaker_ids: Iterable[int], under: Speaker) -> None:
    Filing.objects.bulk_create(Filing(speaker_id=pk, under=under) for pk in speaker_ids)


def namesake_pairs(study: Study) -> list[tuple[Speaker, Speaker]]:
    """Return the speakers whose names differ only in case or Unicode form, each with the first of them."""
    unmerged = study.speakers.filter(merged_into=None)
    shared = unmerged.values("name_digest").annotate(count=Count("pk")).filter(count__gt=1)
    first: dict[str, Speaker] = {}
    alike = unmerged.filter(name_digest__in=shared.values("name_digest")).order_by("pk")
    pairs = [(speaker, first.setdefault(speaker.name_digest, speaker)) for speaker in alike]
    return [(later, earlier) for later, earlier in pairs if later != earlier]


def rename(speaker: Speaker, user: Any, name: str) -> Change | None:
    """Give a speaker another name. Imports under the old one still reach them, and their refusals."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(letter < " " for letter in name):
        raise Refused(f"Give a name of up to {MAX_NAME_LENGTH} characters of text.")
    if speaker.contributes:
        raise Refused("A contributor was promised a pseudonym, and keeps it.")
    with events.locked(speaker.study):
        if not (present := speaker.study.speakers.filter(pk=speaker.pk).first()):
            raise Conflict("This speaker has been erased.")
        return None if name == present.name else edit(present, user, {"name": name})


def edit(speaker: Speaker, user: Any, values: Values) -> Change:
    """Set a speaker's name, details or consent."""
    with events.locked(speaker.study):
        before = _set(Speaker.objects.get(pk=speaker.pk), values)
        return speaker.study.changes.create(
            user=user, action=Action.SPEAKER, speaker=speaker, values=values, before=before
        )


def revert(change: Change) -> None:
    """Take back a merge or an edit, which `edits.undo` has just marked as undone."""
    speaker = Speaker.objects.get(pk=change.speaker_id or 0)
    if change.action == Action.MERGE:
        _unmerge(change, speaker)
    elif any(change.before.get(use) and not change.values[use] for use in CONSENTS):
        raise Refused("An undo never overturns a refusal. If they have agreed since, record that instead.")
    elif any(getattr(speaker, field) != change.values[field] for field in change.values.keys() - CONSENTS):
        raise Conflict("This speaker has been changed again since. Undo that first.")
    else:
        _set(speaker, change.before, undoing=True)


def _set(speaker: Speaker, values: Values, *, undoing: bool = False) -> Values:
    """Returns what the fields held. For consent that is the speaker's own answer, apart from any merge."""
    answer = consent.latest(speaker)
    release = answer.release and consent.covers(answer, speaker.study)
    held = {
        "name": speaker.name,
        "details": speaker.details,
        "consent_analysis": answer.analysis,
        "consent_release": release,
    }
    if "name" in values:
        _set_name(speaker, values["name"], keep_former=not undoing)
    if "details" in values:
        Speaker.objects.filter(pk=speaker.pk).update(details=values["details"])
    if values.keys() & CONSENTS:
        if speaker.contributes:
            raise Refused("A contributor's consent is theirs alone to change.")
        if undoing:
            consent.restrict(speaker, **{use: values.get(f"consent_{use}", True) for use in consent.USES})
        else:
            consent.state(speaker, **{use: (held | values)[f"consent_{use}"] for use in consent.USES})
    events.changed(speaker.study, [speaker.pk])
    return {field: held[field] for field in values}


def _set_name(speaker: Speaker, name: str, *, keep_former: bool) -> None:
    study = speaker.study
    digest = identity.name_digest(study.folder, name)
    same = Q(name=name) if digest == speaker.name_digest else Q(name_digest=digest)
    others = study.speakers.exclude(pk=speaker.pk)
    if other := others.filter(same | Q(pseudonym=speaker_key(name))).first():
        raise Refused(f"There is a speaker called {other} already. If they are one person, merge them.")
    if digest != speaker.name_digest and admission.withdrawn_names(study, [name]):
        raise Refused("Someone of that name has withdrawn from this study. Choose another name.")
    admission.rename(speaker, name, keep_former=keep_former)


def _unmerge(change: Change, source: Speaker) -> None:
    study, target_id = change.study, change.target_id or 0
    events.hold_uploads(study)
    if source.merged_into_id != target_id:
        raise Conflict("These speakers have been merged into another since. Undo that merge first.")
    group = {source.pk}
    while more := set(_standing_merges().filter(target__in=group).values_list("speaker", flat=True)) - group:
        group |= more
    changes.set_each(changes.unwind(change))
    moved = Edit.objects.filter(change__action=Action.MOVE, change__study=study, change__undone=None)
    since = study.recordings.filter(speaker=target_id, sitting__speaker__in=group)
    since.exclude(pk__in=moved.values("recording")).update(speaker=source, version=F("version") + 1)
    Speaker.objects.filter(pk__in=group).update(merged_into=source)
    Speaker.objects.filter(pk=source.pk).update(merged_into=None)
    consent.project(study, [source.pk, target_id])
    events.changed(study, [source.pk, target_id])


def merges_into(speaker_ids: Collection[int]) -> QuerySet[Change]:
    """Return the standing merges into these speakers, newest first, which is the order that undoes them."""
    return _standing_merges().filter(target__in=speaker_ids).order_by("-pk")


def bypass(withdrawn_ids: Collection[int]) -> None:
    """Keep merges undoable that went by way of a speaker who is about to be deleted."""
    for pk in withdrawn_ids:
        if onward := _standing_merges().filter(speaker=pk).first():
            _standing_merges().filter(target=pk).update(target=onward.target_id)


def _standing_merges() -> QuerySet[Change]:
    return Change.objects.filter(action=Action.MERGE, undone=None)
