"""Serving audio, with the byte ranges without which Safari will not play it."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from recognizer.audio.telephone import to_wav
from speechlab.corpus import files
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Study

_RANGE = re.compile(r"bytes=(\d{0,12})-(\d{0,12})")


def ranged(request: HttpRequest, data: bytes, content_type: str = "audio/wav") -> HttpResponse:
    """`data`, or the one range of it that the request asks for. No cache may keep a voice."""
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, no-store"}
    asked = _RANGE.fullmatch(request.headers.get("Range", ""))
    if not asked or not any(asked.groups()):
        return HttpResponse(data, content_type, headers=headers)
    first, last = asked.groups()
    start = int(first) if first else max(len(data) - int(last), 0)
    end = min(int(last) + 1, len(data)) if first and last else len(data)
    if start >= end:
        return HttpResponse(status=416, headers=headers | {"Content-Range": f"bytes */{len(data)}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(data)}"
    return HttpResponse(data[start:end], content_type, status=206, headers=headers)


def audio_response(request: HttpRequest, recording: Recording) -> HttpResponse:
    """A recording as telephone-band WAV: all of it, or with `?crop` only the speech."""
    if recording.state != Recording.State.READY:
        raise Http404("This recording has not been preprocessed.")
    samples = files.read_telephone(recording.study, recording.fingerprint)
    return ranged(request, to_wav(samples[slice(*recording.span)] if "crop" in request.GET else samples))


@study_view()
def audio(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return audio_response(request, get_object_or_404(study.recordings, pk=pk))
