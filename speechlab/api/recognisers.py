"""Routes for the recognisers that curators keep under a name."""

import struct
from typing import Annotated, Any, Literal

from django.http import Http404
from ninja import File, Form, Router, Schema, UploadedFile
from pydantic import Field

from recognizer.quantities import RATE
from speechlab.api import schemas
from speechlab.api.authentication import Call
from speechlab.api.studies import RECOGNITIONS_A_MINUTE
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_for
from speechlab.corpus.models import Role
from speechlab.experiments import serving

AU_ENCODINGS = {"mulaw": 1, "alaw": 27}
AU_HEADER = struct.Struct(">4s5I")

router = Router(tags=["recognisers"])


class Kept(Schema):
    name: str
    manner: str
    ready: bool
    threshold: float


class Asked(Schema):
    threshold: Annotated[float, Field(ge=0, le=1)] | None = Field(None, description="In place of its own.")
    length: Annotated[str, Field(pattern=r"^[0-9]{1,3}(-[0-9]{1,3})?$")] | None = Field(
        None, description="How many words a string has, such as `4` or `3-6`."
    )
    encoding: Literal["mulaw", "alaw"] | None = Field(None, description="Of G.711 audio without a header.")


class Found(Schema):
    word: str
    score: float | None
    start: float | None = Field(description="In seconds. Only a spotter gives times.")
    end: float | None


class Answer(Schema):
    word: str | None = Field(description="What was said, with spaces between words. Null if it is not sure.")
    words: list[str] = Field(description="The best guess, whether sure or not. A spotter makes no guess.")
    score: float | None = Field(description="From 0 to 1. From a spotter, the lowest of what it found.")
    candidates: list[schemas.Candidate]
    found: list[Found] = Field(description="Each thing that reached the threshold.")


@router.get("/studies/{slug}/recognisers", response=list[Kept], summary="List the kept recognisers")
def list_kept(request: Call, slug: str) -> Any:
    return study_for(request.auth, slug, Role.VIEWER).recognisers.exclude(name="").order_by("name")


@router.post(
    "/studies/{slug}/recognisers/{name}/recognise",
    response=Answer,
    summary="Recognise with a kept recogniser",
)
def recognise_kept(request: Call, slug: str, name: str, asked: Form[Asked], file: File[UploadedFile]) -> Any:
    """Recognise a word, a string or commands, in anyone's voice. The audio is not stored."""
    study = study_for(request.auth, slug, Role.VIEWER)
    limit("recognitions", request.auth.pk, RECOGNITIONS_A_MINUTE)
    if not (stored := study.recognisers.filter(name=name.lower()).defer("scores_json").first()):
        raise Http404(f"{study} keeps no recogniser called {name!r}.")
    audio, counts = file.read(), [int(count) for count in asked.length.split("-")] if asked.length else None
    if asked.encoding:
        audio = (
            AU_HEADER.pack(b".snd", AU_HEADER.size, len(audio), AU_ENCODINGS[asked.encoding], RATE, 1) + audio
        )
    heard = serving.recognise(stored, audio, asked.threshold, (counts[0], counts[-1]) if counts else None)
    return {
        "word": " ".join(one.word for one in heard if one.word) or None,
        "words": [word for one in heard for word in one.words],
        "score": min((one.score for one in heard if one.score is not None), default=None),
        "candidates": [{"word": word, "cost": cost} for one in heard for word, cost in one.candidates],
        "found": [one for one in heard if one.sure],
    }
