import pytest

from speechlab.studio.models import Invitation
from tests.studio.visitors import Visitor
from tests.support.studies import make_study


@pytest.fixture
def study(db):
    """Three words, two takes of each, and no speakers yet."""
    made = make_study(speakers=())
    made.words, made.takes = made.words[:3], 2
    made.save()
    return made


@pytest.fixture
def invitation(study):
    return Invitation.objects.create(study=study)


@pytest.fixture
def visitor(invitation):
    return Visitor(invitation)
