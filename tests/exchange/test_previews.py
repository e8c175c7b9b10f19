import csv
import html
import re

import numpy as np
import pytest

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from speechlab.corpus.models import Recording, Study
from speechlab.exchange import tasks
from speechlab.exchange.models import Upload
from tests.support.corpora import fsdd_names, make_zip, sound
from tests.support.studies import work


def left_out(client, page):
    rows = csv.DictReader(client.get(f"{page}left-out.csv").text.lstrip("\ufeff").splitlines())
    return {row["file"]: (row["outcome"], row["reason"]) for row in rows}


def test_the_preview_foretells_the_outcome_and_names_every_file_that_stays_out(owner, upload, confirm):
    confirm(upload(make_zip(fsdd_names(speakers=["cy"], takes=2))))
    odd = {
        "0_ann_7.wav": b"not audio",
        "0_ann_8.wav": to_wav(np.zeros(4000, np.float32)),
        "0_ann_9.wav": sound("0_ann_0.wav"),
        "1_ann_9.wav": sound("2_bob_0.wav"),
        "2_ann_9.wav": sound("1_cy_0.wav"),
    }
    page = upload(make_zip(dict.fromkeys(fsdd_names()) | odd), Study.objects.get())
    shown, foretold = owner.get(page).text, left_out(owner, page)
    assert "Import 17 files" in shown
    assert foretold.keys() == {*odd, "2_bob_0.wav"}
    assert all(name in shown for name in foretold)
    assert foretold["0_ann_9.wav"] == ("duplicate", "it is the same as 0_ann_0.wav")
    assert "2_bob_0.wav" in foretold["1_ann_9.wav"][1]
    assert foretold["2_ann_9.wav"][1] == (
        "it is the same as 1_cy_0.wav in the study, but that is labelled “1” and this “2”, "
        "and that is by cy and this by ann"
    )
    assert "17 recordings imported" in confirm(page)
    assert left_out(owner, page) == foretold


def test_a_large_upload_is_previewed_by_a_job_and_only_its_latest_reading(owner, upload, monkeypatch):
    monkeypatch.setattr(tasks, "PREVIEWED_AT_ONCE", 0)
    page = upload(make_zip(fsdd_names()))
    assert "Checking every file" in owner.post(page, {"start": ""}).text
    owner.post(page, {"pattern": "{word}_{}"})
    assert "<progress" in owner.get(page, headers={"HX-Request": "true"}).text
    work(automatic=False)
    assert owner.get(page, headers={"HX-Request": "true"})["HX-Redirect"] == page
    assert [speaker["name"] for speaker in owner.get(page).context["found"]["speakers"]] == ["unknown"]
    assert not Recording.objects.exists()


def test_a_preview_follows_another_import_and_a_stale_page_starts_nothing(owner, upload, confirm):
    first = upload(make_zip(fsdd_names()))
    second = upload(make_zip(fsdd_names(takes=4)), Study.objects.get())
    version = owner.get(second).context["upload"].version
    confirm(first)
    assert "Import 6 files" in owner.get(second).text
    assert "check them once more" in owner.post(second, {"start": "", "version": version}).text


def test_rival_readings_are_offered_and_one_click_chooses(owner, upload, confirm):
    page = upload(
        make_zip([f"{a}/{b}/0.wav" for a in ("rose", "lily", "iris") for b in ("ash", "elm", "oak")])
    )
    offered = re.findall(r'<button name="pattern" value="(.*?)"', html.unescape(owner.get(page).text))
    pattern = next(pattern for pattern in offered if pattern.startswith("{speaker}/{word}"))
    assert len(offered) > 1
    assert "Import 9 files" in owner.post(page, {"pattern": pattern}).text
    confirm(page, pattern=pattern)
    assert Study.objects.get().labels == ["ash", "elm", "oak"]


def test_an_encoding_can_be_chosen_on_the_page_and_in_the_command(owner, upload, manage, tmp_path):
    files = {
        "a.wav": None,
        "b.wav": None,
        "list.csv": "file,word,speaker\na.wav,1,Ян\nb.wav,2,Ян".encode("cp1251"),
    }
    (tmp_path / "in.zip").write_bytes(data := make_zip(files))
    page = upload(data)
    for encoding, name in (("cp1251", "Ян"), ("cp1252", "ßí")):
        assert f"<bdi>{name}</bdi>" in owner.post(page, {"encoding": encoding}).text
        manage("import_corpus", tmp_path / "in.zip", "--study", encoding, "--encoding", encoding)
        assert Study.objects.get(slug=encoding).speakers.get().name == name


def test_each_piece_of_a_long_recording_plays_before_the_import(owner, upload):
    parts = [decode(sound(seed)).samples[0] for seed in range(3)]
    labels = "0\t0.4\tone\n0.4\t0.8\t\n0.8\t1.2\ttwo\n"
    page = upload(make_zip({"ann/01.wav": to_wav(np.concatenate(parts)), "ann/01.txt": labels}))
    addresses = re.findall(r'data-play="(.*?)"', owner.get(page).text)
    heard = [decode(owner.get(address).content).samples[0] for address in addresses]
    np.testing.assert_array_equal(heard, parts[::2])
    owner.post(f"{page}discard/")
    assert owner.get(addresses[0]).status_code == 404


def test_a_discarded_first_import_leaves_no_study(owner, upload):
    first = upload(b"text", name="notes.wav")
    second = upload(make_zip(fsdd_names()), study := Study.objects.get())
    assert study.words == []
    owner.post(f"{first}discard/")
    assert Upload.objects.count() == 1
    assert owner.post(f"{second}discard/").url == "/"
    assert not Study.objects.exists()


@pytest.mark.parametrize("tab", ["", "exchange/", "settings/", "coverage/", "recordings/", "collect/"])
def test_a_study_that_has_no_words_yet_can_be_visited(owner, upload, tab):
    upload(make_zip(fsdd_names()))
    assert owner.get(f"/s/corpus/{tab}", follow=True).status_code == 200


@pytest.mark.parametrize(
    ("example", "marks", "pattern"),
    [
        ("data/one/LU2M1ONE0", "     www sssss   t", "{word}/{speaker:5}{}{take}"),
        ("man/ac/1a", "    ss wt", "{speaker}/{word}{take:letter}"),
        ("00F1SET0", "wwss   t", "{word:digits}{speaker:2}{}{take}"),
        ("annseven_x_3", "ssswwwww   t", "{speaker}{word:known}_{}_{take}"),
        ("ann-4_0_7", "sss wwwww", "{speaker}-{words:_}"),
        ("good_day_ann", "wwwwwwww sss", "{word+}_{speaker}"),
        ("one/old 2/Memo (a) 3", "www", "{word}/{}/{}"),
    ],
)
def test_marks_in_a_name_give_its_pattern(owner, upload, example, marks, pattern):
    roles = {"w": "word", "s": "speaker", "t": "take"}
    query = {roles[found[1]]: "{}-{}".format(*found.span()) for found in re.finditer(r"(\w)\1*", marks)}
    answer = owner.get(upload(make_zip([f"{example}.wav"])) + "marked/", query).json()
    assert answer["pattern"] == pattern
    assert "1 of 1" in answer["html"]


def test_a_pattern_is_counted_and_checked_as_it_is_typed(owner, upload):
    page = upload(make_zip(fsdd_names(takes=4))) + "marked/"
    assert "Speakers (2)" in owner.get(page, {"pattern": "{word}_{speaker}_{take}"}).json()["html"]
    assert "24 files give 24 different words" in owner.get(page, {"pattern": "{word}"}).json()["html"]
    assert "&lt;b&gt;" in owner.get(page, {"pattern": "{<b>}"}).json()["html"]
