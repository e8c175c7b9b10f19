import io
import wave

import pytest
from django.urls import reverse

from speechlab.corpus.models import Role
from speechlab.corpus.playback import ranged
from tests.support.studies import make_study, member


@pytest.mark.parametrize(
    ("header", "status", "body", "content_range"),
    [
        ("bytes=0-1", 206, b"01", "bytes 0-1/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-99", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, b"", "bytes */10"),
        ("bytes=0-1,4-5", 200, b"0123456789", None),
        ("pages=1", 200, b"0123456789", None),
    ],
)
def test_byte_ranges(rf, header, status, body, content_range):
    response = ranged(rf.get("/", headers={"range": header}), b"0123456789")
    assert (response.status_code, response.content, response.get("Content-Range")) == (
        status,
        body,
        content_range,
    )


def test_a_recording_plays_whole_or_cropped(db, client):
    study = make_study(takes=1)
    client.force_login(member(study, Role.VIEWER))
    study.recordings.update(crop_start=100, crop_end=900)
    recording = study.recordings.first()
    for query, length in (("", recording.length), ("?crop", 800)):
        response = client.get(reverse("corpus:audio", args=[study.slug, recording.pk]) + query)
        with wave.open(io.BytesIO(response.content)) as sound:
            assert (sound.getframerate(), sound.getnframes()) == (8000, length)
