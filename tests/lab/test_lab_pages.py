import io
import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from recognizer.audio.telephone import from_pcm, to_wav
from recognizer.evaluation.settings import Settings
from recognizer.reduction import summarise, systems
from speechlab.corpus import files
from speechlab.corpus.models import Role
from speechlab.experiments import runs
from tests.dashboards.reading import PLP
from tests.support.studies import make_study, member, work

HISS = to_wav(np.random.default_rng(0).normal(0, 0.1, 24_000).astype(np.float32))


@pytest.fixture
def study(db, client):
    study = make_study(words="01", takes=2)
    client.force_login(member(study, Role.CURATOR))
    return study


def url(name, *arguments):
    return reverse(f"lab:{name}", args=["digits", *arguments])


def upload(client, name, data):
    return client.post(url("add_noise"), {"noise": SimpleUploadedFile(name, data)}, follow=True).text


def test_an_uploaded_noise_can_be_heard_at_each_level(client, study):
    assert "hiss.wav is ready" in upload(client, "hiss.wav", HISS)
    name, levels = client.get(url("index")).context["listening"]["rows"][-1]
    clean, *noisy = (from_pcm(client.get(address).content[44:]) for _, address in levels[:4])
    added = [20 * np.log10(np.std(each[-len(clean) :] - clean)) for each in noisy]
    assert name == "hiss.wav"
    assert np.diff(added) == pytest.approx([5, 5], abs=0.1)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.wav", b"text", "was not added"), ("b.wav", to_wav(from_pcm(HISS[44:4044])), "at least 1 s")],
    ids=["text", "short"],
)
def test_a_useless_noise_is_refused_and_leaves_nothing(client, study, name, data, cause):
    assert cause in upload(client, name, data)
    assert not study.noises.exists()


def test_a_noise_is_removed_only_when_no_run_uses_it(client, study, django_capture_on_commit_callbacks):
    before = set(files.walk(files.study_path(study)))
    upload(client, "hiss.wav", HISS)
    run, address = runs.start(study, Settings(noise=["hiss.wav"])), url("remove_noise", study.noises.get().pk)
    assert "was kept" in client.post(address, follow=True).text
    runs.delete(run)
    with django_capture_on_commit_callbacks(execute=True):
        client.post(address)
    assert set(files.walk(files.study_path(study))) == before


@pytest.mark.parametrize("query", ["", "noise=/etc/hostname&snr=0", "noise=car&snr=x", "snr=5", "channel=x"])
def test_unknown_conditions_are_not_found(client, study, query):
    recording = study.recordings.first().pk if query else 10**30
    assert client.get(f"{url('listen')}?recording={recording}&{query}").status_code == 404


def test_another_studys_recording_cannot_be_heard(client, study):
    other = make_study("other", words="0", takes=1).recordings.first()
    assert client.get(url("listen"), {"recording": other.pk}).status_code == 404


def test_a_run_shows_wer_against_snr_and_bit_rate(client, study):
    settings = Settings(["plp", "plp+vq:8"], ["dtw"], "split:1", noise=["white", "car"], snr=[0, "clean", 10])
    run = runs.start(study, settings)
    assert "curves" not in client.get(url("run", run.pk)).context
    work(automatic=False)
    page = client.get(url("run", run.pk), {"system": 0}).context
    wer = {(r.noise, r.snr): 100 * r.wer for r in run.results.filter(features="plp")}
    points = page["curves"][0].series[PLP]
    assert [p.x for p in points] == ["clean", "10 dB", "0 dB"]
    assert [p.y for p in points] == pytest.approx([wer["", None], wer["white", 10], wer["white", 0]])
    assert 100 * page["mean"].value == pytest.approx(np.mean([v for (noise, _), v in wer.items() if noise]))
    assert (
        page["bits"].series["Perceptual linear prediction + vector quantisation × time warping"][0].x == 800
    )


def test_one_action_starts_the_study_once(client, study):
    form = {"noise": ["car"], "matcher": "dtw", "protocol": "split:1"}
    assert "unknown matcher" in client.post(url("start_reduction"), form | {"matcher": "hmn"}).text
    pages = [client.post(url("start_reduction"), form, follow=True) for _ in range(2)]
    assert [page.context["run"] for page in pages] == [study.runs.get()] * 2
    assert "<progress" in pages[0].text
    cancel = reverse("dashboards:cancel_run", args=["digits", study.runs.get().pk])
    assert f'action="{cancel}"' in pages[0].text
    assert "The run was cancelled" in client.post(cancel, follow=True).text


def test_the_command_and_the_page_give_the_librarys_findings(client, study, monkeypatch):
    reduced = [systems.REDUCED[method, 9] for method in (systems.TRUNCATION, "pca")]
    few = (systems.ADVANCED, systems.BASIC, *systems.REMOVALS.values(), *reduced, systems.FULL_RATE)
    monkeypatch.setattr(systems, "FEATURES", few)
    arguments = "--study digits --noise white --snr 0 --matcher dtw --protocol split:1 --json"
    call_command("reduction_study", *arguments.split(), stdout=(out := io.StringIO()), stderr=io.StringIO())
    run = study.runs.get(automatic=False)
    expected = summarise(runs.library_report(run).results)
    assert json.loads(out.getvalue()) == json.loads(json.dumps(expected.to_dict()))
    page = client.get(url("reduction", run.pk))
    assert page.context["summary"] == expected
    assert all(verdict.claim in page.text for verdict in expected.verdicts)
    assert expected.verdicts
    assert "white noise" in client.get(url("reduction", run.pk), {"figure": "removals.csv"}).text


def test_one_button_tests_a_result_under_every_condition(client, study):
    upload(client, "hiss.wav", HISS)
    run = runs.start(study, Settings(["linear17", "bark17"], ["aligned"], "loso"))
    work(automatic=False)
    address = url("stress", run.pk, 1)
    assert address in client.get(reverse("dashboards:result", args=["digits", run.pk, 1])).text
    page = client.post(address).url
    assert client.post(address).url == page
    work(automatic=False)
    shown = client.get(page)
    results = list(shown.context["run"].results.all())
    assert {(r.features, r.matcher, r.protocol_spec) for r in results} == {("bark17", "aligned", "loso")}
    bars = {point.x: point.y for point in shown.context["breaks_figures"][0].points}
    assert bars == pytest.approx({str(result.acoustics): 100 * result.wer for result in results})
    assert {"clean", "room", "call", "clipping", "speech 10 dB", "white 10 dB", "hiss.wav 10 dB"} < set(bars)
    assert bars["clean"] == pytest.approx(100 * run.results.get(position=1).wer)
    assert f"{max(bars.values()):.2f}%" in shown.context["breaks"]
    for _, sound in shown.context["listening"]["others"]:
        assert client.get(sound).content.startswith(b"RIFF")
    for name in ("run", "speakers"):
        assert (
            client.get(reverse(f"dashboards:{name}", args=["digits", results[0].run_id])).status_code == 200
        )
