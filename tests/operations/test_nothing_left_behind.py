"""After a withdrawal, nothing in a running instance or its temporary folder holds the name or the voice."""

import json
import uuid

import pytest

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_pcm, to_telephone
from tests.support.instance import Instance, wait_until
from tests.support.studies import clip
from tests.support.uploader import Uploader

NAME = "Wilhelmina"
# Each step runs in a process of its own, which is killed at the first call of the named function.
KILLED_HALF_WAY = """
import io, json, os, signal, sys, uuid, zipfile
from unittest.mock import patch
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connections
from django.test import Client
from speechlab.experiments import listening
from speechlab.studio.contributors import enrol
from tests.support.studies import clip

def killed(function, step):
    connections.close_all()
    if not (child := os.fork()):
        with patch(function, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)):
            step()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL, function

def manage(*arguments):
    call_command(*arguments, stdout=sys.stderr)

def record(take):
    audio = SimpleUploadedFile("take", clip("1", "synth-c", take))
    fields = {"id": uuid.uuid4(), "transcript": "1", "audio": audio}
    client.post("/studio/upload", fields, headers={"Authorization": f"Bearer {contributor.ticket}"})

def test_saved_recogniser():
    manage("evaluate", "--study=digits", f"--recogniser={root}/theirs.npz")

def send_archive():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("0_Wilhelmina_3.flac", clip("0", "synth-a", 3))
        archive.writestr("too large to be held in memory", bytes(3 << 20))
    client.post("/s/digits/import/", {"files": SimpleUploadedFile("Wilhelmina.zip", packed.getvalue())})

manage("import_corpus", f"{root}/first", "--study", "digits")
manage("evaluate", "--study=digits", "--features=linear17", "--matchers=aligned", "--protocol=pooled")
manage("train", f"{root}/theirs.npz", "--study=digits", "--features=linear17", "--matcher=aligned")
contributor = enrol(Study.objects.get(), "token", analysis=True, release=True, details={})
client = Client(headers={"host": "localhost"})
client.force_login(owner := User.objects.create_superuser("owner"))
test = listening.ask(Study.objects.get(), "Class", takes=8, listeners=1)
while trial := listening.deal(test, owner):
    listening.answer(test, owner, trial.token, "0")
killed("speechlab.experiments.elsewhere._enqueue", test_saved_recogniser)
killed("os.fsync", lambda: manage("backup", f"{root}/tmp/backup.zip"))
killed("speechlab.corpus.files.flush", lambda: record(0))
killed("speechlab.corpus.admission.check_upload", lambda: record(1))
killed("os.replace", send_archive)
killed("speechlab.corpus.ingest._insert", lambda: manage("import_corpus", f"{root}/second", "--study=digits"))
print(json.dumps([contributor.speaker.pseudonym, contributor.ticket]))
"""


def traces_of(data):
    """A piece from the middle of a file, and one of its telephone-band audio."""
    return [whole[len(whole) // 2 :][:64] for whole in (data, to_pcm(to_telephone(decode(data))))]


def holding(traces, *folders):
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            content = str(path).encode() + (path.read_bytes() if path.is_file() else b"")
        except FileNotFoundError:
            continue
        found += [path] if any(trace in content for trace in traces) else []
    return found


def test_a_withdrawal_leaves_no_trace_even_of_what_killed_processes_were_writing(tmp_path):
    for folder, takes in (("first", (0, 1)), ("second", (2,)), ("tmp", ())):
        (tmp_path / folder).mkdir()
        for name, voice in ((NAME, "synth-a"), ("other", "synth-b")):
            for word, take in ((word, take) for word in "01" for take in takes):
                (tmp_path / folder / f"{word}_{name}_{take}.flac").write_bytes(clip(word, voice, take))
    instance = Instance(tmp_path, TMPDIR=str(tmp_path / "tmp"), SPEECHLAB_SETTLE_SECONDS="3600")
    places = instance.data, tmp_path / "tmp"
    try:
        instance.start()
        pseudonym, ticket = json.loads(instance.python(f"root = {str(tmp_path)!r}\n{KILLED_HALF_WAY}"))
        uploader = Uploader(instance.port, ticket)
        uploader.deliver("1", clip("1", "synth-c", 2))
        wait_until(lambda: not instance.query("SELECT 1 FROM corpus_recording WHERE state = 'pending'"))
        unfinished = uploader.begin(uuid.uuid4(), "1", clip("1", "synth-c", 3), share=0.9)
        voices = [clip("0", "synth-a", take) for take in range(4)] + [
            clip("1", "synth-c", take) for take in range(3)
        ]
        assert all(holding(traces_of(voice), *places) for voice in voices)
        traces = [NAME.encode(), NAME.lower().encode(), pseudonym.encode()]
        traces += [trace for voice in [*voices, clip("1", "synth-c", 3)] for trace in traces_of(voice)]
        traces.append("training_digests".encode("utf-32-le"))  # as a recogniser's file has it
        assert holding(traces[-1:], *places)

        for speaker in (NAME, pseudonym):
            instance.manage("withdraw", "--study", "digits", speaker, "--no-input")
        assert holding(traces, *places) == []
        assert all(holding([trace], *places) for trace in traces_of(clip("0", "synth-b", 0)))
        assert instance.query("SELECT answer FROM experiments_trial") == [("0",)] * 4
        unfinished.close()
    finally:
        instance.stop()


def test_sqlite_keeps_no_copy_of_rows_that_once_changed_page(instance):
    """With `secure_delete` alone, some of these names stay in the unused parts of pages."""
    kept = instance.python("""
import random
from django.conf import settings
from django.db import transaction
from speechlab.corpus import admission, erasure
study, chance = Study.objects.create(slug="many"), random.Random(0)
with transaction.atomic():
    sittings = [admission.admit_speaker(study, f"Person-{n}-").sittings.create() for n in range(12)]
    Recording.objects.bulk_create(
        Recording(study=study, speaker=s.speaker, sitting=s, take=0, size=1, source_path=s.speaker.name)
        for s in chance.choices(sittings, k=2000)
    )
    study.recordings.update(sha256="0" * 64)
    for size in range(1, 8):
        study.recordings.filter(pk__in=chance.sample(range(2000), 300)).update(problem="x" * 20 * size)
for sitting in sittings[:6]:
    erasure.withdraw(sitting.speaker)
files = b"".join(path.read_bytes() for path in settings.DATA.glob("speechlab.sqlite3*"))
print(*(n for n in range(12) if f"Person-{n}-".encode() in files))
""")
    assert kept == "6 7 8 9 10 11"


# A worker claims each job the moment that it is committed, and is slow to carry it out.
BEATEN_BY_A_WORKER = """
import threading, time
from unittest.mock import patch
from django.conf import settings
from django.db import connection, transaction
from speechlab.corpus import admission, erasure, partial_files
from speechlab.jobs.workers import work_once

claimed = threading.Event()

def slowly():
    claimed.set()
    time.sleep(1)

def worker():
    work_once(["uploads"])
    connection.close()

def let_the_worker_win():
    threading.Thread(target=worker).start()
    assert claimed.wait(30)

study = Study.objects.create(slug="raced")
speaker = admission.admit_speaker(study, "Wilhelmina")
if already_waiting:
    erasure.remove_traces.enqueue(key=f"traces-{study.pk}-True", study_id=study.pk, withdrawal=True)
patch.object(partial_files, "remove_abandoned", slowly).start()
with transaction.atomic():
    transaction.on_commit(let_the_worker_win)
    erasure.withdraw(speaker)
print(any(b"Wilhelmina" in path.read_bytes() for path in settings.DATA.glob("speechlab.sqlite3*")))
"""


@pytest.mark.parametrize("already_waiting", [False, True])
def test_a_withdrawal_returns_only_when_the_worker_that_took_its_job_is_done(instance, already_waiting):
    assert instance.python(f"already_waiting = {already_waiting}\n{BEATEN_BY_A_WORKER}") == "False"


def test_emptying_the_log_outwaits_a_checkpoint_of_another_process(instance):
    size = instance.python("""
import sqlite3, threading, time
from django.conf import settings
from speechlab.corpus import scrubbing
scrubbing.CHECKPOINT_WAIT_MS = 30_000
path = settings.DATA / "speechlab.sqlite3"
reader, other = (sqlite3.connect(path, timeout=30, check_same_thread=False) for _ in range(2))
Study.objects.create(slug="first")
reader.execute("BEGIN").execute("SELECT count(*) FROM corpus_study").fetchall()
Study.objects.create(slug="second")
threading.Thread(target=other.execute, args=["PRAGMA wal_checkpoint(FULL)"]).start()
time.sleep(0.2)
threading.Timer(0.3, reader.commit).start()
scrubbing.empty_write_ahead_log()
print(path.with_name(path.name + "-wal").stat().st_size)
""")
    assert size == "0"
