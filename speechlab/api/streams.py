"""Distributed recognition: a client fetches a codec, and sends features in place of audio."""

import threading
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from django.http import HttpRequest
from ninja import Query, Router, Schema
from ninja.errors import HttpError

from recognizer.reduction import systems
from recognizer.stages.coding.stream import stream_bytes
from recognizer.systems.recipes import DEFAULT_ENDPOINTS
from recognizer.systems.system import System
from speechlab.common.throttle import limit
from speechlab.corpus import publication
from speechlab.corpus.access import study_for
from speechlab.corpus.models import Role
from speechlab.corpus.source import StudyAudio, as_curated
from speechlab.experiments.runs import require_default_models

if TYPE_CHECKING:
    from recognizer.reduction.receiver import Receiver

MAX_FRAMES = 6000
"""A minute of speech."""
MOST_RECORDINGS = 3000
"""A receiver is trained while its first request waits, so a larger study lends it the earliest takes."""
RECEIVERS_KEPT = 4
TRAININGS_A_MINUTE = 10

router = Router(tags=["streams"])
_receivers: LRUCache[tuple[Any, ...], "Receiver"] = LRUCache(RECEIVERS_KEPT)
_lock, _training = threading.Lock(), threading.Lock()


class Choice(Schema):
    features: str = systems.HALF_RATE
    matcher: str = systems.MATCHER
    endpoints: str = DEFAULT_ENDPOINTS


class Heard(Schema):
    words: list[str]
    lost_packets: int


@router.get("/studies/{slug}/codec", summary="Fetch the codec for feature streams")
def codec(request: HttpRequest, slug: str, choice: Query[Choice]) -> dict[str, Any]:
    """The front end, projection and codebooks with which to make streams. They change with the dataset."""
    return _receiver(request, slug, choice).codec.to_dict()


@router.post(
    "/studies/{slug}/streams",
    response=Heard,
    summary="Recognise a feature stream",
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": {}}}},
)
def recognise_stream(request: HttpRequest, slug: str, choice: Query[Choice]) -> Heard:
    """Recognise one packed feature stream, made with the codec for the same query. Nothing is stored."""
    receiver = _receiver(request, slug, choice)
    if len(request.body) > stream_bytes(receiver.codec.quantiser, MAX_FRAMES):
        raise HttpError(413, f"A stream may hold at most {MAX_FRAMES} frames.")
    heard, lost = receiver.recognise(request.body)
    return Heard(words=list(heard.words), lost_packets=lost)


def _receiver(request: Any, slug: str, choice: Choice) -> "Receiver":
    """Training is deterministic, so every web process arrives at the same codec by itself."""
    from recognizer.reduction.receiver import Receiver
    from recognizer.systems.workspace import Workspace

    study = study_for(request.auth, slug, Role.VIEWER)
    refusing = tuple(study.speakers.filter(consent_release=False).order_by("pk").values_list("pk", flat=True))
    key = study.folder, study.revision, refusing, choice.features, choice.matcher, choice.endpoints
    with _lock:
        if known := _receivers.get(key):
            return known
    require_default_models([System.parse(**choice.dict())])
    limit("new codecs", request.auth.pk, TRAININGS_A_MINUTE)
    with _training:
        with _lock:
            if known := _receivers.get(key):
                return known
        # The codebooks leave the site, and are made from voices.
        earliest = publication.publishable(study.recordings.analysable()).order_by(
            "take", "fingerprint", "pk"
        )
        recordings = as_curated(earliest[:MOST_RECORDINGS])
        receiver = Receiver.train(recordings, Workspace(StudyAudio(study)), **choice.dict())
        with _lock:
            for old in [k for k in _receivers if k[0] == study.folder and k[1] < study.revision]:
                del _receivers[old]  # It may hold a voice that has been withdrawn.
            _receivers[key] = receiver
        return receiver
