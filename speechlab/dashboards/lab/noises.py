"""A study's noise files, and hearing a recording under each condition."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from recognizer.audio.telephone import to_wav
from recognizer.errors import RecognizerError
from recognizer.quantities import Decibels
from recognizer.systems.conditions import DISTORTIONS, OF_VOICES, named_condition
from speechlab.common.guards import accepts_up_to
from speechlab.corpus import erasure, events
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.playback import ranged
from speechlab.corpus.source import StudyAudio, add_noise, as_curated
from speechlab.dashboards.lookups import number

MAX_UPLOAD_BYTES = 100 * 2**20
MAX_NOISES = 100
BABBLE_POOL = 500
"""How many recordings a preview may draw its babble from, so that it plays at once in a large study."""


def level_name(snr: Decibels | None) -> str:
    return "clean" if snr is None else f"{snr:g} dB"


def listening(
    request: HttpRequest,
    study: Study,
    noises: Iterable[str],
    levels: Sequence[Decibels | None],
    channel: str = "none",
    seed: int = 0,
) -> dict[str, Any] | None:
    """What `lab/listening.html` shows: one recording, and its address under each noise and level."""
    rows, after = study.recordings.analysable().order_by("pk"), number(request, "after") or 0
    if not (recording := rows.filter(pk__gt=after).first() or rows.first()):
        return None

    def address(**condition: object) -> str:
        query = {"recording": recording.pk, "channel": channel, "seed": seed} | condition
        return f"{reverse('lab:listen', args=[study.slug])}?{urlencode(query)}"

    return {
        "recording": recording,
        "levels": [level_name(snr) for snr in levels],
        "rows": [
            (noise, [(level_name(snr), address(noise=noise, snr=level_name(snr))) for snr in levels])
            for noise in noises
            if noise not in DISTORTIONS
        ],
        "others": [
            *((phrase, address(noise=name)) for name, phrase in DISTORTIONS.items()),
            ("through a telephone line's filter (G.712)", address(channel="g712")),
            ("through a handset's filter (MIRS)", address(channel="mirs")),
        ],
    }


@study_view()
def listen(request: HttpRequest, study: Study) -> HttpResponse:
    asked, rows = request.GET, study.recordings.analysable()
    try:
        (recording,) = as_curated(rows.filter(pk=int(asked.get("recording", ""))))
        noise = asked.get("noise", "")
        condition = named_condition(
            noise,
            asked.get("snr"),
            as_curated(rows.order_by("fingerprint")[:BABBLE_POOL]) if noise in OF_VOICES else [],
            source := StudyAudio(study),
            asked.get("channel", "none"),
            int(asked.get("seed", 0)),
        )
    except ValueError as error:
        raise Http404(f"There is no such recording or condition: {error}") from error
    return ranged(request, to_wav(condition.apply([recording], source)[0]))


@accepts_up_to(MAX_UPLOAD_BYTES)
@study_view(Role.CURATOR)
@require_POST
def add(request: HttpRequest, study: Study) -> HttpResponse:
    if not (uploads := request.FILES.getlist("noise")):
        messages.error(request, "Choose an audio file first.")
    for upload in uploads:
        try:
            if study.noises.count() >= MAX_NOISES:
                raise RecognizerError(f"a study keeps at most {MAX_NOISES} noises")
            messages.success(
                request, f"{add_noise(study, upload.name or '', upload.read())} is ready to use."
            )
        except RecognizerError as error:
            messages.error(request, f"{upload.name} was not added: {error}.")
    return redirect("lab:index", study.slug)


@study_view(Role.CURATOR)
@require_POST
@transaction.atomic
def remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    events.lock(study)
    noise = get_object_or_404(study.noises, pk=pk)
    for run in study.runs.filter(uncurated_of=None, automatic=False):
        if noise.name in run.settings.noise + run.settings.training_noise:
            messages.error(request, f"{noise} was kept: {run} uses it. Delete that run first.")
            return redirect("lab:index", study.slug)
    noise.delete()
    erasure.discard_unused(study, [noise.sha256], [noise.fingerprint])
    messages.success(request, f"{noise} was removed.")
    return redirect("lab:index", study.slug)
