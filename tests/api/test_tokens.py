import io
import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from speechlab.api import authentication
from speechlab.api.models import Token
from speechlab.api.root import api
from speechlab.corpus.models import Role
from tests.api.callers import caller
from tests.support.studies import make_study, member


@pytest.fixture
def user(db):
    return member(make_study(speakers=[]), Role.VIEWER)


def studies(secret):
    return Client().get("/api/studies", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_and_works_until_revoked(client, user):
    client.force_login(user)
    [secret] = set(re.findall(r"slab_[\w-]+", client.post("/tokens/", {"name": "notebook"}).text))
    assert secret not in client.get("/tokens/").text + str(list(Token.objects.values()))
    assert [study["slug"] for study in studies(secret).json()] == ["digits"]
    assert Token.objects.get().last_used
    client.post(f"/tokens/{Token.objects.get().pk}/revoke/")
    assert studies(secret).json() == {"error": "The token is wrong or has been revoked."}


def test_nobody_revokes_another_users_token(client, user):
    secret = Token.issue(user, "mine")
    client.force_login(member(make_study("other", speakers=[]), Role.OWNER))
    assert client.post(f"/tokens/{Token.objects.get().pk}/revoke/").status_code == 404
    assert studies(secret).status_code == 200


def test_a_deactivated_users_token_stops_working(user):
    secret = Token.issue(user, "mine")
    user.is_active = False
    user.save()
    assert studies(secret).status_code == 401


def test_the_command_prints_a_working_token(user):
    call_command("create_token", user.username, stdout=(printed := io.StringIO()))
    assert studies(printed.getvalue().strip()).status_code == 200
    with pytest.raises(CommandError, match="no active user 'nobody'"):
        call_command("create_token", "nobody")


def routes():
    for path, methods in api.get_openapi_schema()["paths"].items():
        for method in methods:
            yield method, re.sub(r"\{\w+\}", "1", path.replace("{slug}", "digits"))


def test_every_route_wants_a_token_even_from_someone_signed_in(client, user):
    client.force_login(user)
    answers = [getattr(client, method)(path) for method, path in routes()]
    assert len(answers) > 15
    assert {(answer.status_code, answer["WWW-Authenticate"]) for answer in answers} == {(401, "Bearer")}


def test_an_outsider_is_not_told_that_a_study_exists(user):
    outsider = caller(member(make_study("other", speakers=[]), Role.OWNER))
    for method, path in routes():
        if "digits" in path:
            real, imagined = (getattr(outsider, method)(path.replace("digits", s)) for s in ("digits", "no"))
            assert real.status_code >= 400
            assert real.json() == imagined.json()


def test_too_many_requests_are_told_when_to_return(user, monkeypatch):
    monkeypatch.setattr(authentication, "REQUESTS_A_MINUTE", 0)
    answer = caller(user).get("/api/studies")
    assert answer.status_code == 429
    assert 0 < int(answer["Retry-After"]) <= 60
    assert "Too many requests" in answer.json()["error"]


def test_wrong_routes_and_methods_are_refused_in_json(user):
    assert "openapi.json" in caller(user).post("/api/studies/").json()["error"]
    assert caller(user).delete("/api/studies/digits").json() == {"error": "This route takes GET, not DELETE."}


def test_the_schema_is_public_and_names_the_authentication(client, db):
    schemes = client.get("/api/openapi.json").json()["components"]["securitySchemes"]
    assert schemes == {"Bearer": {"type": "http", "scheme": "bearer"}}
