"""Walks every URL, API route and audio file as every kind of visitor."""

import re
import uuid
from html import unescape
from itertools import product
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.db import connection, reset_queries, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, resolve, reverse

from recognizer.audio.telephone import to_wav
from recognizer.evaluation.settings import Settings
from speechlab.api.models import Token
from speechlab.common.tokens import new_token
from speechlab.corpus import ingest, record
from speechlab.corpus.models import Role, Sitting
from speechlab.corpus.source import add_noise
from speechlab.curation import edits
from speechlab.dashboards.models import Sweep
from speechlab.exchange.models import Upload
from speechlab.experiments import listening, recognisers, runs
from speechlab.jobs.models import Job
from speechlab.studio import contributors, devices
from speechlab.studio.models import Invitation
from tests.access.expectations import EMPTY_HERE, EXPECTED
from tests.access.visitors import ADMIN
from tests.api.callers import audio_file
from tests.support.studies import clip, make_study, member, work

REFUSED = (401, 403, 404)


def routes(patterns, namespace="", parameters=()):
    for pattern in patterns:
        own = (*parameters, *pattern.pattern.regex.groupindex)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, pattern.namespace or namespace, own)
        else:
            yield f"{namespace}:{pattern.name}", own


ROUTES = dict(routes(get_resolver().url_patterns))


def signed_in(user):
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'walk')}"})
    client.force_login(user)
    return client


def contributing(study, rf):
    contributor = contributors.enrol(study, new_token(), analysis=True, release=True, details={})
    client = Client()
    client.cookies.update(devices.enter(rf.get("/"), contributor).cookies)
    return contributor.speaker, client


@pytest.fixture
def site(db, rf):
    study, elsewhere = make_study(words="01", takes=2), make_study("elsewhere", speakers=())
    users = {role.label.lower(): member(study, role) for role in Role}
    users |= {
        "other curator": member(elsewhere, Role.OWNER),
        "administrator": User.objects.create_superuser("root"),
    }
    visitors = {name: signed_in(user) for name, user in users.items()} | {"anonymous": Client()}
    speaker, visitors["contributor"] = contributing(study, rf)
    neighbour, visitors["other contributor"] = contributing(study, rf)
    sitting = Sitting.objects.create(speaker=speaker)
    takes = [ingest.receive(sitting, clip("0", "synth-c", take), ("0",))[0] for take in range(2)]
    work(automatic=False)
    takes[1].refresh_from_db()
    change = edits.accept(takes[1], users["curator"], version=takes[1].version)
    run = runs.start(
        study, Settings("linear17", "aligned", noise="white", snr=["clean", 10]), author=users["student"]
    )
    work(automatic=False)
    (sweep := Sweep.objects.create(study=study, title="Sweep")).runs.add(run)
    recognisers.start(stored := recognisers.for_result(run.results.first()), users["student"])
    recognisers.keep(stored, "x", None)
    objects = {
        "recognisers:recogniser recognisers:recognise recognisers:file recognisers:keep": stored,
        "recognisers:train_again recognisers:delete": stored,
        "corpus:audio studio:audio studio:delete_take api:read_recording api:read_audio": takes[0],
        "curation:workbench curation:clip curation:edit": takes[0],
        "curation:speaker curation:ask curation:merge curation:erase curation:rename": speaker,
        "curation:undo": change,
        "studio:poster studio:revoke studio:invitation": Invitation.objects.create(study=study),
        "exchange:upload exchange:discard exchange:left_out exchange:listen": Upload.objects.create(
            study=study, title="Upload", state="done"
        ),
        "exchange:undo": study.imports.create(),
        "lab:remove_noise": add_noise(
            study, "hiss.wav", to_wav(np.random.default_rng(0).normal(0, 0.1, 16_000))
        ),
        "dashboards:sweep": sweep,
        "dashboards:listen dashboards:blind_take dashboards:end_listening": listening.ask(
            study, "Listeners", takes=2, listeners=2
        ),
        "api:revoke": Token.objects.get(user=users["viewer"]),
        "operations:retry": Job.objects.first(),
    }
    keys = {name: each.pk for names, each in objects.items() for name in names.split()}

    def address(name, **instead):
        key = keys.get(name, run.pk)
        values = {"slug": study.slug, "pseudonym": speaker.pseudonym, "pk": key, "id": key, "position": 0}
        values |= {"speaker_id": speaker.pk, "recording_id": takes[0].pk, "token": "not-a-token"} | instead
        values |= {"tag": "ar", "screen": "join", "file_name": "listen.py", "trial": uuid.UUID(int=0)}
        query = (
            {"speaker": speaker.name}
            if name.startswith("api:")
            else {"into": neighbour.pk, "recording": takes[0].pk, "said": 0, "heard": 0}
        )
        return reverse(name, kwargs={p: values.get(p, "x") for p in ROUTES[name]}, query=query)

    return SimpleNamespace(
        study=study, visitors=visitors, address=address, speaker=speaker, neighbour=neighbour
    )


def attempts(site, name):
    """Requests that are well formed, so that only the lack of a right can refuse them."""
    form = {"speaker": site.speaker.name, "words": "0", "consent": "analysis", "file": audio_file(clip())}
    as_json = {"content_type": "application/json"}
    posts = {
        "api:create_study": {"data": {"slug": "new"}, **as_json},
        "api:start_run": {"data": {}, **as_json},
        "api:import_results": {"data": {"name": "Theirs", "file": audio_file(b"0_synth-a_0 0")}},
        "dashboards:ask": {"data": {"question": "people", "recipe": "recommended"}},
        "api:upload": {"data": form},
        "api:recognise": {"data": form},
        "api:recognise_kept": {"data": form},
    }
    if name in posts:
        return [("post", posts[name])]
    return [("get", {})] if name.startswith("api:list_") else [("get", {}), ("post", {})]


def lets_in(site, visitor, name, address):
    """Whether any method does. A refusal must change nothing, and every answer carries the policy."""
    admitted = False
    for method, options in attempts(site, name):
        client = Client(**site.visitors[visitor].defaults)
        client.cookies.update(site.visitors[visitor].cookies)
        reset_queries()  # A full log would hide the writes.
        logged = record.log_path().read_bytes()
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = getattr(client, method)(address, **options)
            transaction.set_rollback(True)
        record.log_path().write_bytes(logged)  # Or the next request would complete an erasure.
        policy = response["Content-Security-Policy"]
        assert "default-src" in policy and "unsafe-eval" not in policy, name
        assert "unsafe-inline" not in policy or "attachment" in response.get("Content-Disposition", ""), name
        to_login = "/login/?next=" in response.get("Location", "") and name != "accounts:admin-login"
        only_reload = name == "dashboards:progress" and "elsewhere" in address and not response.content
        if response.status_code in (*REFUSED, 405) or to_login or only_reload:
            writes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
            assert name == "api:revoke" or all('"api_token"' in sql for sql in writes), (
                name,
                visitor,
                writes,
            )
        else:
            admitted = True
    return admitted


def test_every_route_has_an_expectation():
    assert {name for name in ROUTES if not name.startswith("admin:")} == set(EXPECTED)


@pytest.mark.timeout(900)  # It tries every route as every kind of visitor.
def test_each_route_lets_in_exactly_those_who_may_use_it(site):
    wrong = {}
    for name, expected in EXPECTED.items():
        admitted = {visitor for visitor in site.visitors if lets_in(site, visitor, name, site.address(name))}
        if admitted != (set() if name in EMPTY_HERE else expected):
            wrong[name] = {"let in": admitted - expected, "kept out": expected - admitted}
    assert not wrong


def test_an_object_cannot_be_reached_through_another_study_or_speaker(site):
    for name, parameters in ROUTES.items():
        if "slug" in parameters and {"pk", "id", "speaker_id"} & set(parameters):
            assert not lets_in(site, "other curator", name, site.address(name, slug="elsewhere")), name
        if {"pseudonym", "pk"} <= set(parameters):
            own = site.address(name, pseudonym=site.neighbour.pseudonym)
            assert not lets_in(site, "other contributor", name, own), name


def test_a_student_cannot_change_someone_elses_run(site):
    for author in (None, User.objects.get(username="curator-of-digits")):
        site.study.runs.update(author=author)
        for name in (
            "dashboards:cancel_run",
            "dashboards:keep_run",
            "dashboards:delete_run",
            "api:cancel_run",
        ):
            assert not lets_in(site, "student", name, site.address(name)), name


def test_the_admin_is_for_administrators(site):
    pages = [name for name, parameters in ROUTES.items() if name.startswith("admin:") and not parameters]
    assert len(pages) > 20
    for name, visitor in product(set(pages) - {"admin:login", "admin:logout"}, set(site.visitors) - ADMIN):
        assert site.visitors[visitor].get(reverse(name)).status_code in (302, 403), (name, visitor)
        assert (
            site.visitors[visitor]
            .get(reverse(name))
            .get("Location", "/login/")
            .split("?")[0]
            .endswith("/login/")
        )


def test_no_stored_file_is_served_by_its_path(site, settings):
    stored = [path.relative_to(settings.DATA) for path in settings.DATA.rglob("*") if path.is_file()]
    assert len(stored) > 20
    for path, prefix in product(stored, ("/", "/static/", "/media/")):
        assert site.visitors["anonymous"].get(f"{prefix}{path}").status_code == 404


def test_every_kind_of_link_that_an_owner_sees_leads_somewhere(site):
    waiting = [
        (site.address(name).partition("?")[0], "the walk")
        for name in ("dashboards:home", "dashboards:explain")
    ]
    kinds = set()
    while waiting:
        address, found_on = waiting.pop()
        parts = urlsplit(address)
        kind = resolve(parts.path).view_name, re.sub(r"\d+|figure=[^&]*", "", parts.query)
        if kind in kinds:
            continue
        kinds.add(kind)
        response = site.visitors["owner"].get(address)
        assert response.status_code in (200, 204, 302), (address, found_on)
        if response.get("Content-Type", "").startswith("text/html") and not response.streaming:
            links = re.findall(r'(?:<a [^>]*href|data-play)="([/?][^"#]*)', response.text)
            waiting += [(urljoin(address, unescape(link)), address) for link in links]
    assert len(kinds) > 40
