import json
import shutil
import zipfile

import pytest

from tests.support.instance import Instance
from tests.support.services import PostgreSQL
from tests.support.studies import SAMPLE, clip
from tests.support.uploader import enrol

EVERY_ROW = """
import hashlib, json
from django.apps import apps
from speechlab.operations import tables
for label, model in tables.models_of(apps).items():
    if not label.startswith("jobs"):
        rows = [json.loads(line) for line in tables.dump(model)]
        print(label, len(rows), hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest())
"""
KEEP_A_RECOGNISER = """
from speechlab.experiments import recognisers
recognisers.start(stored := recognisers.for_result(Result.objects.get()), None)
recognisers.keep(stored, "door", None)
recognisers.fit_stored(pk=stored.pk, generation=0, plugins={})
"""


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    """An instance, a backup taken while it was serving, and its rows at that time."""
    folder = tmp_path_factory.mktemp("backed-up")
    source, corpus = Instance(folder, SPEECHLAB_SETTLE_SECONDS="3600"), folder / "corpus"
    corpus.mkdir()
    for path in SAMPLE.glob("[01]_synth-[ab]_[01].flac"):
        shutil.copy(path, corpus)
    source.manage("import_corpus", corpus, "--study", "digits")
    source.manage("evaluate", "--study", "digits", "--features", "linear17", "--matchers", "aligned")
    source.python(KEEP_A_RECOGNISER)
    (uploader,) = enrol(source)
    source.start("--no-workers")
    uploader.deliver("3", clip())
    source.manage("backup", backup := folder / "backup.zip")
    source.stop()
    return source, backup, source.python(EVERY_ROW)


def test_a_backup_of_sqlite_comes_back_whole_in_postgresql(backed_up, tmp_path):
    source, backup, rows = backed_up
    assert backup.stat().st_mode & 0o077 == 0
    with PostgreSQL() as database:
        target = Instance(tmp_path, DATABASE_URL=database.url)
        target.manage("restore", backup, "--no-erasures")
        assert target.python(EVERY_ROW) == rows
        assert json.loads(target.manage("audit", "--json").stdout)["checked"] == 18
        assert (target.data / "secret-key").read_text() == (source.data / "secret-key").read_text()
        # New rows get new ids, and the upload that was waiting is preprocessed.
        report = json.loads(
            target.manage("evaluate", "--study", "class", "--features", "mfcc", "--json", check=False).stdout
        )
        assert report["results"][0]["untested"] == 1
        assert "already holds studies" in target.manage("restore", backup, check=False).stderr


def test_a_withdrawal_after_the_backup_is_applied_again(backed_up, instance):
    source, backup, _ = backed_up
    source.python(
        "from speechlab.corpus.erasure import withdraw; withdraw(Speaker.objects.get(name='synth-a'))"
    )
    printed = instance.manage("restore", backup, "--erasures", source.data / "erasures.jsonl").stdout
    assert printed == "Restored 5 recordings. Later decisions applied: 1.\n"
    kept = [path.read_bytes() for path in instance.data.glob("files/**/*") if path.is_file()]
    assert clip("0", "synth-b") in kept
    assert clip("0", "synth-a") not in kept
    with zipfile.ZipFile(backup) as archive:
        [recogniser] = [archive.read(name) for name in archive.namelist() if "/recognisers/" in name]
    assert recogniser not in kept
    assert instance.query("SELECT name, path FROM experiments_storedrecogniser") == [("door", "")]


def test_a_damaged_backup_is_refused_before_anything_changes(backed_up, instance, tmp_path):
    data = backed_up[1].read_bytes()
    middle = data.index(clip("0", "synth-b")) + 500
    (damaged := tmp_path / "damaged.zip").write_bytes(data[:middle] + b"harm" + data[middle + 4 :])
    assert "in it is damaged" in instance.manage("restore", damaged, check=False).stderr
    zipfile.ZipFile(damaged, "w").close()
    assert "not a SpeechLab backup" in instance.manage("restore", damaged, check=False).stderr
    assert not (instance.data / "files").exists()


def test_a_restore_insists_on_the_log_and_after_a_kill_leaves_nothing_and_can_run_again(backed_up, instance):
    backup = backed_up[1]
    assert "--no-erasures" in instance.manage("restore", backup, check=False).stderr
    killed = (
        "import os; from pathlib import Path; from speechlab.operations import backups\n"
        "backups.files.flush = lambda paths: os.kill(os.getpid(), 9)\n"
        f"backups.restore(Path({str(backup)!r}), [], no_log=True)"
    )
    assert instance.manage("shell", "--command", killed, check=False).returncode == -9
    assert not instance.query("SELECT name FROM sqlite_master WHERE name = 'corpus_recording'")
    assert "--no-erasures" in instance.manage("restore", backup, check=False).stderr
    assert "Restored 9 recordings" in instance.manage("restore", backup, "--no-erasures").stdout
    instance.manage("audit")
