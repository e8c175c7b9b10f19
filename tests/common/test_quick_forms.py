"""The quick multipart reader against Django's own."""

import pytest
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from speechlab.common.quick_forms import read_multipart

NAMES = st.sampled_from(["id", "flags", "prompt"])
BYTES = st.lists(st.sampled_from([b"\r\n", b"--", b"\r\n--BoUnD", b"\0", b"\xff", b"RIFF"])).map(b"".join)


def post(fields, audio):
    return RequestFactory().post("/", fields | {"audio": SimpleUploadedFile("take.wav", audio)})


@given(st.dictionaries(NAMES, st.lists(st.text(), min_size=1, max_size=2)), BYTES)
def test_it_reads_what_django_reads(sent, audio):
    fields, files = read_multipart(post(sent, audio))
    assert dict(fields.lists()) == dict(post(sent, audio).POST.lists())
    assert files["audio"].read() == audio


def test_a_body_that_is_cut_short_gives_no_shortened_take(rf):
    whole = post({"id": "1"}, bytes(1000))
    cut = rf.generic("POST", "/", whole.body[:-100], whole.META["CONTENT_TYPE"])
    with pytest.raises(BadRequest):
        read_multipart(cut)
