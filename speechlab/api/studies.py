"""Routes for studies, their speakers, and recognition."""

from typing import Any

from django.db.models import Count
from django.http import Http404, HttpResponse
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.errors import HttpError

from recognizer.data.vocabulary import Word, read_word_list, to_label, write_word_list
from speechlab.api import schemas
from speechlab.api.authentication import Call
from speechlab.common.throttle import limit
from speechlab.corpus import admission
from speechlab.corpus.access import administrator, studies_of, study_for
from speechlab.corpus.models import Role, Speaker, Study, words_as_json
from speechlab.experiments import live
from speechlab.experiments.downloads import template_set_file

RECOGNITIONS_A_MINUTE = 1200

router = Router(tags=["studies"])


def speaker_named(study: Study, name: str) -> Speaker:
    if not (speaker := admission.find_speaker(study, name)):
        raise Http404(f"{study} has no speaker {name!r}.")
    return speaker.merged_into or speaker


@router.get("/studies", response=list[schemas.StudyOut], summary="List your studies")
def list_studies(request: Call) -> Any:
    return studies_of(request.auth)


@router.post("/studies", response={201: schemas.StudyOut}, summary="Create a study (administrators)")
def create_study(request: Call, asked: schemas.NewStudy) -> Any:
    administrator(request.auth)
    fields: dict[str, Any] = {"title": asked.title or asked.slug, "licence": asked.licence}
    if asked.words:  # through the word list's text form, so that its checks apply
        listed = write_word_list(Word(to_label(text), text) for text in asked.words)
        fields["words"] = words_as_json(read_word_list(listed))
    if not Study.objects.get_or_create(slug=asked.slug, defaults=fields)[1]:
        raise HttpError(409, f"There is a study {asked.slug!r} already.")
    return Status(201, study_for(request.auth, asked.slug, Role.OWNER))


@router.get("/studies/{slug}", response=schemas.StudyOut, summary="Read a study and its words")
def read_study(request: Call, slug: str) -> Study:
    return study_for(request.auth, slug, Role.VIEWER)


@router.get("/studies/{slug}/speakers", response=schemas.Speakers, summary="List speakers")
def list_speakers(request: Call, slug: str, page: Query[schemas.Page]) -> Any:
    study = study_for(request.auth, slug, Role.VIEWER)
    listed = page.of(study.speakers.filter(merged_into=None).order_by("name"))
    counts = dict(study.recordings.accepted().values_list("speaker").annotate(Count("pk")))
    for speaker in listed["items"]:
        speaker.accepted = counts.get(speaker.pk, 0)
    return listed


@router.post("/studies/{slug}/recognise", response=schemas.RecognitionOut, summary="Recognise a word")
def recognise(
    request: Call, slug: str, asked: Form[schemas.WordToRecognise], file: File[UploadedFile]
) -> Any:
    """Match the audio against the speaker's accepted recordings. It is not stored."""
    study = study_for(request.auth, slug, Role.VIEWER)
    limit("recognitions", request.auth.pk, RECOGNITIONS_A_MINUTE)
    heard = live.recognise(speaker_named(study, asked.speaker), file.read(), asked.preset)
    return {
        "word": heard.word,
        "score": heard.score,
        "candidates": [{"word": word, "cost": cost} for word, cost in heard.candidates],
    }


@router.get("/studies/{slug}/template-set", summary="Download a speaker's template set (curators)")
def download_template_set(request: Call, slug: str, speaker: Query[schemas.Name]) -> HttpResponse:
    """An `.npz` file for `recognizer.TemplateSet.load`. The speaker must have agreed to release."""
    return template_set_file(speaker_named(study_for(request.auth, slug, Role.CURATOR), speaker))
