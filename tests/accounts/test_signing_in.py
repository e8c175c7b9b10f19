import logging

import pytest
from django.contrib.auth.models import User

from speechlab.accounts import views
from speechlab.accounts.models import SetupLink
from speechlab.accounts.setup import new_setup_path
from speechlab.common import throttle
from speechlab.common.tokens import RedactingFormatter

pytestmark = pytest.mark.django_db
FORM = {"username": "first", "password1": "a long test password", "password2": "a long test password"}


@pytest.fixture(autouse=True)
def _one_window(monkeypatch):
    monkeypatch.setattr(throttle, "time", lambda: 1_800_000_001)


def test_the_setup_link_works_once_and_only_the_newest(client):
    old, path = new_setup_path(), new_setup_path()
    assert SetupLink.objects.get().digest not in path
    assert client.post(old, FORM).status_code == 404
    assert client.post(path, FORM | {"password1": "1234", "password2": "1234"}).status_code == 200
    assert client.post(path, FORM).status_code == 302
    assert client.post(path, FORM | {"username": "second"}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_guessing_a_password_is_slowed_but_a_class_behind_one_address_gets_in(client):
    def attempt(name):
        return client.post("/login/", {"username": name, "password": "wrong"})

    assert {attempt("victim").status_code for _ in range(views.LOGINS_PER_NAME)} == {200}
    refused = attempt(" victim ")
    assert (refused.status_code, int(refused["Retry-After"])) == (429, 299)
    assert {attempt(f"pupil{number}").status_code for number in range(40)} == {200}
    assert client.post("/admin/login/", {"username": "victim", "password": "x"})["Location"] == "/login/"


@pytest.mark.parametrize(("proxies", "expected"), [(0, "10.0.0.1"), (1, "192.0.2.7")])
def test_a_forwarded_address_is_believed_only_from_our_own_proxy(rf, settings, proxies, expected):
    settings.PROXIES = proxies
    request = rf.get("/", REMOTE_ADDR="10.0.0.1", headers={"x-forwarded-for": "made-up, 192.0.2.7"})
    assert throttle.client_address(request) == expected


def test_tokens_stay_out_of_logs_and_referrers(client):
    path = new_setup_path()
    line = RedactingFormatter().format(logging.makeLogRecord({"msg": "Forbidden: %s", "args": (path,)}))
    assert "/t/setup/" in line
    assert path.rpartition("/")[2] not in line
    assert client.get(path)["Referrer-Policy"] == "strict-origin"


def test_an_oversized_body_is_refused_unread(client):
    response = client.post("/login/", {"username": "x"}, CONTENT_LENGTH=str(10**9))
    assert response.status_code == 413
    assert "the limit here is 2.0" in response.json()["error"]
