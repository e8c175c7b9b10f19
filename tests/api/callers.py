from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from speechlab.api.models import Token


def caller(user):
    """A client that sends the user's token, and no cookie."""
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})


def audio_file(data, name="take.flac"):
    return SimpleUploadedFile(name, data)
