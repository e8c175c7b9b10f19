import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def manage(db, monkeypatch):
    """Run a command in this process, and return what it prints."""
    monkeypatch.setattr("speechlab.corpus.commands.migrate", lambda: None)

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue()

    return run
