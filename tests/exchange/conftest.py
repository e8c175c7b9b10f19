import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from tests.support.studies import work


@pytest.fixture
def manage(db, monkeypatch):
    """Run a command in this process, and return what it prints."""
    monkeypatch.setattr("speechlab.common.commands.migrate", lambda: None)

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue()

    return run


@pytest.fixture
def owner(db, client, django_user_model):
    """The test client, signed in as an administrator."""
    client.force_login(django_user_model.objects.create(username="admin", is_superuser=True))
    return client


@pytest.fixture
def upload(owner):
    """Send one file to a study, or to a new one, and return the address of its preview."""

    def send(data, study=None, name="corpus.zip"):
        address = reverse("exchange:receive", args=[study.slug]) if study else reverse("exchange:new")
        return owner.post(address, {"files": SimpleUploadedFile(name, data)}).url

    return send


@pytest.fixture
def confirm(owner):
    """Import what a preview shows, and return the text of the outcome's page."""

    def start(page, **reading):
        assert owner.post(page, {"start": "", **reading}).status_code == 302
        work(automatic=False)
        return owner.get(page).text

    return start
