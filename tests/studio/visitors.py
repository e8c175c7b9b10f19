"""A contributor's browser, without the browser."""

import uuid
from collections import Counter, defaultdict
from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from speechlab.studio.models import Contributor
from tests.support.studies import clip


def join_path(invitation):
    return f"/t/join/{invitation.token}"


class Visitor:
    def __init__(self, invitation, voice="synth-a", *, query="", client=None, **answers):
        self.client, self.voice, self.said = client or Client(), voice, Counter()
        answers = {"version": invitation.study.consent_version, "analysis": "on"} | answers
        self.home = self.client.post(join_path(invitation) + query, answers).url
        self.contributor = Contributor.objects.latest("pk")
        self.speaker = self.contributor.speaker
        self.ticket = self.plan()["ticket"]

    def get(self, page="", data=None, **options):
        return self.client.get(self.home + page, data, **options)

    def post(self, page, data=None, **options):
        return self.client.post(self.home + page, data, **options)

    def plan(self, **query):
        return self.get("plan", query).json()

    def prompted(self):
        return [prompt["transcript"] for prompt in self.plan()["prompts"]]

    def upload(self, transcript="1", audio=None, **fields):
        """Sent as the outbox sends it: with no cookie and no CSRF token."""
        self.said[word := transcript[0]] += 1
        audio = SimpleUploadedFile("take.wav", audio or clip(word, self.voice, (self.said[word] - 1) % 5))
        fields = {"id": uuid.uuid4(), "transcript": transcript, "audio": audio} | fields
        headers = {"Authorization": f"Bearer {self.ticket}"}
        return Client(enforce_csrf_checks=True).post("/studio/upload", fields, headers=headers)

    def record_all(self, **query):
        plan = self.plan(**query)
        for prompt in plan["prompts"]:
            fields = {"sitting": plan["sitting"], "replaces": prompt["replaces"] or ""}
            assert self.upload(prompt["transcript"], **fields).status_code == 201

    def standing(self):
        return self.get("standing").text


class Tab(HTMLParser):
    """An open page, whose form with a `shown` field is sent as a browser would send it."""

    def __init__(self, client, address):
        super().__init__()
        self.client, self.address, self._forms, self._open = client, address, [], None
        self.feed(client.get(address).text)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if tag == "form":
            self._forms.append(defaultdict(list))
        elif tag in ("textarea", "select"):
            self._open = (tag, named["name"])
        elif tag == "option" and "selected" in named:
            self._forms[-1][self._open[1]].append(named["value"])
        elif tag == "input" and (named.get("type") != "checkbox" or "checked" in named):
            self._forms[-1][named.get("name")].append(named.get("value", "on" if "checked" in named else ""))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._forms[-1][self._open[1]].append(data.removeprefix("\n").replace("\n", "\r\n"))

    def handle_endtag(self, tag):
        self._open = None if tag in ("textarea", "select") else self._open

    def save(self, **changes):
        [fields] = [form for form in self._forms if "shown" in form]
        answer, self._forms = self.client.post(self.address, fields | changes), []
        self.feed(answer.text)
        return answer
