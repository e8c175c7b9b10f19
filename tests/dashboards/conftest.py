import pytest

from speechlab.corpus.models import Role
from tests.dashboards.staging import WORDS, stage_study
from tests.support.studies import member


@pytest.fixture
def study(db):
    """Six speakers with four takes of three words, who agreed to release, and no audio."""
    staged = stage_study({f"s{number}": [word for word in WORDS for _ in range(4)] for number in range(6)})
    staged.speakers.update(consent_release=True)
    return staged


@pytest.fixture
def curator(client, study):
    client.force_login(member(study, Role.CURATOR))
    return client
