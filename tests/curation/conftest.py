import pytest

from speechlab.corpus.models import Role
from tests.support.studies import make_study, member


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def curator(study):
    return member(study, Role.CURATOR, "first-curator")


@pytest.fixture
def colleague(study):
    return member(study, Role.CURATOR, "second-curator")


@pytest.fixture
def owner(study):
    return member(study, Role.OWNER, "owner")


@pytest.fixture
def take(study):
    return study.recordings.get(speaker__name="synth-a", transcript="0", take=0)


@pytest.fixture
def browse(client, curator):
    client.force_login(curator)
    return client
