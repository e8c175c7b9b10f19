import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from django.core.management import CommandError

from recognizer import load_corpus
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from recognizer.corpora.readers import reading
from speechlab.corpus import files
from speechlab.corpus.models import Study
from speechlab.corpus.source import as_curated
from tests.support.corpora import fsdd_names, make_folder, make_zip, sound
from tests.support.studies import clip, make_study, work


def facts(recordings):
    return sorted((r.path, r.speaker, r.words, r.take, r.content, r.sitting) for r in recordings)


def test_the_study_gets_what_the_library_loads_and_nothing_twice(manage, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_FILES", (4, 4))
    odd = {"0_ann_7.wav": b"", "1_ann_7.mp3": clip(), "0_ann_10.wav": sound("0_ann_0.wav"), "x.wav": None}
    folder = make_folder(tmp_path / "in", dict.fromkeys(fsdd_names()) | odd)
    result, corpus = manage("import_corpus", folder, "--study", "s", "--json"), load_corpus(folder)
    assert (result["imported"], result["refused"]) == (19, [each._asdict() for each in corpus.refused])
    assert result["twins"] == [{"path": "0_ann_10.wav", "twin": "0_ann_0.wav", "difference": ""}]
    assert [each["path"] for each in result["refused"]] == ["0_ann_7.wav", "x.wav"]
    study = Study.objects.get()
    assert facts(as_curated(study.recordings.all())) == facts(corpus)
    assert (study.labels, study.takes, study.speakers.count()) == (["0", "1", "2"], 3, 2)
    assert "0_ann_10.wav: it is the same as 0_ann_0.wav" in manage("import_corpus", folder, "--study", "s")
    again = manage("import_corpus", folder, "--study", "s", "--json")
    assert (again["imported"], again["duplicates"]) == (0, 20)


def test_a_dry_run_foretells_the_import_and_stores_nothing(manage, tmp_path):
    folder = make_folder(tmp_path / "in", dict.fromkeys(fsdd_names()) | {"0_ann_7.wav": b"text"})
    foretold = manage("import_corpus", folder, "--study", "s", "--json", "--dry-run")
    assert (Study.objects.count(), list(files.walk(files.STUDIES))) == (0, [])
    assert manage("import_corpus", folder, "--study", "s", "--json") == foretold


def test_another_spelling_of_a_digit_joins_the_same_word(manage, tmp_path):
    manage("import_corpus", make_folder(tmp_path / "a", fsdd_names()), "--study", "s")
    manage("import_corpus", make_folder(tmp_path / "b", ["Two/cy_nohash_0.wav"]), "--study", "s")
    assert Study.objects.get().recordings.get(speaker__name="cy").transcript == "2"


def test_an_existing_study_gains_a_word_only_when_asked(manage, tmp_path):
    make_study("s", speakers=())
    folder = make_folder(tmp_path / "in", fsdd_names(["1", "yes"], ["ann"], 2))
    command = ["import_corpus", folder, "--study", "s", "--json", "--pattern", "{word}_{speaker}_{take}"]
    result = manage(*command)
    assert [each["path"] for each in result["refused"]] == ["yes_ann_0.wav", "yes_ann_1.wav"]
    assert "yes" not in Study.objects.get().labels
    assert manage(*command, "--add-words")["imported"] == 2
    assert Study.objects.get().labels[-2:] == ["9", "yes"]


def test_unusable_files_leave_no_word_speaker_or_study(manage, tmp_path):
    folder = make_folder(tmp_path / "in", {"no_bob_0.wav": b"text"})
    with pytest.raises(CommandError, match="every file was refused"):
        manage("import_corpus", folder, "--study", "s")
    assert not Study.objects.exists()
    manage(
        "import_corpus",
        make_folder(folder, ["yes_ann_0.wav"]),
        "--study",
        "s",
        "--pattern",
        "{word}_{speaker}_{take}",
    )
    assert (Study.objects.get().labels, Study.objects.get().speakers.count()) == (["yes"], 1)


def memo(words, take=0):
    """Synthetic words with pauses between them, and the times at which each one's share begins."""
    sounds = [decode(clip(word, take=take)) for word in words]
    rate = sounds[0].rate
    parts = [np.pad(each.samples[0], rate // 3) for each in sounds]
    samples = np.concatenate(parts)
    samples += np.random.default_rng(0).normal(0, 0.002, len(samples))
    return to_wav(samples, rate), (np.cumsum([0, *map(len, parts)])) / rate


def test_a_long_recording_is_split_into_its_words(manage, tmp_path):
    make_study("s", speakers=())
    for take in (0, 1):
        data, borders = memo("6816", take)
        path = make_folder(tmp_path / "in", {f"{take}.wav": data}) / f"{take}.wav"
        manage("import_corpus", path, "--study", "s", "--words", "six, 8 one\nsix", "--speaker", "ann")
    rows = list(Study.objects.get().recordings.order_by("source_path"))
    assert [(row.transcript, row.take) for row in rows[4:]] == [("6", 2), ("8", 1), ("1", 1), ("6", 3)]
    starts = [float(row.source_path.split()[-2].split("-")[0]) for row in rows[4:]]
    assert np.searchsorted(borders, starts).tolist() == [1, 2, 3, 4]
    assert all(row.end - row.start > 1000 and "cut" not in row.flags for row in rows)
    with pytest.raises(CommandError, match=r"Words given: 2\. Words heard in 1\.wav: 4"):
        manage("import_corpus", path, "--study", "s", "--words", "6 8", "--speaker", "ann")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder that a local server offers in place of FSDD's home."""
    folder = make_folder(tmp_path / "home", ["other"])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        monkeypatch.setenv("SPEECHLAB_FSDD_URL", f"http://127.0.0.1:{server.server_port}/fsdd.zip")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_fsdd_is_downloaded_with_its_credit(manage, home):
    with pytest.raises(CommandError, match="could not be downloaded"):
        manage("import_corpus", "--fsdd", "--study", "s")
    repository = ["fsdd-1/utils/a_b_1.py", *(f"fsdd-1/recordings/{name}" for name in fsdd_names())]
    (home / "fsdd.zip").write_bytes(make_zip(repository))
    result = manage("import_corpus", "--fsdd", "--study", "s", "--json")
    assert result == {"imported": 18, "duplicates": 0, "refused": []}
    study = Study.objects.get()
    assert (study.licence, "Zohar Jackson" in study.credit) == ("CC BY-SA 4.0", True)
    row = study.recordings.first()
    assert files.read_original(study, row.sha256) == sound(row.source_path)


def test_ctrl_c_leaves_only_the_files_of_stored_recordings_and_the_rest_can_follow(
    manage, tmp_path, monkeypatch
):
    def interrupt_second_batch(study, *arguments, save=files.save_telephone):
        save(study, *arguments)
        if study.recordings.exists():
            raise KeyboardInterrupt

    monkeypatch.setattr(reading, "BATCH_FILES", (6, 6))
    folder = make_folder(tmp_path / "in", fsdd_names())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "save_telephone", interrupt_second_batch)
        manage("import_corpus", folder, "--study", "s")
    work(automatic=False)
    study = Study.objects.get()
    assert (study.recordings.count(), len(list(files.walk(files.study_path(study))))) == (6, 12)
    assert manage("import_corpus", folder, "--study", "s", "--json")["imported"] == 12
