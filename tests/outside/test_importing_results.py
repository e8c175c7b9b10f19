"""Another recogniser's transcripts as a result."""

import io
import json
import re
import shutil
import subprocess
import sys
from html import unescape
from urllib.parse import urljoin, urlsplit

import jiwer
import pytest
from django.core.management import CommandError, call_command
from django.urls import resolve

from recognizer.evaluation.settings import Settings
from speechlab.corpus import erasure
from speechlab.corpus.identifiers import RecordingFinder, recording_ids
from speechlab.corpus.models import Role
from speechlab.dashboards.compare.figures import compare
from speechlab.experiments import runs
from speechlab.experiments.models import Run
from speechlab.experiments.outside import import_results
from tests.api.callers import audio_file, caller
from tests.support.instance import CHECKOUT
from tests.support.studies import make_study, member, work

pytestmark = pytest.mark.django_db
NAMES = {"0": "Zero.", "1": "one", "2": "2"}


def rows_of(study, **instead):
    """A perfect file, by source path. `instead` changes or, with None, drops the rows of some speakers."""
    heard = {
        r.source_path: instead.get(r.speaker.name[-1], NAMES[r.transcript]) for r in study.recordings.all()
    }
    return "".join(f"/data/{path} {text}\n" for path, text in heard.items() if text is not None).encode()


def command(tmp_path, data, *options):
    (path := tmp_path / "text").write_bytes(data)
    out, err = io.StringIO(), io.StringIO()
    call_command("import_results", path, "--study=digits", "--name=Theirs", *options, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_irregular_rows_are_counted_and_named_and_never_lower_the_wer(tmp_path):
    study = make_study()
    perfect = rows_of(study).replace(b"/data/0_synth-a_0.flac Zero.\n", b"")
    extra = b"1_synth-a_1 Won, too.\n1_synth-a_1.flac 1\nelsewhere/1_synth-z_0.wav 1\n"
    out, err = command(tmp_path, perfect + extra, "--json")
    [result] = json.loads(out)["results"]
    assert (result["features"], result["outside"], result["words"], result["errors"]) == (
        "Theirs",
        True,
        18,
        3,
    )
    assert result["rows"] == {
        "missing": ["0_synth-a_0.flac"],
        "repeated": ["1_synth-a_1.flac"],
        "unknown": ["elsewhere/1_synth-z_0.wav"],
    }
    assert result["confusion"]["0"]["<none>"] == 1
    assert {"won", "too"} <= {heard for row in result["confusion"].values() for heard in row}
    assert "Missing: 0_synth-a_0.flac." in err
    assert sum("1 recording" in note or "1 row" in note for note in result["notes"]) == 3


def test_chosen_speakers_alone_are_scored_and_a_file_for_another_study_is_refused(tmp_path):
    study = make_study()
    assert "0.00%" in command(tmp_path, rows_of(study, b=None), "--speakers", "synth-a")[0]
    with pytest.raises(CommandError, match=r"No row names an accepted recording.*'x\.wav'"):
        command(tmp_path, b"x.wav 1")
    assert Run.objects.count() == 1


def test_a_path_binds_only_to_the_one_recording_that_it_can_mean():
    study = make_study(speakers=["synth-a"], words="0")
    paths = ["ann/1.wav", "bob/1.wav", "bob/two words.wav"]
    ann, _, spaced = pks = list(study.recordings.values_list("pk", flat=True))
    for pk, path in zip(pks, paths, strict=True):
        study.recordings.filter(pk=pk).update(source_path=path)
    own = recording_ids(study)[ann]
    names = [
        r"C:\data\ann\1.wav",
        "ann/1",
        f"clips/{own}.mp3",
        "two words",
        "1.wav",
        "/data/cat/1.wav",
        "",
        ".",
    ]
    assert list(map(RecordingFinder(study).find, names)) == [ann, ann, ann, spaced, None, None, None, None]


def test_our_own_trn_file_comes_back_as_the_same_result():
    study = make_study()
    run = runs.start(study, Settings("linear17", "aligned", "loso"))
    work(automatic=False)
    [ours] = runs.library_report(run).results
    imported = import_results(study, "".join(ours.trn("words")).encode(), "hyp.trn", "Again")
    assert ours.total.errors and not any(imported.rows.values())
    assert imported.run.results.get().total.confusion == ours.total.confusion
    compared = compare(run.results.get(), imported.run.results.get())
    assert (compared.shared.recordings, compared.fixed, compared.broken) == (18, [], [])


def test_the_page_makes_a_result_whose_every_link_works_and_says_that_it_is_from_outside(client):
    study = make_study()
    work()
    client.force_login(member(study, Role.OWNER))
    form = {"name": "<b>Wh+is & 2*per", "file": audio_file(rows_of(study, b="heaven") + b"lost 1", "text")}
    page = client.post("/s/digits/runs/import/", form, follow=True)
    assert "Unknown: lost." in page.text and "it may have been trained on" in page.text
    assert "&lt;b&gt;Wh+is &amp; 2*per" in client.get("/s/digits/").text
    run = Run.objects.get(origin_name="outside")
    waiting, kinds, own = [page.request["PATH_INFO"]], set(), re.compile(rf"/runs/{run.pk}/|b={run.pk}\.0")
    while waiting:
        parts = urlsplit(address := waiting.pop())
        if (kind := (resolve(parts.path).view_name, re.sub(r"\d+|figure=[^&]*", "", parts.query))) in kinds:
            continue
        kinds.add(kind)
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        if response["Content-Type"].startswith("text/html"):
            assert "<b>Wh" not in response.text and "Wh+is &amp; 2*per (outside)" in response.text, address
            links = (urljoin(address, unescape(a)) for a in re.findall(r'href="([/?][^"#]*)', response.text))
            waiting += filter(own.search, links)
    reached = {name.partition(":")[2] for name, _ in kinds}
    assert reached >= {"speakers", "speaker", "result", "cell", "compare", "explain", "report", "hyp_trn"}
    for action in ("again", "reproduce"):
        assert "imported transcripts" in client.post(f"/s/digits/runs/{run.pk}/{action}/", follow=True).text
    assert "cannot be read" in client.post("/s/digits/runs/import/", form | {"file": audio_file(b"{")}).text


def test_the_api_imports_and_a_withdrawal_takes_the_speaker_out():
    study = make_study()
    student = caller(member(study, Role.STUDENT))
    answer = student.post(
        "/api/studies/digits/results", {"name": "Theirs", "file": audio_file(rows_of(study, b="no"))}
    )
    assert (answer.status_code, answer.json()["results"][0]["wer"]) == (201, 0.5)
    erasure.withdraw(study.speakers.get(name="synth-b"))
    after = student.get(f"/api/studies/digits/runs/{answer.json()['run']}/results")
    assert (after.json()["results"][0]["wer"], "synth-b" in after.text) == (0, False)


def test_the_round_trip_through_pocketsphinx_counts_as_jiwer_does(instance, shared, tmp_path):
    header, *rows = (shared / "corpora/an4-digits/metadata.csv").read_text().splitlines()
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "metadata.csv").write_text("\n".join([header, *rows[::5]]))
    for row in rows[::5]:
        shutil.copy(shared / "corpora/an4-digits" / row.partition(",")[0], corpus)
    instance.manage("import_corpus", corpus, "--study", "an4")
    instance.manage(
        "export_corpus", export := tmp_path / "an4", "--study=an4", "--format=kaldi", "--rate=16000"
    )
    script = [sys.executable, CHECKOUT / "examples/pocketsphinx_digits.py", export]
    (heard := tmp_path / "heard.txt").write_bytes(
        subprocess.run(script, check=True, capture_output=True).stdout
    )
    printed = instance.manage("import_results", heard, "--study=an4", "--name=PocketSphinx", "--json").stdout
    [result] = json.loads(printed)["results"]

    def texts(paths):
        return dict(line.partition(" ")[::2] for path in paths for line in path.read_text().splitlines())

    said, recognised = texts(export.rglob("text")), texts([heard])
    expected = jiwer.process_words(list(said.values()), [recognised[key] for key in said])
    kinds = "substitutions", "deletions", "insertions"
    assert [result[kind] for kind in kinds] == [getattr(expected, kind) for kind in kinds]
    assert (len(said), any(result["rows"].values())) == (41, False)
    assert 0.02 < result["wer"] < 0.2


def test_one_click_makes_an_unknown_word_an_alias_and_scores_again(client):
    study = make_study()
    data = rows_of(study).replace(b"one\n", b"Won.\n").replace(b"a_0.flac Zero.", b"a_0.flac hero")
    first = import_results(study, data, "text", "Theirs").run
    page = f"/s/{study.slug}/runs/{first.pk}/results/0/"
    client.force_login(member(study, Role.OWNER))
    shown = client.get(page).text.partition("Unknown words heard most")[2]
    assert re.findall(r"<bdi>(\w+)</bdi></strong> .*?×(\d)", shown) == [("won", "6"), ("hero", "1")]
    assert re.findall(r"<option selected>(\w+)", shown) == ["1", "0"]
    assert "not one of" in client.post(f"{page}alias/", {"heard": "won", "label": "x"}, follow=True).text
    assert "twice" in client.post(f"{page}alias/", {"heard": "2", "label": "1"}, follow=True).text
    again = client.post(f"{page}alias/", {"heard": "won", "label": "1"}, follow=True).text
    assert "1 error in 18 words" in again and "by an alias made after its errors were seen" in again
    assert "7 errors in 18 words" in client.get(page).text
    study = type(study).objects.get(pk=study.pk)
    assert import_results(study, data, "text", "Later").run.results.get().errors == 1
