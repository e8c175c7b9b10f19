from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from speechlab.api.models import Token
from speechlab.corpus.models import Role, Study
from speechlab.curation import roles
from speechlab.curation.models import TeamLink
from tests.support.studies import member

TEAM = "/s/digits/team/"
ACCOUNT = {"username": "newcomer", "password1": "a long test password", "password2": "a long test password"}
NEW_PASSWORD = {"new_password1": "another long password", "new_password2": "another long password"}


@pytest.fixture
def study(db):
    return Study.objects.create(slug="digits", title="Digits")


@pytest.fixture
def manage(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def link(manage):
    return made_link(manage, {"action": "invite", "role": Role.CURATOR})


def team(study):
    return dict(study.memberships.values_list("user__username", "role"))


def row(study, name, action, **fields):
    """What a member's row on the Team page sends."""
    held = study.memberships.get(user__username=name)
    return {"action": action, "member": held.pk, "seen_role": held.role, "role": held.role} | fields


def made_link(manage, posted):
    return urlsplit(manage.post(TEAM, posted).context["new_link"]).path


def test_the_last_owner_stays_until_there_is_another(manage, study, curator):
    for posted in (row(study, "owner", "remove"), row(study, "owner", "change", role=Role.STUDENT)):
        assert "only owner" in manage.post(TEAM, posted, follow=True).text
    manage.post(TEAM, {"action": "add", "name": "First-Curator ", "role": Role.OWNER})
    assert manage.post(TEAM, row(study, "owner", "remove")).url == "/"
    assert team(study) == {"first-curator": Role.OWNER}


def test_an_owner_who_cannot_sign_in_does_not_count(manage, study):
    roles.assign(study, User.objects.create_user("left", is_active=False), Role.OWNER)
    assert "only owner" in manage.post(TEAM, row(study, "owner", "remove"), follow=True).text


@pytest.mark.parametrize("since", [None, Role.VIEWER])
def test_a_stale_page_undoes_no_removal_or_demotion(manage, study, curator, since):
    stale = row(study, "first-curator", "change")
    roles.assign(study, curator, since)
    assert "Nothing was changed" in manage.post(TEAM, stale, follow=True).text
    assert team(study).get("first-curator") == since


def test_one_link_admits_a_class_at_once_and_no_more(manage, study):
    link = made_link(manage, {"action": "invite", "role": Role.STUDENT, "places": 30, "days": 14})
    pupils = [Client() for _ in range(31)]
    answers = [
        each.post(link, ACCOUNT | {"username": f"pupil{n}"}).status_code for n, each in enumerate(pupils)
    ]
    assert answers == [302] * 30 + [404]
    assert list(team(study).values()).count(Role.STUDENT) == 30
    assert pupils[0].get(link).url == "/s/digits/"


def test_a_class_link_raises_a_viewer_keeps_a_curator_and_does_not_readmit(manage, study, curator):
    link = made_link(manage, {"action": "invite", "role": Role.STUDENT, "places": 30})
    for user in (viewer := member(study, Role.VIEWER, "viewer"), curator):
        (visitor := Client()).force_login(user)
        visitor.post(link)
    assert team(study) == {"owner": Role.OWNER, "first-curator": Role.CURATOR, "viewer": Role.STUDENT}
    roles.assign(study, viewer, None)
    visitor.force_login(viewer)
    assert "used this link before" in visitor.post(link).text
    assert "viewer" not in team(study)


def test_a_password_link_works_once_and_ends_every_other_way_in(manage, study, curator):
    (elsewhere := Client()).force_login(curator)
    Token.issue(curator, "made by whoever had the account")
    link = made_link(manage, row(study, "first-curator", "recover"))
    assert Client().post(link, NEW_PASSWORD, follow=True).context["user"] == curator
    assert Client().login(username="first-curator", password=NEW_PASSWORD["new_password1"])
    assert Client().get(link).status_code == 404
    assert (elsewhere.get("/").status_code, Token.objects.count()) == (302, 0)


@pytest.mark.parametrize("more", ["another study", "an administrator"])
def test_a_password_link_gains_an_owner_nothing_outside_their_studies(
    manage, study, curator, admin_user, more
):
    posted = row(study, "first-curator", "recover")
    earlier = made_link(manage, posted)
    if more == "another study":
        roles.assign(Study.objects.create(slug="other", title="Other"), curator, Role.VIEWER)
    else:
        User.objects.filter(pk=curator.pk).update(is_superuser=True)
    assert "only an administrator" in manage.post(TEAM, posted, follow=True).text
    user_id, _, signature = earlier.rpartition("/")[2].split("_")
    for link in (
        earlier,
        f"/t/password/{user_id}_{admin_user.pk}_{signature}",
        f"/t/password/{'9' * 30}_1_a",
    ):
        assert Client().post(link, NEW_PASSWORD).status_code == 404
    manage.force_login(admin_user)
    assert Client().post(made_link(manage, posted), NEW_PASSWORD).status_code == 302


def test_a_link_makes_one_ordinary_account_with_its_role(manage, study, link):
    token = link.rpartition("/")[2]
    assert token not in str(TeamLink.objects.values().get()) and token not in manage.get(TEAM).text
    assert "errorlist" in Client().post(link, ACCOUNT | {"password2": "another"}).text
    assert Client().post(link, ACCOUNT, follow=True).context["study"] == study
    assert team(study)["newcomer"] == Role.CURATOR and not User.objects.get(username="newcomer").is_staff
    assert Client().post(link, ACCOUNT | {"username": "another"}).status_code == 404


def test_an_owner_who_tries_a_link_uses_no_place_and_loses_no_role(manage, study, link):
    assert manage.get(link).status_code == 200
    manage.post(link)
    assert team(study) == {"owner": Role.OWNER} and roles.open_links(study)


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
    assert browse.post(TEAM, {"action": "add", "name": "first-curator", "role": 3}).status_code == 403
