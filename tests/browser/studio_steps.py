"""Steps that the studio's browser tests share."""

import json
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.studio.streams import stream
from tests.support.studies import SAMPLE

PUBLIC_AUDIO = Path(os.environ.get("SPEECHLAB_TEST_DATA", "")).resolve()
PATIENCE = 120_000
expect.set_options(timeout=60_000)


def clips_of(words):
    """A different take for each word: real speech if the public audio is there, and otherwise synthetic."""
    takes = [(word, words[:position].count(word)) for position, word in enumerate(words)]
    if (fsdd := PUBLIC_AUDIO / "corpora" / "fsdd").is_dir():
        return [fsdd / f"{word}_jackson_{take}.wav" for word, take in takes]
    return [SAMPLE / f"{word}_synth-a_{take}.flac" for word, take in takes]


def speech(words, **options):
    return stream(clips_of(list(words)), pause=(0.8, 0.9), **options)


def invite(instance, words="0123456789", **fields):
    """Make a study, start the instance, and return the invitation's link."""
    token = instance.python(
        f"study = Study(slug='digits', title='Digits', **{fields!r})\n"
        f"study.words = [word for word in study.words if word['label'] in {words!r}]\n"
        "study.save()\n"
        "print(Invitation.objects.create(study=study).token)"
    )
    instance.environment["SPEECHLAB_SETTLE_SECONDS"] = "600"  # these tests need no runs
    instance.start()
    return f"{instance.url}/t/join/{token}"


def join(page, link=None):
    """Returns the transcripts that will be prompted. The microphone's file is not read before `start`."""
    if link:
        page.goto(link)
    page.get_by_label("Analysis").check()
    with page.expect_response("**/plan") as plan:
        page.get_by_role("button", name="Agree and continue").click()
    return [prompt["transcript"] for prompt in plan.value.json()["prompts"]]


def start(page):
    page.locator("#start").click()
    page.locator("#stage[data-state=listening]").wait_for()


def stored(instance):
    """Every recording in the order of arrival, with its pseudonym, capture settings and original bytes."""
    columns = ("client_id", "transcript", "flags", "replaces_id", "sha256", "pseudonym", "capture")
    rows = instance.query(
        f"SELECT r.id, {', '.join(columns)} FROM corpus_recording r "
        "JOIN corpus_speaker p ON p.id = r.speaker_id "
        "JOIN corpus_sitting s ON s.id = r.sitting_id ORDER BY r.id"
    )
    takes = [dict(zip(("id", *columns), row, strict=True)) for row in rows]
    originals = {path.name: path for path in instance.data.glob("files/studies/*/originals/*/*")}
    return [
        t | {"capture": json.loads(t["capture"]), "data": originals[t["sha256"]].read_bytes()} for t in takes
    ]


def unsent(page):
    """The ids in the browser's IndexedDB."""
    return page.evaluate(
        """() => new Promise((resolve) => {
          indexedDB.open("speechlab-studio").onsuccess = ({ target: { result: database } }) => {
            const request = database.transaction("takes").objectStore("takes").getAllKeys();
            request.onsuccess = () => (database.close(), resolve(request.result));
          };
        })"""
    )
