"""Server time of the studio's languages, prompts and crowds, in a small study and one ten times as large.

The small one has 10 words, each with a picture and a spoken prompt, and 50 participants with 30 takes each.
"""

import io
import os
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import django
import numpy as np
from PIL import Image

SCRATCH = tempfile.TemporaryDirectory(prefix="speechlab-studio-")
os.environ.update(SPEECHLAB_DATA=SCRATCH.name, DJANGO_SETTINGS_MODULE="speechlab.settings")
django.setup()

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from benchmarks.harness import print_table, seconds
from speechlab.common.commands import migrate
from speechlab.corpus.models import Recording, Study
from speechlab.studio.contributors import enrol
from speechlab.studio.models import Invitation
from tests.support.studies import clip

WORDS, PARTICIPANTS, TAKES, REPEATS = 10, 50, 30, 5


def photo(seed: int) -> io.BytesIO:
    """Return twelve megapixels, as a phone takes them."""
    coarse = np.random.default_rng(seed).integers(0, 256, (300, 400, 3), np.uint8)
    Image.fromarray(coarse).resize((4000, 3000)).save(data := io.BytesIO(), "JPEG")
    return io.BytesIO(data.getvalue())


def make_study(scale: int) -> tuple[Study, Invitation]:
    words = [{"label": f"w{n}", "prompt": f"word {n}", "aliases": []} for n in range(WORDS * scale)]
    study = Study.objects.create(slug=f"times-{scale}", title="Timed", words=words, language="ar")
    invitation = Invitation.objects.create(study=study, id_parameter="id")
    with transaction.atomic():
        for number in range(PARTICIPANTS * scale):
            agreed = {"analysis": True, "release": True, "details": {}, "participant_id": str(number)}
            speaker = enrol(study, f"{scale}-{number}", **agreed, invitation=invitation).speaker
            own = {"study": study, "speaker": speaker, "sitting": speaker.sittings.create(), "state": "ready"}
            Recording.objects.bulk_create(
                Recording(transcript=f"w{n % len(words)}", take=n, size=1, **own) for n in range(TAKES)
            )
    return study, invitation


def milliseconds(request: Callable[[], Any]) -> float:
    def read() -> None:
        response = request()
        assert response.status_code < 400, response.status_code
        b"".join(response)

    return 1000 * seconds(read)


def measure(scale: int, owner: Client) -> dict[str, float]:
    """Return the median time of each request."""
    study, invitation = make_study(scale)
    collect, visitor = f"/s/{study.slug}/collect/", Client(headers={"host": "localhost"})

    def store(slot: str, file: io.BytesIO) -> float:
        return milliseconds(lambda: owner.post(f"{collect}prompts/change", {"slot": slot, "file": file}))

    labels = list(enumerate(word["label"] for word in study.words))
    times = {
        "store a photo": [store(f"picture {label}", photo(n)) for n, label in labels],
        "store a spoken prompt": [
            store(f"speech {label}", io.BytesIO(clip(str(n % 10), "synth-a", n // 10 % 5)))
            for n, label in labels
        ],
    }
    assert study.prompt_files.count() == 2 * len(labels)
    table, join = b"".join(owner.get(f"{collect}languages/ar.csv")), f"/t/join/{invitation.token}?id="
    home = visitor.post(f"{join}one", {"version": study.consent_version, "analysis": "on"})["Location"]
    requests = {
        "pictures and prompts": partial(owner.get, f"{collect}prompts/"),
        "edit a language": partial(owner.get, f"{collect}languages/ar/"),
        "download its table": partial(owner.get, f"{collect}languages/ar.csv"),
        "upload its table": lambda: owner.post(f"{collect}languages/ar/", {"table": io.BytesIO(table)}),
        "Collect": partial(owner.get, collect),
        "download the participants": partial(owner.get, f"{collect}participants.csv"),
        "consent page, in Arabic": partial(Client(headers={"host": "localhost"}).get, f"{join}another"),
        "recorder, in Arabic": partial(visitor.get, home),
        "the recorder's prompts": partial(visitor.get, f"{home}plan"),
    }
    times |= {name: [milliseconds(request) for _ in range(REPEATS)] for name, request in requests.items()}
    return {name: statistics.median(values) for name, values in times.items()}


if __name__ == "__main__":
    migrate()
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create_superuser("benchmark"))
    small, large = measure(1, client), measure(10, client)
    rows = ([name, f"{small[name]:.0f}", f"{large[name]:.0f}"] for name in small)
    print_table(["Request", "Small study, ms", "Ten times as large, ms"], rows)
