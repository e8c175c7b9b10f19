"""The workbench page, and what its script asks for about each clip."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache

from recognizer.data.vocabulary import PRESETS, Word
from recognizer.quantities import RATE
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Study
from speechlab.curation import edits, sentences
from speechlab.curation.selection import DETAILS, Selection

STRETCH = 1000
"""The clips that a page can step through. Their order is fixed when it loads, whatever is decided later."""
HISTORY = 10


@never_cache
@study_view()
def workbench(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = present(study, pk)
    selection, in_queue = Selection(study, request.GET), request.GET.get("from") == "queue"
    if in_queue:
        score = study.suspicions.filter(pk=pk).values_list("score", flat=True).first()
        after = Q(suspicion__score__lt=score) | Q(suspicion__score=score, pk__gt=pk) if score else ~Q(pk=pk)
        following = selection.queue().filter(after)
    else:
        following = selection.recordings().filter(pk__lt=pk)
    back = reverse("curation:queue" if in_queue else "curation:recordings", args=[study.slug])
    setup = {
        "first": shown,
        "ids": [pk, *following.values_list("pk", flat=True)[: STRETCH - 1]],
        "base": reverse("curation:recordings", args=[study.slug]),
        "digits": digit_labels(study),
        "prompted": "prompted" in request.GET,
        "shortest": edits.SHORTEST_CROP / RATE,
    }
    context = {"study": study, "setup": setup, "in_queue": in_queue, "back": f"{back}?{selection.query}"}
    return render(request, "curation/workbench.html", context | {"reasons": sentences.KINDS.values()})


def digit_labels(study: Study) -> dict[str, str]:
    """Return the label that each digit key stands for, in whichever language spells the most of them."""
    resolve = study.vocabulary.resolve

    def spelt(digits: Iterable[Word]) -> dict[str, str]:
        spellings = ((digit.label, text) for digit in digits for text in (*digit.aliases, digit.label))
        return {digit: label for digit, text in spellings if (label := resolve(text))}

    return max((spelt(preset.words) for preset in PRESETS.values()), key=len)


@never_cache
@study_view()
def clip(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return JsonResponse(present(study, pk))


def present(study: Study, pk: int) -> dict[str, Any]:
    """Times are in seconds."""
    recording = get_object_or_404(study.recordings.select_related("sitting__speaker", *DETAILS), pk=pk)
    kinds, suggestion = sentences.kinds_of(recording), sentences.suggestion_for(recording)
    good = known_good(recording, recording.transcript)
    history = recording.edits.select_related(
        *(f"change__{key}" for key in ("user", "undone_by", "speaker", "target"))
    )
    context = {
        "study": study,
        "recording": recording,
        "prompt": next((w["prompt"] for w in study.words if w["label"] == recording.transcript), ""),
        "reasons": sentences.reasons_of(recording),
        "good": good,
        "suggested": known_good(recording, suggestion) if suggestion else None,
        "like": recording.suspicion.like if hasattr(recording, "suspicion") else None,
        "history": [
            (edit.change, sentences.describe(edit.change, before=edit.before))
            for edit in history.order_by("-change")[:HISTORY]
        ],
    }
    ready = recording.state == Recording.State.READY
    return {
        "id": pk,
        "version": recording.version,
        "audio": _audio(study, recording) if ready else None,
        "goodAudio": _audio(study, good) + "?crop" if good else None,
        "automatic": [recording.start / RATE, recording.end / RATE],
        "span": [position / RATE for position in recording.span],
        "suggestion": suggestion,
        "reason": recording.reject_reason or (sentences.KINDS[kinds[0]] if kinds else ""),
        "parts": {
            part: render_to_string(f"curation/clip/{part}.html", context)
            for part in ("heading", "comparisons", "facts")
        },
    }


def known_good(recording: Recording, transcript: str) -> Recording | None:
    """A take that a curator accepted or that no check doubts, by the same speaker if there is one."""
    takes = Recording.objects.filter(study=recording.study_id, transcript=transcript).accepted()
    takes = (
        takes.exclude(pk=recording.pk).exclude(fingerprint=recording.fingerprint).select_related("speaker")
    )
    trusted = takes.filter(Q(status=Recording.Status.ACCEPTED) | Q(suspicion__isnull=True, flags=""))
    own = trusted.filter(speaker=recording.speaker_id).order_by("status", "take")
    return own.first() or next(iter(trusted[:1]), None)


def _audio(study: Study, recording: Recording) -> str:
    return reverse("corpus:audio", args=[study.slug, recording.pk])
