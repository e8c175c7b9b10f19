"""Routes that upload, list and play recordings."""

from pathlib import PurePath
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.errors import HttpError

from recognizer.audio.preprocess import preprocess
from recognizer.quantities import Words
from speechlab.api import schemas
from speechlab.api.authentication import Call
from speechlab.api.studies import speaker_named
from speechlab.common.throttle import limit
from speechlab.corpus import admission, consent, events, files, ingest
from speechlab.corpus.access import study_for
from speechlab.corpus.identity import TakeAudio
from speechlab.corpus.models import Recording, Role, Sitting, Speaker, Study
from speechlab.corpus.playback import audio_response

UPLOADS_A_MINUTE = 3000
LABELS_LISTED = 20

router = Router(tags=["recordings"])


@router.post(
    "/studies/{slug}/recordings",
    response={200: schemas.RecordingOut, 201: schemas.RecordingOut},
    summary="Upload a recording (curators)",
)
def upload(request: Call, slug: str, about: Form[schemas.Upload], file: File[UploadedFile]) -> Any:
    """Sending the same bytes again is safe: it answers 200 with the first recording.

    The file is preprocessed before the answer, so a run started next includes it.
    """
    study = study_for(request.auth, slug, Role.CURATOR)
    limit("uploads", request.auth.pk, UPLOADS_A_MINUTE)
    words, data = _labels(study, about.words), file.read()
    found = preprocess(data)
    with events.locked(study):
        checksum = files.sha256(data)
        if admission.withdrawn_names(study, [about.speaker]):
            raise HttpError(410, f"{about.speaker} has withdrawn from this study, so nothing was stored.")
        if admission.erased_audio(study, [TakeAudio(checksum, found.fingerprint)]):
            raise HttpError(410, "This recording has been erased from the study, and cannot come back.")
        if speaker := admission.find_speaker(study, about.speaker):
            _check_consent(speaker, about.consent)
        if known := study.recordings.filter(sha256=checksum).order_by("pk").first():
            _check_repeat(known, speaker, words)
            return Status(200, known)
        sitting = _sitting(speaker or _new_speaker(study, about), about.sitting)
        owner = sitting.speaker.merged_into or sitting.speaker
        last = owner.recordings.filter(transcript=" ".join(words)).aggregate(n=Max("take", default=-1))
        take = last["n"] + 1 if about.take is None else about.take
        incoming = ingest.Incoming(data, found, sitting, words, take, PurePath(file.name or "").name)
        ingest.add_batch(study, [incoming])
        return Status(201, study.recordings.get(sha256=checksum))


def _check_repeat(known: Recording, speaker: Speaker | None, words: Words) -> None:
    same_speaker = speaker and (
        known.sitting.speaker == speaker or known.speaker == (speaker.merged_into or speaker)
    )
    if not same_speaker or " ".join(words) not in (known.transcript, known.original_transcript):
        stored = f"recording {known.pk}: {known.speaker} saying {known.transcript!r}"
        raise HttpError(409, f"This file is stored already, as {stored}.")


def _labels(study: Study, said: str) -> Words:
    if not (words := study.vocabulary.transcribe(tuple(said.split()))):
        listed = ", ".join(study.labels[:LABELS_LISTED]) + "…" * (len(study.labels) > LABELS_LISTED)
        raise HttpError(422, f"words: {said!r} is not made of this study's words: {listed}")
    if len(" ".join(words)) > (longest := Recording._meta.get_field("transcript").max_length or 0):
        raise HttpError(422, f"words: the labels come to more than {longest} characters")
    return words


def _new_speaker(study: Study, about: schemas.Upload) -> Speaker:
    absent = admission.identify(study, about.speaker)
    if not absent.consent_analysis or not absent.consent_release:  # They refused before any file was stored.
        _check_consent(absent, about.consent)
    return admission.admit_speaker(study, about.speaker, release=about.consent == "release")


def _check_consent(speaker: Speaker, stated: str) -> None:
    """Consent belongs to the speaker, so an upload can state it but never change it."""
    if not speaker.consent_analysis:
        raise HttpError(409, f"{speaker} has not agreed to analysis, so nothing can be added for them.")
    if speaker.contributes and consent.must_be_asked(speaker):
        raise HttpError(409, f"{speaker} has not yet agreed to the study's present terms.")
    # Their own answer and what holds today differ after a merge or a change of licence. Either will do.
    if (stated == "release") not in (speaker.consent_release, consent.latest(speaker).release):
        given = "release" if speaker.consent_release else "analysis"
        raise HttpError(409, f"The consent on record for {speaker} is {given!r}, not {stated!r}.")


def _sitting(speaker: Speaker, name: str) -> Sitting:
    return speaker.sittings.filter(name=name).first() or speaker.sittings.create(name=name)


@router.get("/studies/{slug}/recordings", response=schemas.Recordings, summary="List recordings")
def list_recordings(request: Call, slug: str, wanted: Query[schemas.RecordingFilter]) -> Any:
    study = study_for(request.auth, slug, Role.VIEWER)
    rows = study.recordings.select_related("speaker", "sitting").order_by("pk")
    if wanted.speaker:
        rows = rows.filter(speaker=speaker_named(study, wanted.speaker))
    if wanted.words:
        rows = rows.filter(transcript=" ".join(_labels(study, wanted.words)))
    return wanted.of(rows.filter(status=wanted.status) if wanted.status else rows)


@router.get("/studies/{slug}/recordings/{int:id}", response=schemas.RecordingOut, summary="Read a recording")
def read_recording(request: Call, slug: str, id: int) -> Recording:
    return get_object_or_404(study_for(request.auth, slug, Role.VIEWER).recordings, pk=id)


@router.get("/studies/{slug}/recordings/{int:id}/audio", summary="Play a recording, as 8 kHz WAV")
def read_audio(request: Call, slug: str, id: int) -> HttpResponse:
    return audio_response(request, read_recording(request, slug, id))
