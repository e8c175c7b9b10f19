import csv
import io
import json
import re
import shlex
import zipfile
from base64 import b64decode
from html import unescape

import jiwer
import pytest
from django.core.management import call_command
from django.template.loader import render_to_string
from django.urls import reverse

from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Role
from speechlab.dashboards.downloads.command import exact_command, settings_command
from speechlab.experiments import runs
from tests.support.studies import clip, make_study, member, work


@pytest.fixture
def study(db, client):
    """Each speaker has a “2” that is filed as “1”."""
    made = make_study(credit="Made by <eSpeak>")
    made.recordings.filter(transcript="2", take=2).update(transcript="1", original_transcript="1")
    client.force_login(member(made, Role.CURATOR))
    return made


def finished(study, speaker_ids=(), **settings):
    run = runs.start(study, Settings(**settings), speaker_ids=speaker_ids)
    work(automatic=False)
    run.refresh_from_db()
    return run


def fetch(client, name, *numbers):
    return client.get(reverse(f"dashboards:{name}", args=["digits", *numbers]))


def test_transcripts_predictions_and_json_agree_with_jiwer(client, study):
    run = finished(study, features=["mfcc", "ar16"])
    said, heard = (fetch(client, name, run.pk, 1).text for name in ("ref_trn", "hyp_trn"))
    wer = jiwer.wer(*(re.findall(r"(.*) \(", text) for text in (said, heard)))
    assert fetch(client, "results_json", run.pk).json()["results"][1]["wer"] == wer > 0
    rows = list(csv.DictReader(io.StringIO(fetch(client, "predictions_csv", run.pk, 1).text)))
    assert sum(int(row["errors"]) for row in rows) / len(rows) == wer
    archive = zipfile.ZipFile(io.BytesIO(fetch(client, "transcripts", run.pk).content))
    assert archive.read("hyp-2.trn").decode() == heard
    assert "2,ar16,dtw,loo" in archive.read("systems.csv").decode()


def test_an_unfinished_run_gives_no_files(client, study):
    run = runs.start(study, Settings())
    assert {fetch(client, name, run.pk).status_code for name in ("report", "transcripts")} == {404}


def test_the_report_stands_alone_and_holds_no_audio(client, study):
    report = fetch(client, "report", finished(study, features=["mfcc", "ar16"]).pk).text
    addresses = re.findall(r'(?:src|srcset|href)="([^"]*)"', report)
    assert {re.match(r"#|[^;]*", address)[0] for address in addresses} == {
        "#",
        "data:,",
        "data:image/svg+xml",
    }
    assert not re.search(r"<script|<audio|url\(|@import", report)
    assert "Made by &lt;eSpeak&gt;" in report


def test_a_report_with_audio_holds_only_voices_that_may_be_released(client, study, monkeypatch):
    monkeypatch.setattr("speechlab.dashboards.downloads.paper.sections", lambda run: [])
    run = finished(study, features="mfcc", protocol="loso")

    def voices():
        clips = re.findall(r'audio/wav;base64,([^"]+)', fetch(client, "report_with_audio", run.pk).text)
        wavs = {client.get(f"/s/digits/audio/{r.pk}.wav").content: r for r in study.recordings.all()}
        return {wavs[b64decode(each)].speaker.name for each in clips}

    assert voices() == {"synth-a", "synth-b"}
    study.speakers.filter(name="synth-b").update(consent_release=False)
    assert voices() == {"synth-a"}
    study.recordings.update(status="rejected")
    assert voices() == set()


def test_a_viewer_takes_no_voice_away(client, study):
    run = finished(study)
    client.force_login(member(study, Role.VIEWER))
    assert fetch(client, "report_with_audio", run.pk).status_code == 403
    assert fetch(client, "template_set", study.speakers.first().pk).status_code == 403


def test_the_three_lines_on_the_page_recognise_offline(client, study, tmp_path, monkeypatch, capsys):
    speaker, study.can_curate = study.speakers.get(name="synth-a"), True
    page = render_to_string("dashboards/downloads/template_set.html", {"study": study, "speaker": speaker})
    download = fetch(client, "template_set", speaker.pk)
    monkeypatch.chdir(tmp_path)
    (tmp_path / download["Content-Disposition"].split('"')[1]).write_bytes(download.content)
    (tmp_path / "word.wav").write_bytes(clip("0", take=4))
    exec(code := unescape(re.search(r"<code>(.*)</code>", page, re.S)[1]))
    assert (code.count("\n") + 1, capsys.readouterr().out) == (3, "0\n")


def test_a_template_set_stays_if_anyone_in_it_refused_release(client, study):
    kept, merged = study.speakers.order_by("name")
    merged.recordings.update(speaker=kept)
    study.speakers.filter(pk=merged.pk).update(consent_release=False, merged_into=kept)
    assert fetch(client, "template_set", kept.pk).status_code == 403


def test_both_commands_reproduce_the_run_whatever_its_names(study):
    study.speakers.filter(name="synth-a").update(name="-o'Neil; $(ls)")
    chosen = [study.speakers.get(name__startswith="-").pk]
    run = finished(
        study, chosen, features="system-b", protocol="takes:2", noise="pink", snr=[None, -5], seed=3
    )
    for command in (exact_command(run), settings_command(run)):
        _, _, *words = shlex.split(command)
        call_command(*words, "--json", stdout=(printed := io.StringIO()), stderr=io.StringIO())
        assert json.loads(printed.getvalue()) == runs.library_report(run).to_dict()
