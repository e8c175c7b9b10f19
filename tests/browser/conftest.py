import pytest

from tests.support.instance import Instance


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A running instance with an administrator, shared by tests that each keep to a study of their own."""
    made = Instance(tmp_path_factory.mktemp("site"), SPEECHLAB_SETTLE_SECONDS="3600")  # it starts no runs
    made.create_admin()
    yield made.start()
    made.stop()
