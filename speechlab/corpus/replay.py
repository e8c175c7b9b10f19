"""Brings restored data up to date with the decisions that people made after the backup."""

from collections.abc import Iterable

from speechlab.corpus import consent, erasure, events, identity, record
from speechlab.corpus.models import Decision, Speaker, Study

Kind = Decision.Kind


def replay(entries: Iterable[record.Entry]) -> int:
    """Add the decisions that the database lacks, and carry them out. Returns how many changed anything."""
    known = {entry.key for entry in record.stored_entries()}
    later = {entry.key: entry for entry in entries if entry.key not in known}
    ordered = sorted(later.values(), key=lambda entry: entry.decision.when)
    record.insert(ordered)
    applied = 0
    for study in Study.objects.all():
        with events.locked(study):
            applied += _carry_out(study, [e for e in ordered if e.decision.study_folder == study.folder])
    record.complete_log()
    return applied


def _carry_out(study: Study, entries: list[record.Entry]) -> int:
    if any(entry.decision.kind == Kind.DELETION for entry in entries):
        erasure.delete_study(study)
        return 1
    speakers = {speaker.person: speaker for speaker in study.speakers.all()}
    by_name: dict[str, list[Speaker]] = {}
    for speaker in speakers.values():
        for digest in record.name_marks(speaker):
            by_name.setdefault(digest, []).append(speaker)
    applied = 0
    for decision, marks in entries:
        # Someone whose import was undone and repeated has another pseudonym, but the same name.
        namesakes = {speaker for mark in marks for speaker in by_name.get(mark, ())}
        for speaker in [speakers[decision.person]] if decision.person in speakers else namesakes:
            if study.speakers.filter(pk=speaker.pk).exists():
                applied += _apply(speaker, decision, set(marks))
    consent.project(study)
    return applied


def _apply(speaker: Speaker, decision: Decision, marks: set[str]) -> bool:
    study = speaker.study
    if decision.kind == Kind.WITHDRAWAL:
        erasure.withdraw(speaker)
    elif decision.kind == Kind.ERASURE:
        own = study.recordings.filter(sitting__speaker=speaker)
        checksums = own.values_list("sha256", flat=True)
        erased = [sha for sha in checksums if identity.digest(study.folder, "audio", sha) in marks]
        if not erased:
            return False
        erasure.erase_takes(study, own.filter(sha256__in=erased))
    elif decision.person != speaker.person:
        consent.restrict(speaker, analysis=decision.analysis, release=decision.release)
    return True
