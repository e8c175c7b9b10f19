"""Brings the database up to date with a log: after a restore, and after a request that was never saved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from speechlab.corpus import consent, erasure, events, identity, record
from speechlab.corpus.identity import TakeAudio
from speechlab.corpus.models import Decision, Speaker, Study
from speechlab.corpus.record import Line

Kind = Decision.Kind


def replay(lines: Iterable[Line]) -> int:
    """Add the decisions that a restored database lacks, and carry them out. Returns how many applied."""
    later = record.missing(lines)
    record.insert(later)
    applied = 0
    for study in Study.objects.all():
        with events.locked(study):
            applied += _carry_out(
                study, [line for line in later if line.decision.study_folder == study.folder]
            )
    record.complete_log()
    return applied


def settle(study: Study) -> bool:
    """Deal with each line whose request failed after logging it, and return whether there was any.

    A refusal or an erasure is completed. A yes or a renaming is voided, so that no restore carries it out.
    """
    if not record.unsaved_lines(study):
        return False
    with events.locked(study):  # Whoever is still writing one of them holds this until they have finished.
        if not Study.objects.filter(pk=study.pk).exists():
            return True
        lines = record.unsaved_lines(study)
        answered = dict(record.decisions(study, Kind.CONSENT).values_list("person", "when"))
        completed = []
        for line in lines:
            decision = line.decision
            if decision.kind not in record.NAMING_KINDS or _is_first_refusal(study, decision):
                record.insert([line])
                completed.append(line)
                continue
            if (
                decision.kind == Kind.CONSENT
                and answered.get(decision.person, decision.when) <= decision.when
            ):
                absent = Speaker(study=study, person=decision.person, consent_release=True)
                speaker = study.speakers.filter(person=decision.person).first() or absent
                consent.restrict(speaker, analysis=decision.analysis, release=decision.release)
            record.void(line)
        _carry_out(study, completed)
    return bool(lines)


def settle_all(**_: Any) -> None:
    for study in Study.objects.all():
        settle(study)


def _is_first_refusal(study: Study, decision: Decision) -> bool:
    """With no earlier answer to narrow, the line itself must stand, since it alone has their names."""
    refuses = decision.kind == Kind.CONSENT and not (decision.analysis and decision.release)
    return refuses and not record.decisions(study, Kind.CONSENT).filter(person=decision.person).exists()


def _carry_out(study: Study, lines: Sequence[Line]) -> int:
    """Apply lines that the record has just gained, and return how many concerned something in the study."""
    if not lines:
        return 0
    if any(line.decision.kind == Kind.DELETION for line in lines):
        erasure.delete_study(study, recorded=True)
        return 1
    people = _People(study)
    people.give_up_names(lines)
    applied = sum(people.share_refusal(line) for line in lines if line.decision.kind == Kind.CONSENT)
    consent.project(study)
    erasing = [line for line in lines if line.decision.kind in (Kind.ERASURE, Kind.WITHDRAWAL)]
    recording_ids, speaker_ids, withdrawal = set[int](), set[int](), False
    for line, takes in zip(erasing, _listed_takes(study, erasing), strict=True):
        withdrawal |= line.decision.kind == Kind.WITHDRAWAL
        gone = people.withdrawn_by(line) if line.decision.kind == Kind.WITHDRAWAL else []
        if gone and line.from_first_version:  # Only the restored merges can say whom it took along.
            erasure.withdraw(gone[0])
        recording_ids |= takes
        speaker_ids |= {speaker.pk for speaker in gone}
        applied += bool(takes or gone)
    if recording_ids or withdrawal:
        erasure.erase_recorded(study, recording_ids, speaker_ids, withdrawal=withdrawal)
    return applied


def _listed_takes(study: Study, lines: Sequence[Line]) -> list[set[int]]:
    """Return the ids of the takes that each line lists.

    An imported take is known by its audio, whoever has it. An upload is known by its id, since another may
    have the same bytes. Version 0.1 listed no ids, only one checksum to a line.
    """
    listing = defaultdict(list)
    for index, line in enumerate(lines):
        for mark in line.marks:
            listing[mark].append(index)
    takes = [set[int]() for _ in lines]
    rows = study.recordings.values_list("pk", "client_id", "sitting__speaker__person", *TakeAudio._fields)
    for pk, client_id, person, *audio in rows.iterator() if lines else ():
        copies = {
            index for mark in TakeAudio(*audio).barred_by(study.folder) for index in listing.get(mark, ())
        }
        if client_id:
            copies = {i for i in copies if len(lines[i].marks) == 1 and lines[i].decision.person == person}
            copies.update(listing.get(identity.digest(study.folder, "upload", client_id), ()))
        for index in copies:
            takes[index].add(pk)
    return takes


class _People:
    """Finds the speakers whom a line is about.

    Its key does, but version 0.2 gave a new key to someone whose import was undone and repeated. So their
    names count too, as the whole record has them and not as the restored rows do.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.by_key = {speaker.person: speaker for speaker in study.speakers.all()}
        self.by_name = defaultdict[str, list[Speaker]](list)
        for speaker in self.by_key.values():
            for name in () if speaker.contributes else record.recorded_names(study, speaker.person):
                self.by_name[name].append(speaker)
        self.nobody = identity.name_digest(study.folder, UNKNOWN_SPEAKER)

    def give_up_names(self, lines: Sequence[Line]) -> None:
        """A speaker whose restored name has since become someone else's goes by their pseudonym."""
        renamed = {line.decision.person for line in lines if line.decision.kind == Kind.NAMING}
        for speaker in (self.by_key[person] for person in renamed & self.by_key.keys()):
            name = speaker.name_digest
            others = (line for line in lines if line.decision.person != speaker.person)
            if (
                speaker not in self.by_name[name]
                and name != self.nobody
                and any(name in line.marks for line in others)
            ):
                speaker.name = speaker.pseudonym
                speaker.save(update_fields=["name", "name_digest"])

    def share_refusal(self, line: Line) -> bool:
        """Pass a refusal on to the same person under another key. Return whether it concerns anyone."""
        decision = line.decision
        if decision.person in self.by_key:
            return True
        namesakes = self._namesakes(line.marks)
        for speaker in namesakes:
            consent.restrict(speaker, analysis=decision.analysis, release=decision.release)
        return bool(namesakes)

    def withdrawn_by(self, line: Line) -> list[Speaker]:
        if not (speaker := self.by_key.get(line.decision.person)):
            return self._namesakes(set(line.marks) - {self.nobody})
        return [speaker]

    def _namesakes(self, marks: Iterable[str]) -> list[Speaker]:
        return list({speaker for mark in marks for speaker in self.by_name.get(mark, ())})
