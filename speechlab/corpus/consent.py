"""Consent: recording what a person agreed to, and working out what holds today.

Only `give`, `state` and `confirm_licence` can widen an answer. Everything else keeps or narrows it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from speechlab.common.prepared import prepared
from speechlab.corpus import events, identity, record
from speechlab.corpus.models import IDS_PER_QUERY, Decision, Recording, Speaker, Study, Wording

Kind = Decision.Kind
USES = ("analysis", "release")


def give(speaker: Speaker, *, analysis: bool, release: bool, wording: str = "") -> Decision:
    """Record a person's own answer to the terms that `speaker.study` holds, which are those they were shown.

    `wording` is everything that they read, in their language. By default it is the study's consent text.
    """
    study = speaker.study
    text = wording or study.terms_text
    digest = identity.digest(study.folder, "wording", text)
    with events.locked(study):
        Wording.objects.get_or_create(digest=digest, defaults={"study": study, "text": text})
        accepted = {"licence": study.licence, "version": study.consent_version, "terms": study.terms}
        return _answer(speaker, analysis=analysis, release=release, wording=digest, **accepted)


def state(speaker: Speaker, *, analysis: bool, release: bool) -> Decision:
    """Record the team's word for what an imported speaker agreed to, under the study's present licence."""
    with events.locked(speaker.study):
        licence = Study.objects.values_list("licence", flat=True).get(pk=speaker.study_id)
        return _answer(speaker, analysis=analysis, release=release, licence=licence)


def restrict(speaker: Speaker, *, analysis: bool = True, release: bool = True) -> None:
    """Record a refusal of each use that is false. The rest of the person's consent stays as it was."""
    with events.locked(speaker.study):
        last = latest(speaker)
        kept = {name: getattr(last, name) for name in record.CONSENT_FIELDS}
        lowered = kept | {"analysis": last.analysis and analysis, "release": last.release and release}
        if lowered != kept:
            _decide(speaker, **lowered)


def keep_strictest(speakers: QuerySet[Speaker]) -> None:
    """Call this before deleting speakers. Everyone merged with them keeps the refusals that they shared."""
    heads = {merged_into or pk for pk, merged_into in speakers.values_list("pk", "merged_into")}
    merged = Speaker.objects.filter(merged_into__in=heads).values_list("merged_into", flat=True)
    for head in Speaker.objects.filter(pk__in=merged):
        group = [head, *head.merged.all()]
        answers = _answers(head.study, group)
        all_agreed = all(answer.release for answer in answers.values())
        for speaker in group:
            # A yes under earlier terms may stay, since it allows nothing today.
            release = head.consent_release or (all_agreed and not covers(answers[speaker.pk], head.study))
            restrict(speaker, analysis=head.consent_analysis, release=release)


def hold(recordings: QuerySet[Recording], *, leaving: str) -> None:
    """Let takes keep the refusals of the person whom they are `leaving`: "speaker" or "sitting__speaker".

    They stay held until whoever has them says yes.
    """
    for use in USES:
        recordings.filter(**{f"{leaving}__consent_{use}": False}).update(**{f"held_from_{use}": True})


def _answer(speaker: Speaker, **answer: Any) -> Decision:
    decision = _decide(speaker, **answer)
    for use in USES:
        held = Recording.objects.filter(speaker=speaker.pk or 0, **{f"held_from_{use}": True})
        if answer[use] and held.update(**{f"held_from_{use}": False}):
            events.changed(speaker.study, [speaker.pk])
    return decision


def _decide(speaker: Speaker, **answer: Any) -> Decision:
    if speaker.pk:  # Waits for this speaker's uploads, and raises if they have withdrawn meanwhile.
        Speaker.objects.select_for_update(no_key=True).values("pk").get(pk=speaker.pk)
    record.append([line := _line(speaker, **answer)])
    if speaker.pk:
        project(speaker.study, [speaker.pk])
        speaker.refresh_from_db(fields=["consent_analysis", "consent_release"])
    return line.decision


def _line(speaker: Speaker, **answer: Any) -> record.Line:
    return record.Line.about(speaker, Kind.CONSENT, record.name_marks(speaker), **answer)


def history(speaker: Speaker) -> QuerySet[Decision]:
    """Return the person's own answers, oldest first. They outlast renamings and undone imports."""
    return record.decisions(speaker.study, Kind.CONSENT).filter(person=speaker.person)


def latest(speaker: Speaker) -> Decision:
    """Return the person's standing answer."""
    found = _last_answer(speaker.study.folder, speaker.person)
    return found[0] if found else _unrecorded(speaker)


@prepared
def _last_answer(study_folder: UUID, person: str) -> QuerySet[Decision]:
    return Decision.objects.filter(study_folder=study_folder, person=person, kind=Kind.CONSENT).reverse()[:1]


def _unrecorded(speaker: Speaker) -> Decision:
    """Someone of whom the record has nothing, such as a row that a script made, has only their columns."""
    answer = {"analysis": speaker.consent_analysis, "release": speaker.consent_release}
    return Decision(licence=speaker.study.licence, **answer)


def words_read(decision: Decision) -> str:
    """Return what the person read. It is empty if that was written after the backup now restored."""
    return Wording.objects.filter(digest=decision.wording).values_list("text", flat=True).first() or ""


def covers(decision: Decision, study: Study) -> bool:
    """Return whether an answer was given to the study's present terms.

    A person accepts a text and a licence. The team's word for someone is tied to the licence alone, and
    a blank licence covers no other.
    """
    return decision.terms == study.terms if decision.terms else decision.licence == study.licence


def must_be_asked(speaker: Speaker) -> bool:
    """Return whether the terms have changed since the person last answered."""
    return not covers(latest(speaker), speaker.study)


def lapsed(study: Study) -> list[Speaker]:
    """Return those who agreed to release, but under other terms than the study's present ones."""
    speakers = list(study.speakers.filter(consent_release=False).order_by("name"))
    answers = _answers(study, speakers)
    return [s for s in speakers if answers[s.pk].release and not covers(answers[s.pk], study)]


def anyone_refused(study: Study) -> bool:
    return record.decisions(study, Kind.CONSENT).exclude(analysis=True, release=True).exists()


def absent_refusers(study: Study) -> int:
    """Count the people who refused both uses and whom only the record knows. Their files stay out."""
    present = study.speakers.values("person")
    withdrawn = record.decisions(study, Kind.WITHDRAWAL).values("person")
    rows = record.decisions(study, Kind.CONSENT).exclude(person__in=present).exclude(person__in=withdrawn)
    standing = {person: any(answer) for person, *answer in rows.values_list("person", *USES)}
    return sum(not agreed for agreed in standing.values())


def confirm_licence(study: Study) -> int:
    """Record the team's word that its imported speakers' consent covers the present licence too.

    Returns for how many speakers. Contributors answer for themselves, and a refusal stays one.
    """
    with events.locked(study):
        speakers = [speaker for speaker in lapsed(study) if not speaker.contributes]
        answers = _answers(study, speakers)
        stated = {"release": True, "licence": study.licence}
        record.append([_line(one, analysis=answers[one.pk].analysis, **stated) for one in speakers])
        project(study)
    return len(speakers)


def project(study: Study, speaker_ids: Iterable[int] | None = None) -> None:
    """Work out the consent columns of these speakers, or of all, from the record. Hold the study's lock.

    Release holds only under the terms that were accepted. Merged speakers share the strictest answer.
    """
    study = Study.objects.get(pk=study.pk)
    rows = study.speakers.all()
    if speaker_ids is not None:
        named = study.speakers.filter(pk__in=list(speaker_ids)).values_list("pk", "merged_into")
        heads = {merged_into or pk for pk, merged_into in named}
        rows = rows.filter(Q(pk__in=heads) | Q(merged_into__in=heads))
    speakers = list(rows)
    answers, groups = _answers(study, speakers), defaultdict(list)
    for speaker in speakers:
        groups[speaker.merged_into_id or speaker.pk].append(speaker)
    altered = []
    for group in groups.values():
        given = [answers[speaker.pk] for speaker in group]
        analysis = all(answer.analysis for answer in given)
        release = all(answer.release and covers(answer, study) for answer in given)
        for speaker in group:
            if (speaker.consent_analysis, speaker.consent_release) != (analysis, release):
                altered.append((speaker, speaker.consent_analysis != analysis))
                speaker.consent_analysis, speaker.consent_release = analysis, release
    columns = ["consent_analysis", "consent_release"]
    Speaker.objects.bulk_update([speaker for speaker, _ in altered], columns, batch_size=IDS_PER_QUERY)
    if altered:
        events.consent_changed.send(Study, study=study, speaker_ids={speaker.pk for speaker, _ in altered})
    # Runs read only what may be analysed, so a change to release alone puts none out of date.
    if heard := [speaker.pk for speaker, analysis_changed in altered if analysis_changed]:
        filed = study.recordings.filter(sitting__speaker__in=heard).values_list("speaker", flat=True)
        events.changed(study, {*heard, *filed.distinct()})


def _answers(study: Study, speakers: Collection[Speaker]) -> dict[int, Decision]:
    rows = record.decisions(study, Kind.CONSENT)
    if len(speakers) <= IDS_PER_QUERY:
        rows = rows.filter(person__in=[speaker.person for speaker in speakers])
    standing = {decision.person: decision for decision in rows}
    return {speaker.pk: standing.get(speaker.person) or _unrecorded(speaker) for speaker in speakers}


def follow_terms(study: Study, **_: Any) -> None:
    project(study)
