import json
from collections import Counter
from hashlib import sha256
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.urls import reverse

from recognizer.corpora.readers.layouts import read_layout
from speechlab.corpus.erasure import withdraw
from speechlab.corpus.models import Role, Study
from tests.support.corpora import sound
from tests.support.studies import make_study, member


@pytest.fixture
def study(db):
    return make_study(speakers=[f"synth-{x}" for x in "abcd"], words="01", takes=1, licence="CC0-1.0")


@pytest.fixture
def export(manage, tmp_path):
    def run(slug, *options):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        manage("export_corpus", out, "--study", slug, "--format", "fsdd", "--audio", "original", *options)
        return out

    return run


def pinned(release):
    return dict(release.items.values_list("speaker__name", "split"))


def by_sound(folder):
    listed = json.loads((folder / "index.json").read_text())
    return {(folder / row["file_name"]).read_bytes(): row["split"] for row in listed}


def test_a_release_keeps_its_splits_when_speakers_leave(manage, study, export):
    manage("release", "v1", "--study", study.slug)
    before, splits = by_sound(export(study.slug, "--release", "v1")), pinned(study.releases.get())
    assert Counter(splits.values()) == {"train": 2, "dev": 1, "test": 1}
    withdraw(study.speakers.get(name=next(name for name, split in splits.items() if split == "test")))
    after = by_sound(export(study.slug, "--release", "v1"))
    assert after == {audio: split for audio, split in before.items() if split != "test"}


def test_a_release_from_before_splits_were_pinned_gets_those_that_its_export_had(manage, study):
    study.speakers.filter(name="synth-a").update(consent_release=False)
    manage("release", "v1", "--study", study.slug)
    (release := study.releases.get()).items.update(split="train")
    import_module("speechlab.corpus.migrations.0009_splits").pin_splits(apps, None)
    agreed = study.speakers.filter(consent_release=True)
    by_hash = sorted(agreed, key=lambda speaker: sha256(speaker.pseudonym.encode()).digest())
    assert [pinned(release)[speaker.name] for speaker in by_hash] == ["test", "dev", "train"]


def test_only_speakers_who_agree_to_release_are_held_out(manage, study):
    study.speakers.filter(name__in=["synth-a", "synth-b"]).update(consent_release=False)
    manage("release", "v1", "--study", study.slug)
    assert list(map(pinned(study.releases.get()).get, ["synth-a", "synth-b"])) == ["train", "train"]


def test_chosen_splits_survive_export_import_release_and_export(manage, study, export):
    manage("release", "v1", "--study", study.slug, "--test", "synth-a", "synth-c", "--dev", "synth-d")
    assert list(map(pinned(study.releases.get()).get, ["synth-a", "synth-b"])) == ["test", "train"]
    manage("import_corpus", first := export(study.slug, "--release", "v1"), "--study", "copy")
    manage("release", "v1", "--study", "copy")
    assert Counter(by_sound(first).values()) == {"test": 4, "train": 2, "dev": 2}
    assert by_sound(export("copy")) == by_sound(export("copy", "--release", "v1")) == by_sound(first)

    copy = Study.objects.get(slug="copy")
    trained = copy.recordings.filter(split="train").first().speaker
    copy.recordings.filter(split="dev").update(speaker=trained)
    assert Counter(by_sound(export("copy")).values()) == {"test": 4, "train": 4}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--test nobody", "'nobody'"),
        ("--test synth-a --dev synth-a", "both"),
        ("--dev synth-a", "test speakers too"),
        ("--test synth-a synth-b --dev synth-c synth-d", "to train on"),
    ],
)
def test_an_impossible_choice_of_speakers_makes_no_release(manage, study, options, cause):
    with pytest.raises(CommandError, match=cause):
        manage("release", "v1", "--study", study.slug, *options.split())
    assert not study.releases.exists()


def test_the_page_makes_a_release_with_chosen_speakers(client, study):
    client.force_login(member(study, Role.OWNER))
    chosen = {"name": "v1", "test": ["synth-b"]}
    page = client.post(reverse("exchange:release", args=[study.slug]), chosen, follow=True)
    assert "Train 6 by 3 speakers, test 2 by 1 speaker" in page.text
    assert pinned(study.releases.get())["synth-b"] == "test"


def test_the_datasheet_counts_what_was_done_and_what_is_lacking(manage, study, export):
    study.recordings.filter(speaker__name="synth-a", transcript="1").update(transcript="0")
    study.recordings.filter(speaker__name="synth-b", transcript="1").update(status="rejected")
    study.speakers.filter(name="synth-c").update(details={"gender": "female"})
    manage("release", "v1", "--study", study.slug, "--test", "synth-a")
    study.recordings.update(status="rejected")
    card = (export(study.slug, "--release", "v1", "--creator", "A & B}") / "README.md").read_text()
    for said in (
        "Curators relabelled 1 and cropped 0, and rejected 1 others",
        "They are unbalanced: 1 of the 2 words have 5.",
        "| 0 | zero | 5 | 4 | 2 |",
        "female: 1; not stated: 3",
        "Words that the test split lacks: 1.",
        "No speaker is in more than one split.",
        "author = {{A \\& B}},",
    ):
        assert said in card


ROWS = "file,speaker,word\n"


@pytest.mark.parametrize(
    ("audio", "texts", "splits"),
    [
        (["Train/0_ann_0.wav", "val/1_bob_0.wav", "test/0_cy_0.wav"], {}, ["train", "dev", "test"]),
        (["test/0_ann_0.wav", "test/1_bob_0.wav"], {}, ["", ""]),
        (["train/a.wav", "test/b.wav"], {"a.csv": ROWS + "train/a.wav,x,train\ntest/b.wav,y,test"}, ["", ""]),
        (
            ["go/a_nohash_0.wav", "no/b_nohash_0.wav", "go/c_nohash_0.wav"],
            {"testing_list.txt": "no/b_nohash_0.wav\r\n", "validation_list.txt": "go/c_nohash_0.wav"},
            ["train", "test", "dev"],
        ),
        (
            ["a.wav", "b.wav"],
            {"train.csv": ROWS + "a.wav,x,0", "eval.csv": ROWS + "b.wav,y,1"},
            ["train", "test"],
        ),
        (
            ["a.wav", "b.wav"],
            {"all.csv": "File;Word;Split\na.wav;0;Validation\nb.wav;1;other"},
            ["dev", ""],
        ),
    ],
)
def test_a_corpus_keeps_the_splits_that_it_states(tmp_path, audio, texts, splits):
    files = {name: sound(n) for n, name in enumerate(audio)} | {n: text.encode() for n, text in texts.items()}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    found = {entry.path: entry.split for entry in read_layout(tmp_path).entries}
    assert found == dict(zip(audio, splits, strict=True))
