"""The gate that every way into a study asks: may this person, and this take, be stored?"""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db.models import Q

from recognizer.data.speaker_names import speaker_key
from recognizer.errors import CorpusError
from speechlab.corpus import consent, events, identity, record
from speechlab.corpus.models import Decision, Mark, Speaker, Study, new_pseudonym

Kind = Decision.Kind
ERASING = (Kind.ERASURE, Kind.WITHDRAWAL)


class Erased(CorpusError):
    """The person withdrew, or the take was erased. Whoever sent it should drop their copy."""


class TermsChanged(CorpusError):
    """The person has not answered the study's present terms. The take may be sent again once they have."""


def enrol(
    study: Study, *, analysis: bool, release: bool, details: Mapping[str, str], wording: str = ""
) -> Speaker:
    """Create a contributor's speaker, named by their pseudonym, with their answer as in `consent.give`."""
    pseudonym = new_pseudonym()
    with events.locked(study):
        speaker = study.speakers.create(
            name=pseudonym, pseudonym=pseudonym, contributes=True, details=details, consent_analysis=analysis
        )
        consent.give(speaker, analysis=analysis, release=release, wording=wording)
    return speaker


def find_speaker(study: Study, name: str) -> Speaker | None:
    """Return who goes by this name in any spelling, went by it before a renaming, or has it as a pseudonym.

    The exact spelling wins, since two speakers stored by version 0.1 may differ in no other way. Failing
    that, it is the one who has agreed to least.
    """
    digest = identity.name_digest(study.folder, name)
    named = study.speakers.filter(Q(name_digest=digest) | Q(pseudonym=speaker_key(name)))
    renamed = study.speakers.exclude(former_name_digests=[])
    found = list(named) or [speaker for speaker in renamed if digest in speaker.former_name_digests]
    return min(
        found, key=lambda s: (s.name != name, s.consent_analysis, s.consent_release, s.pk), default=None
    )


def namesakes(speaker: Speaker) -> list[Speaker]:
    """Return the other speakers whose names differ from this one's only in their spelling."""
    return list(speaker.study.speakers.filter(name_digest=speaker.name_digest).exclude(pk=speaker.pk))


def withdrawn_names(study: Study, names: Iterable[str]) -> set[str]:
    """Return those of the names, in any spelling, and of the pseudonyms, whose bearer has withdrawn."""
    digests = {name: identity.name_digest(study.folder, name) for name in names}
    marked = record.marked(digests.values(), Kind.WITHDRAWAL)
    gone = (name for name, digest in digests.items() if digest in marked)
    return {name for name in gone if not study.speakers.filter(name=name).exists()}


def admit_speaker(
    study: Study,
    name: str,
    *,
    analysis: bool = True,
    release: bool = True,
    details: Mapping[str, str] | None = None,
) -> Speaker:
    """Find or create the speaker that an import or the API names. Raises `Erased` for one who withdrew.

    `analysis` and `release` are the team's word. A "no" is recorded for a known speaker too, but a "yes"
    never overrides a refusal, even one recorded under that name while the study held no such speaker.
    """
    with events.locked(study):
        if withdrawn_names(study, [name]):
            raise Erased(
                f"{name} has withdrawn from this study. If this is someone else, give them another name."
            )
        if speaker := find_speaker(study, name):
            consent.restrict(speaker, analysis=analysis, release=release)
            return speaker
        earlier = _answer_by_name(study, name)
        analysis, release = analysis and earlier.analysis, release and earlier.release
        speaker = study.speakers.create(name=name, details=details or {}, consent_analysis=analysis)
        consent.state(speaker, analysis=analysis, release=release)
        return speaker


def record_refusal(study: Study, name: str, *, analysis: bool = True, release: bool = True) -> None:
    """Record each "no" that a corpus states, even of someone none of whose files is stored."""
    with events.locked(study):
        if speaker := find_speaker(study, name):
            consent.restrict(speaker, analysis=analysis, release=release)
            return
        earlier = _answer_by_name(study, name)
        if (earlier.analysis and not analysis) or (earlier.release and not release):
            digest = identity.name_digest(study.folder, name)
            answer = {"analysis": analysis and earlier.analysis, "release": release and earlier.release}
            decision = Decision(study_folder=study.folder, person=digest, kind=Kind.CONSENT, **answer)
            record.append([record.Entry(decision, [digest])])


def _answer_by_name(study: Study, name: str) -> Decision:
    """Return the last answer recorded under a name that no speaker now has, or else a "yes" to both uses."""
    marked = Decision.objects.filter(
        marks__digest=identity.name_digest(study.folder, name), kind=Kind.CONSENT
    )
    return marked.last() or Decision(analysis=True, release=True)


def erased_audio(study: Study, checksums: Iterable[str]) -> set[str]:
    """Return those of these files' SHA-256s and audio fingerprints that belong to erased takes."""
    digests = {identity.digest(study.folder, "audio", checksum): checksum for checksum in checksums}
    return {digests[digest] for digest in record.marked(digests, *ERASING)}


def check_upload(study: Study, speaker: Speaker, client_id: UUID | None, sha256: str) -> None:
    """Raise `Erased` or `TermsChanged` unless this take may be stored. `study` must be freshly read."""
    digests = (
        identity.digest(study.folder, "audio", sha256),
        identity.digest(study.folder, "upload", client_id),
    )
    marks = Mark.objects.filter(
        digest__in=digests, decision__person=speaker.person, decision__kind__in=ERASING
    )
    if marks.exists():
        raise Erased("This take has been erased.")
    if speaker.contributes and not consent.covers(consent.latest(speaker), study):
        raise TermsChanged("The study's terms have changed. Read them before you record more.")


def has_withdrawn(study_folder: UUID, pseudonym: str) -> bool:
    """Return whether the record says that this person withdrew, or that their study was deleted."""
    persons = [identity.digest(study_folder, "person", pseudonym), ""]
    final = [Kind.WITHDRAWAL, Kind.DELETION]
    return Decision.objects.filter(study_folder=study_folder, person__in=persons, kind__in=final).exists()
