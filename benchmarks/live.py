"""What a contributor waits for, through HTTP on loopback: live recognition, and their own results.

The times are round trips, so the server's share is a little less. Both are repeated while a long run is busy.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import soxr
from django.conf import settings
from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from benchmarks.harness import print_table, public_audio
from benchmarks.uploads import DEVICE_RATE, LONG_RUN, ORDINARY
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from tests.support.instance import ADMIN, Instance, wait_until
from tests.support.uploader import Uploader

REQUESTS, MARGIN_SECONDS = 100, 0.35
WARM_UP = 20
"""Requests that are not timed, in which each web process encodes the speaker's 500 takes."""
NO_AUTOMATIC_RUNS = {"SPEECHLAB_SETTLE_SECONDS": "3600"}  # so that idle means idle
CSRF = "a" * 32
ENROL = """
from speechlab.studio.contributors import enrol
study, _ = Study.objects.get_or_create(slug="live", title="Live", takes=50)
made = [enrol(study, f"token{n}", analysis=True, release=False, details={}) for n in range(3)]
import json; print(json.dumps([[each.token, str(each), each.ticket] for each in made]))
"""


def as_recorded(path: Path) -> bytes:
    """A word with a quiet room on both sides, as the studio sends it."""
    decoded = decode(path.read_bytes())
    padded = np.pad(
        soxr.resample(decoded.samples[0], decoded.rate, DEVICE_RATE), int(MARGIN_SECONDS * DEVICE_RATE)
    )
    return to_wav(padded + np.random.default_rng(0).normal(0, 1e-4, len(padded)), DEVICE_RATE)


class Person:
    def __init__(self, site: Instance, token: str, pseudonym: str, ticket: str) -> None:
        self.home, self.uploader = f"{site.url}/studio/live/{pseudonym}/", Uploader(site.port, ticket)
        self.pseudonym, self.api = pseudonym, f"{site.url}/api/studies/live/recognise"
        self.headers = {"Cookie": f"contributor-live={token}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        self.opener = build_opener(ProxyHandler({}))

    def ask(self, page: str, audio: bytes | None = None) -> bytes:
        request = Request(self.home + page, audio, self.headers | {"Content-Type": "audio/wav"})
        with self.opener.open(request) as answer:
            return answer.read()

    def record(self, speaker: str, takes: int) -> float:
        """Returns the seconds from the last upload until the results are shown."""
        for path in (
            public_audio("corpora", "fsdd", f"{d}_{speaker}_{t}.wav") for t in range(takes) for d in range(10)
        ):
            self.uploader.deliver(path.name[0], as_recorded(path))
        start = time.monotonic()
        wait_until(lambda: b"own-confusion" in self.ask("results/scores"), 300)
        return time.monotonic() - start

    def milliseconds_to_recognise(self, audio: bytes) -> float:
        start = time.monotonic()
        assert json.loads(self.ask("live/recognise", audio))["candidates"]
        return 1000 * (time.monotonic() - start)

    def milliseconds_through_api(self, audio: bytes, token: str) -> float:
        fields = {"speaker": self.pseudonym, "preset": "pretrained", "file": ContentFile(audio, "word.wav")}
        headers = {"Authorization": f"Bearer {token}", "Content-Type": MULTIPART_CONTENT}
        request, start = Request(self.api, encode_multipart(BOUNDARY, fields), headers), time.monotonic()
        with self.opener.open(request) as answer:
            assert json.load(answer)["candidates"]
        return 1000 * (time.monotonic() - start)


def rows(site: Instance) -> Iterator[list[object]]:
    site.manage("import_corpus", public_audio("corpora", "arabic"), "--study", "arabic")
    enrolled, *newcomers = (Person(site, *row) for row in json.loads(site.python(ENROL)))
    enrolled.record("jackson", 50)
    enrolled.ask("live/")
    words = [as_recorded(path) for path in sorted(public_audio("corpora", "fsdd").glob("*_theo_?.wav"))]
    site.create_admin()
    token = site.manage("create_token", ADMIN).stdout.strip()
    for audio in words[:WARM_UP]:
        enrolled.milliseconds_through_api(audio, token)
    busy = partial(site.query, "SELECT 1 FROM experiments_run WHERE status = 'running' AND NOT automatic")
    for load, newcomer in zip(("idle", "evaluating"), newcomers, strict=True):
        if load == "evaluating":
            site.python(LONG_RUN)
            wait_until(busy)
        times = [enrolled.milliseconds_to_recognise(audio) for audio in words[:REQUESTS]]
        pretrained = [enrolled.milliseconds_through_api(audio, token) for audio in words[:REQUESTS]]
        results = newcomer.record("george", 5)
        assert load == "idle" or busy(), "the evaluation ended too soon"
        spreads = (np.percentile(each, [50, 95, 100]) for each in (times, pretrained))
        yield [load, *(" / ".join(f"{value:.0f}" for value in each) for each in spreads), f"{results:.1f}"]


if __name__ == "__main__":
    settings.configure()
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(folder, **ORDINARY | NO_AUTOMATIC_RUNS).start("--web-processes=2")
        try:
            live = (f"{which}, ms: median / 95% / slowest" for which in ("`mfcc` × `dtw`", "`pretrained`"))
            print_table(["Workers", *live, "seconds from the 50th take to results"], rows(instance))
        finally:
            instance.stop()
