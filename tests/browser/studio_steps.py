"""Steps that the studio's browser tests share."""

import json
import os
from itertools import count
from pathlib import Path

from playwright.sync_api import expect

from tests.studio.streams import read, spoken_part, stream
from tests.support.studies import SAMPLE

PUBLIC_AUDIO = Path(os.environ.get("SPEECHLAB_TEST_DATA", "")).resolve()
PATIENCE = 120_000
PHONE = {"width": 360, "height": 740}
ROOM, ROOM_RATE = Path(__file__).with_name("studio_room.js"), 16_000
_numbers = count()
expect.set_options(timeout=60_000)


def clips_of(words):
    """A different take for each word: real speech if the public audio is there, and otherwise synthetic."""
    takes = [(word, words[:position].count(word)) for position, word in enumerate(words)]
    if (fsdd := PUBLIC_AUDIO / "corpora" / "fsdd").is_dir():
        return [fsdd / f"{word}_jackson_{take}.wav" for word, take in takes]
    return [SAMPLE / f"{word}_synth-a_{take}.flac" for word, take in takes]


def speech(words, **options):
    return stream(clips_of(list(words)), pause=(0.8, 0.9), **options)


def invite(instance, words="0123456789", *, invitation=None, then="", **fields):
    """Make a study of some digits, and return its invitation's link. `then` is more code to run."""
    slug = f"digits-{next(_numbers)}"
    token = instance.python(
        "from recognizer.data.vocabulary import PRESETS\n"
        "from speechlab.corpus.models import words_as_json\n"
        f"study = Study(slug={slug!r}, **{ {'title': 'Digits'} | fields!r})\n"
        "digits = PRESETS[study.language or 'en'].words\n"
        f"study.words = words_as_json(word for word in digits if word.label in {words!r})\n"
        f"study.save()\n{then}\n"
        f"print(Invitation.objects.create(study=study, **{invitation or {}!r}).token)"
    )
    return f"{instance.url}/t/join/{token}"


def join(page, link=None, *, own_device=False):
    """Returns the transcripts that will be prompted. The microphone's file is not read before `start`."""
    if link:
        page.goto(link)
    page.locator("[name=analysis]").check()
    if own_device:
        page.locator("[name=own_device]").check()
    with page.expect_response("**/plan") as plan:
        page.locator("#join button.primary").click()
    return [prompt["transcript"] for prompt in plan.value.json()["prompts"]]


def room_script(words, takes=2, **options):
    """The script of a room with a person who answers prompts, and that person's clips by word."""
    clips = {}
    for word in words:
        spoken = [spoken_part(read(path, ROOM_RATE), ROOM_RATE) for path in clips_of([word] * takes)]
        clips[word] = [(0.05 * clip / clip.std()).astype(float).round(4) for clip in spoken]
    room = {"rate": ROOM_RATE, "clips": {w: [c.tolist() for c in own] for w, own in clips.items()}, **options}
    return f"window.room = {json.dumps(room)};\n{ROOM.read_text()}", clips


def enter_room(page, words, **options):
    script, clips = room_script(words, **options)
    page.context.add_init_script(script)
    return clips


def start(page):
    page.locator("#start").click()
    page.locator("#stage[data-state=listening]").wait_for()


def stored(instance):
    """Every recording of the newest study in the order of arrival, with its original bytes."""
    columns = ("client_id", "transcript", "flags", "replaces_id", "sha256", "pseudonym", "capture")
    columns += ("prompt", "prompted_by", "superseded")
    rows = instance.query(
        f"SELECT r.id, {', '.join(columns)} FROM corpus_recording r "
        "JOIN corpus_speaker p ON p.id = r.speaker_id "
        "JOIN corpus_sitting s ON s.id = r.sitting_id "
        "WHERE r.study_id = (SELECT max(id) FROM corpus_study) ORDER BY r.id"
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
