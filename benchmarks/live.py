"""What a contributor waits for, through HTTP on loopback: live recognition, and their own results.

The times are round trips, so the server's share is a little less. Both are repeated while a long run is busy.
With the argument `kept`, it times what a service waits for instead: kept recognisers on strangers' calls.
"""

import json
import sys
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
from recognizer.audio.calls import call
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_telephone, to_wav
from recognizer.quantities import RATE
from tests.support.instance import ADMIN, Instance, wait_until
from tests.support.uploader import Uploader

REQUESTS, MARGIN_SECONDS = 100, 0.35
WARM_UP = 20
"""Requests that are not timed, in which each web process encodes the speaker's 500 takes."""
NO_AUTOMATIC_RUNS = {"SPEECHLAB_SETTLE_SECONDS": "3600"}  # so that idle means idle
CSRF = "a" * 32
OPENER = build_opener(ProxyHandler({}))
ENROL = """
from speechlab.studio.contributors import enrol
study, _ = Study.objects.get_or_create(slug="live", title="Live", takes=50)
made = [enrol(study, f"token{n}", analysis=True, release=False, details={}) for n in range(3)]
import json; print(json.dumps([[each.token, str(each), each.ticket] for each in made]))
"""
KEEP = """
from speechlab.experiments import recognisers
study = Study.objects.get(slug="arabic")
for manner in ("word", "string", "commands"):
    stored = recognisers.for_purpose(study, manner, for_strangers=True, download=True)
    stored.speaker_ids = list(study.speakers.order_by("name").values_list("pk", flat=True)[:10])
    recognisers.start(stored, None)
    recognisers.keep(stored, manner, None)
    Job.objects.filter(task__endswith="fit_stored").delete()
    recognisers.fit_stored(pk=stored.pk, generation=0, plugins={})
    Job.objects.filter(task__endswith="measure_stored").delete()
"""
BUSY = "SELECT 1 FROM experiments_run WHERE status = 'running' AND NOT automatic"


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

    def ask(self, page: str, audio: bytes | None = None) -> bytes:
        request = Request(self.home + page, audio, self.headers | {"Content-Type": "audio/wav"})
        with OPENER.open(request) as answer:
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
        return milliseconds_to_post(self.api, token, audio, speaker=self.pseudonym, preset="pretrained")


def milliseconds_to_post(address: str, token: str, audio: bytes, **fields: str) -> float:
    body = encode_multipart(BOUNDARY, fields | {"file": ContentFile(audio, "word.wav")})
    headers = {"Authorization": f"Bearer {token}", "Content-Type": MULTIPART_CONTENT}
    start = time.monotonic()
    with OPENER.open(Request(address, body, headers)) as answer:
        assert "word" in json.load(answer)
    return 1000 * (time.monotonic() - start)


def spread(times: list[float]) -> str:
    return " / ".join(f"{value:.0f}" for value in np.percentile(times, [50, 95, 100]))


def kept_rows(site: Instance) -> Iterator[list[object]]:
    """Ten speakers are in each recogniser, and the caller is another. No request goes untimed."""
    site.manage("import_corpus", public_audio("corpora", "arabic"), "--study", "arabic")
    site.python(KEEP)
    site.create_admin()
    token = site.manage("create_token", ADMIN).stdout.strip()
    paths = sorted(public_audio("corpora", "arabic").glob("*/*.flac"), key=lambda path: path.name)[-REQUESTS:]
    words = [call(to_telephone(decode(path.read_bytes())), RATE) for path in paths]
    strings = [np.concatenate([word[RATE // 8 : -RATE // 8] for word in words[n : n + 4]]) for n in range(40)]
    site.start("--web-processes=2")
    OPENER.open(f"{site.url}/login/").close()
    for load in ("idle", "evaluating"):
        if load == "evaluating":
            site.python(LONG_RUN)
            wait_until(partial(site.query, BUSY))
        for name, sounds in (("word", words), ("commands", words), ("string", strings)):
            address = f"{site.url}/api/studies/arabic/recognisers/{name}/recognise"
            times = [milliseconds_to_post(address, token, to_wav(sound)) for sound in sounds]
            yield [load, name, f"{times[0]:.0f}", spread(times)]
        assert load == "idle" or site.query(BUSY), "the evaluation ended too soon"


def rows(site: Instance) -> Iterator[list[object]]:
    site.start("--web-processes=2")
    site.manage("import_corpus", public_audio("corpora", "arabic"), "--study", "arabic")
    enrolled, *newcomers = (Person(site, *row) for row in json.loads(site.python(ENROL)))
    enrolled.record("jackson", 50)
    enrolled.ask("live/")
    words = [as_recorded(path) for path in sorted(public_audio("corpora", "fsdd").glob("*_theo_?.wav"))]
    site.create_admin()
    token = site.manage("create_token", ADMIN).stdout.strip()
    for audio in words[:WARM_UP]:
        enrolled.milliseconds_through_api(audio, token)
    busy = partial(site.query, BUSY)
    for load, newcomer in zip(("idle", "evaluating"), newcomers, strict=True):
        if load == "evaluating":
            site.python(LONG_RUN)
            wait_until(busy)
        times = [enrolled.milliseconds_to_recognise(audio) for audio in words[:REQUESTS]]
        pretrained = [enrolled.milliseconds_through_api(audio, token) for audio in words[:REQUESTS]]
        results = newcomer.record("george", 5)
        assert load == "idle" or busy(), "the evaluation ended too soon"
        yield [load, spread(times), spread(pretrained), f"{results:.1f}"]


if __name__ == "__main__":
    settings.configure()
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(folder, **ORDINARY | NO_AUTOMATIC_RUNS)
        try:
            if sys.argv[1:] == ["kept"]:
                header = ["Workers", "Recogniser", "First request, ms", "ms: median / 95% / slowest"]
                print_table(header, kept_rows(instance))
            else:
                live = (
                    f"{which}, ms: median / 95% / slowest" for which in ("`mfcc` × `dtw`", "`pretrained`")
                )
                print_table(["Workers", *live, "seconds from the 50th take to results"], rows(instance))
        finally:
            instance.stop()
