"""Receiving a take.

A take carries its own ticket, not a cookie. So it needs no CSRF token, and it reaches the right speaker even
if it is sent after someone else has sat down at the same computer.
"""

import json
import uuid
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError
from django.db.models import Count, Sum
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from recognizer.errors import AudioError
from speechlab.common.guards import accepts_up_to
from speechlab.common.throttle import client_address, limit
from speechlab.common.tokens import digest
from speechlab.corpus import events, ingest
from speechlab.corpus.models import Erasure, Sitting, Study
from speechlab.studio.models import Contributor
from speechlab.studio.prompts import sitting_size

MAX_TAKE_BYTES = 8 * 2**20
"""Twenty seconds at 192 kHz."""
MAX_CAPTURE_LENGTH = 4000
MAX_STRING_LENGTH = 12
MAX_DEVICE_SETUPS = 50
UPLOADS_A_MINUTE = 600
UPLOADS_A_MINUTE_PER_ADDRESS = 30_000
"""Two hundred people send 6,000, and several times as many while they catch up after an outage."""
TAKES_PER_PROMPT, SPARE_TAKES, MEAN_TAKE_BYTES = 4, 200, 2**20
"""What one contributor may store: room to redo everything a few times."""
STUDIO_FLAGS = ("quiet", "clipped", "noisy", "cut-off")


class TakeForm(forms.Form):
    id = forms.UUIDField()
    audio = forms.FileField()
    transcript = forms.CharField(max_length=1000)
    sitting = forms.IntegerField(min_value=1, required=False)
    device = forms.CharField(required=False)
    capture = forms.CharField(max_length=MAX_CAPTURE_LENGTH, required=False)
    flags = forms.MultipleChoiceField(choices=[(flag, flag) for flag in STUDIO_FLAGS], required=False)
    replaces = forms.UUIDField(required=False)
    after_feedback = forms.BooleanField(required=False)

    def __init__(self, study: Study, *data: Any) -> None:
        super().__init__(*data)
        self.study = study

    def clean_transcript(self) -> tuple[str, ...]:
        words = tuple(self.cleaned_data["transcript"].split(" "))
        if unknown := set(words) - set(self.study.labels):
            raise forms.ValidationError(f"{min(unknown)!r} is not one of this study's words.")
        if len(words) > MAX_STRING_LENGTH:
            raise forms.ValidationError(f"A take may hold {MAX_STRING_LENGTH} words.")
        return words

    def clean_capture(self) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            capture = json.loads(self.cleaned_data["capture"] or "{}")
            # What a database's JSON cannot hold: NaN, lone surrogates and the null character.
            text = json.dumps(capture, allow_nan=False, ensure_ascii=False).encode()
            flat = isinstance(capture, dict) and not any(isinstance(v, dict | list) for v in capture.values())
            if flat and rb"\u0000" not in text:
                return capture
        raise forms.ValidationError("This must be a JSON object of plain values.")


def _refuse(status: int, message: str) -> JsonResponse:
    return JsonResponse({"error": message}, status=status)


def _gone() -> JsonResponse:
    return _refuse(410, "This speaker's recordings have been erased.")


@login_not_required
@csrf_exempt
@accepts_up_to(MAX_TAKE_BYTES)
@require_POST
def upload(request: HttpRequest) -> JsonResponse:
    """201 or 200: stored now or before. 410: the speaker is erased. After anything else, keep the take."""
    limit("uploads from this address", client_address(request), UPLOADS_A_MINUTE_PER_ADDRESS)
    ticket = request.headers.get("Authorization", "").removeprefix("Bearer ")
    known = Contributor.objects.select_related("speaker__study").filter(ticket_digest=digest(ticket))
    if not (contributor := known.first()):
        return _gone() if _was_erased(ticket) else _refuse(403, "This server does not know the speaker.")
    limit("uploads", contributor.pk, UPLOADS_A_MINUTE)
    form = TakeForm(contributor.study, request.POST, request.FILES)
    if not form.is_valid():
        return _refuse(400, " ".join(f"{field}: {errors[0]}" for field, errors in form.errors.items()))
    take = form.cleaned_data
    if not _has_room(contributor, take["id"], take["audio"].size):
        return _refuse(409, "You have stored as much as this study allows. Delete some takes to make room.")
    redone = {"client_id": take["replaces"], "original_transcript": " ".join(take["transcript"])}
    try:
        _, new = ingest.receive(
            _sitting(contributor, take["sitting"] or 1, take["device"], take["capture"]),
            take["audio"].read(),
            take["transcript"],
            client_id=take["id"],
            replaces=take["replaces"] and contributor.recordings.filter(**redone).first(),
            prompted_by_recognition=take["after_feedback"],
            flags=take["flags"],
        )
    except AudioError as error:
        return _refuse(400, f"The take was refused: {error}.")
    except (Sitting.DoesNotExist, IntegrityError):
        if known.exists():
            raise
        return _gone()
    return JsonResponse({"stored": take["id"]}, status=201 if new else 200)


def _was_erased(ticket: str) -> bool:
    """Only a logged erasure tells browsers to drop takes. A server on the wrong database must not."""
    with suppress(ValueError):
        folder, pseudonym, _ = ticket.split(".")
        erasures = Erasure.objects.filter(study_folder=uuid.UUID(folder), sha256="")
        return pseudonym.isalnum() and erasures.filter(pseudonym__in=[pseudonym, ""]).exists()
    return False


def _has_room(contributor: Contributor, client_id: uuid.UUID, size: int) -> bool:
    study = contributor.study
    most = TAKES_PER_PROMPT * sitting_size(study) * study.sittings + SPARE_TAKES
    own = contributor.recordings
    used = own.aggregate(takes=Count("pk"), size=Sum("size"), length=Sum("length"))
    # A compressed file can be far smaller than its telephone-band copy, of two bytes a sample.
    total = size + (used["size"] or 0) + 2 * (used["length"] or 0)
    fits = used["takes"] < most and total <= most * MEAN_TAKE_BYTES
    return fits or own.filter(client_id=client_id).exists()


def _sitting(contributor: Contributor, number: int, device: str, capture: dict[str, Any]) -> Sitting:
    """A row for each numbered sitting and set-up. Takes describe theirs, so recording needs no network."""
    speaker = contributor.speaker
    name, device = str(min(number, speaker.study.sittings)), device[:100]

    def find() -> Sitting | None:
        rows = list(speaker.sittings.filter(name=name).order_by("pk"))
        same = (row for row in rows if (row.device, row.capture) == (device, capture))
        return next(same, rows[-1] if len(rows) >= MAX_DEVICE_SETUPS else None)

    if sitting := find():
        return sitting
    with events.locked(speaker.study):
        return find() or speaker.sittings.create(name=name, device=device, capture=capture)
