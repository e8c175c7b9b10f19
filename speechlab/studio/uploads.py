"""Receiving a take.

A take carries its own ticket, not a cookie. So it needs no CSRF token, and it reaches the right speaker even
if it is sent after someone else has sat down at the same computer.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from recognizer.errors import AudioError
from speechlab.common.guards import accepts_up_to
from speechlab.common.prepared import prepared
from speechlab.common.throttle import client_address, limit
from speechlab.corpus import admission, events, ingest
from speechlab.corpus.models import Recording, Sitting, Study
from speechlab.studio import contributors, prompts
from speechlab.studio.models import Contributor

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
WAYS_OF_PROMPTING = ("text", "picture", "speech")
NEW_TERMS = 428


@dataclass(frozen=True)
class Usage:
    """What a contributor has stored: takes, their bytes, and their telephone-band samples."""

    takes: int = 0
    size: int = 0
    length: int = 0


class TakeForm(forms.Form):
    id = forms.UUIDField()
    audio = forms.FileField()
    transcript = forms.CharField(max_length=1000)
    prompt = forms.CharField(required=False)
    prompted_by = forms.CharField(required=False)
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

    def clean_prompt(self) -> str:
        """Refuse the answer to a prompt that the study no longer has, such as one in another language."""
        shown, words = self.cleaned_data["prompt"], self.cleaned_data.get("transcript")
        present = prompts.wording(self.study)(" ".join(words or ()))
        if (
            words
            and shown not in ("", present)
            and self.study.vocabulary.transcribe(tuple(shown.split())) != words
        ):
            raise forms.ValidationError("The study's words have changed since this take was prompted.")
        return shown or present

    def clean_prompted_by(self) -> list[str]:
        ways = self.cleaned_data["prompted_by"].split() or ["text"]
        if not set(ways) <= set(WAYS_OF_PROMPTING):
            raise forms.ValidationError(f"This may hold {', '.join(WAYS_OF_PROMPTING)}.")
        return [way for way in WAYS_OF_PROMPTING if way in ways]

    def clean_capture(self) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            capture = json.loads(self.cleaned_data["capture"] or "{}")
            # What a database's JSON cannot hold: NaN, lone surrogates and the null character.
            text = json.dumps(capture, allow_nan=False, ensure_ascii=False).encode()
            flat = isinstance(capture, dict) and not any(
                isinstance(v, (dict, list)) for v in capture.values()
            )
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
    """Store a take, and answer 201, or 200 if it was stored before.

    410 means that the take or its speaker is erased. After any other answer the browser keeps the take.
    """
    limit("uploads from this address", client_address(request), UPLOADS_A_MINUTE_PER_ADDRESS)
    ticket = request.META.get("HTTP_AUTHORIZATION", "").removeprefix("Bearer ")
    if not (contributor := contributors.with_ticket(ticket)):
        return _gone() if _was_erased(ticket) else _refuse(403, "This server does not know the speaker.")
    limit("uploads", contributor.pk, UPLOADS_A_MINUTE)
    form = TakeForm(contributor.study, request.POST, request.FILES)
    if not form.is_valid():
        return _refuse(400, " ".join(f"{field}: {errors[0]}" for field, errors in form.errors.items()))
    take = form.cleaned_data
    used = Usage(*next(iter(_usage(contributor.speaker_id)), ()))
    if not _has_room(contributor, used, take["id"], take["audio"].size):
        return _refuse(409, "You have stored as much as this study allows. Delete some takes to make room.")
    number = min(take["sitting"] or 1, contributor.study.sittings)
    try:
        _, new = ingest.receive(
            _sitting(contributor, number, take["device"], take["capture"]),
            take["audio"].read(),
            take["transcript"],
            client_id=take["id"],
            replaces=_replaced(contributor, " ".join(take["transcript"]), take["replaces"], number),
            prompted_by_recognition=take["after_feedback"],
            flags=take["flags"],
            prompt=take["prompt"],
            prompted_by=take["prompted_by"],
        )
    except admission.Erased as error:
        return _refuse(410, str(error))
    except admission.TermsChanged as error:
        return _refuse(NEW_TERMS, str(error))
    except AudioError as error:
        return _refuse(400, f"The take was refused: {error}.")
    except (Sitting.DoesNotExist, IntegrityError):
        if contributors.with_ticket(ticket):
            raise
        return _gone()
    # The count tells a recorder that another device has stored takes too.
    return JsonResponse({"stored": take["id"], "takes": used.takes + new}, status=201 if new else 200)


def _replaced(
    contributor: Contributor, transcript: str, redone: uuid.UUID | None, sitting: int
) -> Recording | None:
    if redone and (own := contributor.recordings.filter(client_id=redone, original_transcript=transcript)):
        return own[0]
    return prompts.surplus_of(contributor, transcript, sitting)


@prepared
def _usage(speaker_id: int) -> QuerySet[Recording, Any]:
    own = Recording.objects.filter(sitting__speaker=speaker_id).values("sitting__speaker")
    return own.annotate(Count("pk"), Sum("size"), Sum("length")).values_list(
        "pk__count", "size__sum", "length__sum"
    )


@prepared
def _sittings(speaker_id: int, name: str) -> QuerySet[Sitting]:
    return Sitting.objects.filter(speaker=speaker_id, name=name).order_by("pk")


def _was_erased(ticket: str) -> bool:
    """Only a logged erasure tells browsers to drop takes. A server on the wrong database must not."""
    with suppress(ValueError):
        folder, pseudonym, _ = ticket.split(".")
        return pseudonym.isalnum() and admission.has_withdrawn(uuid.UUID(folder), pseudonym)
    return False


def _has_room(contributor: Contributor, used: Usage, client_id: uuid.UUID, size: int) -> bool:
    most = TAKES_PER_PROMPT * prompts.study_size(contributor.study) + SPARE_TAKES
    # A compressed file can be far smaller than its telephone-band copy, of two bytes a sample.
    total = size + used.size + 2 * used.length
    fits = used.takes < most and total <= most * MEAN_TAKE_BYTES
    return fits or contributor.recordings.filter(client_id=client_id).exists()


def _sitting(contributor: Contributor, number: int, device: str, capture: dict[str, Any]) -> Sitting:
    """Return the row of a sitting and set-up. Takes describe theirs, so recording needs no network."""
    speaker = contributor.speaker
    name, device = str(number), device[:100]

    def find() -> Sitting | None:
        rows = _sittings(speaker.pk, name)
        for row in rows:
            row.speaker = speaker
        same = (row for row in rows if (row.device, row.capture) == (device, capture))
        return next(same, rows[-1] if len(rows) >= MAX_DEVICE_SETUPS else None)

    if sitting := find():
        return sitting
    with events.locked(speaker.study):
        return find() or speaker.sittings.create(name=name, device=device, capture=capture)
