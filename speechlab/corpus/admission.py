"""The gate that every way into a study asks: may this person, and this take, be stored?"""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db.models import Q, QuerySet

from recognizer.data.speaker_names import UNKNOWN_SPEAKER, speaker_key
from recognizer.errors import CorpusError
from speechlab.common.prepared import prepared
from speechlab.corpus import consent, events, identity, record
from speechlab.corpus.identity import TakeAudio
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


def identify(study: Study, name: str) -> Speaker:
    """Return who goes by this name in any spelling, went by it before a renaming, or has it as a pseudonym.

    If the study holds no such speaker, the result is unsaved, and has any answer that is on record.
    The exact spelling wins, since two speakers stored by version 0.1 may differ in no other way. Failing
    that, it is the one who has agreed to least.
    """
    digest = identity.name_digest(study.folder, name)
    if named := study.speakers.filter(Q(name_digest=digest) | Q(pseudonym=speaker_key(name))):
        return min(named, key=lambda s: (s.name != name, s.consent_analysis, s.consent_release, s.pk))
    if (person := record.bearer(study, digest)) and (renamed := study.speakers.filter(person=person).first()):
        return renamed
    absent = Speaker(study=study, name=name, name_digest=digest, consent_release=True)
    absent.person = person or identity.person_key(study.folder, absent.pseudonym)
    if person:
        answer = consent.latest(absent)
        absent.consent_analysis, absent.consent_release = answer.analysis, answer.release
    return absent


def find_speaker(study: Study, name: str) -> Speaker | None:
    """Return the speaker whom `identify` finds, if the study holds them."""
    speaker = identify(study, name)
    return speaker if speaker.pk else None


def namesakes(speaker: Speaker) -> list[Speaker]:
    """Return the other speakers whose names differ from this one's only in their spelling."""
    return list(speaker.study.speakers.filter(name_digest=speaker.name_digest).exclude(pk=speaker.pk))


def withdrawn_names(study: Study, names: Iterable[str]) -> set[str]:
    """Return those of the names, in any spelling, and of the pseudonyms, whose bearer has withdrawn."""
    gone = _marked_names(study, (name for name in names if not _is_nobody(name)), Kind.WITHDRAWAL)
    return {name for name in gone if not study.speakers.filter(name=name).exists()}


def known_names(study: Study, names: Iterable[str]) -> set[str]:
    """Return those of the names for which the record may have an answer."""
    return _marked_names(study, names, *record.NAMING_KINDS)


def _marked_names(study: Study, names: Iterable[str], *kinds: str) -> set[str]:
    digests = {name: identity.name_digest(study.folder, name) for name in names}
    marked = record.marked(digests.values(), *kinds)
    return {name for name, digest in digests.items() if digest in marked}


def _is_nobody(name: str) -> bool:
    """The name for unnamed speakers is no person's own, so no withdrawal bars it and nobody keeps it."""
    return speaker_key(name) == UNKNOWN_SPEAKER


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
        if (speaker := identify(study, name)).pk:
            consent.restrict(speaker, analysis=analysis, release=release)
            return speaker
        analysis, release = analysis and speaker.consent_analysis, release and speaker.consent_release
        if _is_nobody(name):  # These may be other people than last time, so only the refusals carry over.
            speaker.person = ""
        speaker.details, speaker.consent_analysis, speaker.consent_release = details or {}, analysis, release
        speaker.save()
        consent.state(speaker, analysis=analysis, release=release)
        return speaker


def record_refusal(study: Study, name: str, *, analysis: bool = True, release: bool = True) -> None:
    """Record each "no" that a corpus states, even of someone none of whose files is stored."""
    with events.locked(study):
        consent.restrict(identify(study, name), analysis=analysis, release=release)


def rename(speaker: Speaker, name: str, *, keep_former: bool) -> None:
    """Change a speaker's name, in the record too. Hold the study's lock.

    They take on any refusal that was recorded under the new name. A name that they give up, by undoing a
    renaming, keeps any refusal that was stated while they had it.
    """
    study, former_name, former = speaker.study, speaker.name, speaker.name_digest
    if not (earlier := identify(study, name)).pk:
        consent.restrict(speaker, analysis=earlier.consent_analysis, release=earlier.consent_release)
    names = record.name_marks(speaker)
    speaker.name = name
    speaker.save(update_fields=["name", "name_digest"])
    given_up = former != speaker.name_digest and (not keep_former or _is_nobody(former_name))
    names = (names - {former} if given_up else names) | {speaker.name_digest}
    stated = consent.history(speaker).filter(marks__digest=former).last()
    record.append([record.Line.about(speaker, Kind.NAMING, names)])
    if given_up and stated and not keep_former and not find_speaker(study, former_name):
        record_refusal(study, former_name, analysis=stated.analysis, release=stated.release)


def erased_audio(study: Study, takes: Iterable[TakeAudio]) -> set[TakeAudio]:
    """Return those of the takes that hold the audio of an erased one."""
    if not record.decisions(study, *ERASING).exists():
        return set()
    barring = {take: take.barred_by(study.folder) for take in takes}
    marked = record.marked(set().union(*barring.values()), *ERASING)
    return {take for take, digests in barring.items() if digests & marked}


def check_upload(study: Study, speaker: Speaker, client_id: UUID | None, sha256: str) -> None:
    """Raise `Erased` or `TermsChanged` unless this take may be stored. `study` must be freshly read."""
    digests = (
        identity.digest(study.folder, "audio", sha256),
        identity.digest(study.folder, "upload", client_id),
    )
    if _erasures_of_take(speaker.person, *digests):
        raise Erased("This take has been erased.")
    if speaker.contributes and not consent.covers(consent.latest(speaker), study):
        raise TermsChanged("The study's terms have changed. Read them before you record more.")


@prepared
def _erasures_of_take(person: str, audio_digest: str, upload_digest: str) -> QuerySet[Mark, int]:
    marks = Mark.objects.filter(digest__in=[audio_digest, upload_digest])
    return marks.filter(decision__person=person, decision__kind__in=ERASING).values_list("pk", flat=True)


def has_withdrawn(study_folder: UUID, pseudonym: str) -> bool:
    """Return whether the record says that this person withdrew, or that their study was deleted."""
    persons = [identity.person_key(study_folder, pseudonym), ""]
    final = [Kind.WITHDRAWAL, Kind.DELETION]
    return Decision.objects.filter(study_folder=study_folder, person__in=persons, kind__in=final).exists()
