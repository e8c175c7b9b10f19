from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from speechlab.corpus.models import Role, Study
from speechlab.curation import roles
from speechlab.curation.models import TeamLink

TEAM = "/s/digits/team/"
ACCOUNT = {"username": "newcomer", "password1": "a long test password", "password2": "a long test password"}


@pytest.fixture
def study(db):
    return Study.objects.create(slug="digits", title="Digits")


@pytest.fixture
def manage(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def link(manage):
    return urlsplit(manage.post(TEAM, {"action": "invite", "role": Role.CURATOR}).context["new_link"]).path


def team(study):
    return dict(study.memberships.values_list("user__username", "role"))


def test_the_last_owner_stays_until_there_is_another(manage, study, curator):
    for posted in ({"action": "remove"}, {"action": "assign", "role": Role.VIEWER}):
        assert "only owner" in manage.post(TEAM, posted | {"name": "owner"}, follow=True).text
    manage.post(TEAM, {"action": "assign", "name": "First-Curator ", "role": Role.OWNER})
    assert manage.post(TEAM, {"action": "remove", "name": "owner"}).url == "/"
    assert team(study) == {"first-curator": Role.OWNER}


def test_an_owner_who_cannot_sign_in_does_not_count(manage, study):
    roles.assign(study, User.objects.create_user("left", is_active=False), Role.OWNER)
    assert "only owner" in manage.post(TEAM, {"action": "remove", "name": "owner"}, follow=True).text


def test_a_link_makes_one_ordinary_account_with_its_role(manage, study, link):
    token = link.rpartition("/")[2]
    assert token not in str(TeamLink.objects.values().get()) and token not in manage.get(TEAM).text
    assert "errorlist" in Client().post(link, ACCOUNT | {"password2": "another"}).text
    assert Client().post(link, ACCOUNT, follow=True).context["study"] == study
    assert team(study)["newcomer"] == Role.CURATOR and not User.objects.get(username="newcomer").is_staff
    assert Client().post(link, ACCOUNT | {"username": "another"}).status_code == 404


def test_opening_a_link_does_not_use_it_and_using_it_lowers_no_role(manage, study, link):
    assert manage.get(link).status_code == 200 and TeamLink.objects.exists()
    manage.post(link)
    assert team(study) == {"owner": Role.OWNER} and not TeamLink.objects.exists()


@pytest.mark.parametrize("end", ["expired", "withdrawn", "author demoted"])
def test_a_link_can_lapse(manage, study, owner, curator, link, end):
    if end == "expired":
        TeamLink.objects.update(expires=timezone.now())
    elif end == "withdrawn":
        manage.post(TEAM, {"action": "revoke", "link": TeamLink.objects.get().pk})
    else:
        roles.assign(study, curator, Role.OWNER)
        roles.assign(study, owner, Role.CURATOR)
    assert Client().post(link, ACCOUNT).status_code == 404
    assert not User.objects.filter(username="newcomer").exists()


def test_a_curator_cannot_give_roles(browse):
    assert browse.post(TEAM, {"action": "assign", "name": "first-curator", "role": 3}).status_code == 403
