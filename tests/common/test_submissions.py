"""A form that is sent twice acts once."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError
from django.db.models import F
from django.test import Client
from django.urls import reverse

from speechlab.accounts.setup import new_setup_path
from speechlab.api.models import Token
from speechlab.common import submissions
from speechlab.common.models import Submission

pytestmark = pytest.mark.django_db

ACCOUNT = {"username": "root", "password1": "a long test password", "password2": "a long test password"}
TOKENS = reverse("api:tokens")


def with_token(page, **fields):
    return fields | {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1]}


def form_at(client, address, **fields):
    return with_token(client.get(address).text, **fields)


def time_passes(**span):
    Submission.objects.update(
        received=F("received") - timedelta(**span), answered=F("answered") - timedelta(**span)
    )


@pytest.fixture
def browser(admin_user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    return client


def test_a_reload_shows_the_same_secret_which_is_stored_nowhere(browser):
    form = form_at(browser, TOKENS, name="laptop")
    first, second = (re.search(r'id="secret">([^<]+)', browser.post(TOKENS, form).text)[1] for _ in range(2))
    assert (first, Token.objects.count()) == (second, 1)
    assert first not in str(Submission.objects.values().get())


def test_a_later_reload_says_so_and_shows_no_secret(browser):
    form = form_at(browser, TOKENS, name="laptop")
    browser.post(TOKENS, form)
    time_passes(days=1)
    page = browser.post(TOKENS, form, follow=True).text
    assert submissions.SENT_ALREADY in page
    assert 'id="secret"' not in page
    assert Token.objects.count() == 1


def test_a_fresh_page_other_fields_or_a_script_are_no_repeat(browser):
    browser.post(TOKENS, form := form_at(browser, TOKENS, name="laptop"))
    browser.post(TOKENS, form | {"name": "desk"})
    browser.post(TOKENS, form_at(browser, TOKENS, name="laptop"))
    browser.post(TOKENS, form, headers={"Sec-Fetch-Mode": "cors"})
    assert Token.objects.count() == 4


def test_a_form_that_met_an_outage_can_be_sent_again(browser, monkeypatch):
    def away(*arguments, **options):
        raise OperationalError("the database is away")

    form = form_at(browser, TOKENS, name="laptop")
    for failing in ((Token, "issue"), (Submission, "save")):
        with monkeypatch.context() as patch:
            patch.setattr(*failing, away)
            assert browser.post(TOKENS, form).status_code == 503
    assert 'id="secret"' in browser.post(TOKENS, form).text


def test_a_form_whose_process_died_can_be_sent_again_in_time(browser, monkeypatch):
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0.1)
    browser.post(TOKENS, form := form_at(browser, TOKENS, name="laptop"))
    Token.objects.all().delete()
    Submission.objects.update(answered=None)
    assert browser.post(TOKENS, form).status_code == 409
    time_passes(minutes=10)
    browser.post(TOKENS, form)
    assert Token.objects.count() == 1


@pytest.mark.parametrize(("seconds", "status", "signed_in"), [(0, 302, True), (60, 409, False)])
def test_a_dropped_answer_still_signs_in_but_not_the_next_person(seconds, status, signed_in):
    first, second, link = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True), new_setup_path()
    form = form_at(first, link, **ACCOUNT)
    second.cookies.load(first.cookies.output(header=""))
    first.post(link, form)
    time_passes(seconds=seconds)
    assert second.post(link, form).status_code == status
    assert (second.get(TOKENS).status_code == 200, User.objects.count()) == (signed_in, 1)


def test_requests_at_once_in_several_processes_act_once(instance):
    instance.start("--no-workers", "--web-processes=2")
    opener = build_opener(HTTPCookieProcessor(CookieJar()))

    def send_at_once(address, **fields):
        body = urlencode(with_token(opener.open(address).read().decode(), **fields)).encode()
        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(lambda _: opener.open(address, body).status, range(4)))

    assert send_at_once(instance.setup_link(), **ACCOUNT) == {200}
    assert send_at_once(instance.url + TOKENS, name="laptop") == {200}
    assert instance.query("SELECT count(*) FROM api_token") == [(1,)]
