"""A release as a benchmark: its test split, outsiders' scores, and the baselines of its card."""

import json
import re
import shlex

import pytest
from django.core.management import CommandError
from django.urls import reverse

import recognizer
from speechlab.corpus.models import Role
from speechlab.experiments.recognisers import candidates, for_result
from tests.support.studies import make_study, member

SYSTEM = "--features", "linear17", "--matchers", "aligned"
RELEASE = "--study", "digits", "--release", "v1"


@pytest.fixture
def study(manage):
    study = make_study(speakers=["synth-a", "synth-b", "synth-c"], words="0123", takes=1)
    manage("release", "v1", "--study", "digits", "--test", "synth-a", "--dev", "synth-b")
    return study


def transcripts(tmp_path, recordings):
    (path := tmp_path / "text").write_text("".join(f"{r.source_path} {r.transcript}\n" for r in recordings))
    return path


def test_the_test_split_meets_only_the_train_split(manage, study):
    [printed] = manage("evaluate", *RELEASE, "--protocol", "test-split", *SYSTEM, "--json")["results"]
    assert (list(printed["speakers"]), printed["words"], printed["untested"]) == (["synth-a"], 4, 0)
    result = study.releases.get().runs.get().results.get()
    trained = set(map(str, study.recordings.filter(speaker__name="synth-c").values_list("pk", flat=True)))
    assert {prediction.template for prediction in result.predictions} <= trained
    assert {recording.id for recording in candidates(for_result(result))} == trained
    assert result.as_collected == result


def test_without_splits_the_protocol_says_what_it_needs(client, study):
    client.force_login(member(study, Role.STUDENT))
    asked = {"recipe": "core", "protocol": "test-split"}
    address = reverse("dashboards:new_run", args=["digits"])
    assert "name a release" in client.post(address, asked).text
    assert client.post(address, asked | {"release": study.releases.get().pk}).status_code == 302


@pytest.mark.parametrize("only", [{"speaker__name": "synth-a"}, {}], ids=["test split", "everything"])
def test_perfect_transcripts_of_the_test_split_have_no_error(manage, study, tmp_path, only):
    file = transcripts(tmp_path, study.recordings.filter(**only))
    [result] = manage("import_results", file, *RELEASE, "--split=test", "--name=X", "--json")["results"]
    assert (result["words"], result["errors"]) == (4, 0)
    assert not any(result["rows"].values())
    run = study.releases.get().runs.get()
    assert (run.dataset.name, run.excluded) == ("test split of release v1", 0)
    with pytest.raises(CommandError, match="no test split"):
        manage("import_results", file, "--study=digits", "--split=test", "--name=X")


def test_the_commands_of_the_card_give_its_baselines_again(manage, study, tmp_path, monkeypatch):
    protocol = "--protocol", "test-split"
    ours = manage("evaluate", *RELEASE, *protocol, *SYSTEM, "--noise", "call", "--json")["results"][0]
    file = transcripts(tmp_path, study.recordings.exclude(transcript="3"))
    manage("import_results", file, *RELEASE, "--split", "test", "--name", "Theirs")
    manage("import_results", file, *RELEASE, "--name", "On everything")
    manage("export_corpus", out := tmp_path / "out", *RELEASE, "--format", "fsdd")
    card = (out / "README.md").read_text()
    listed = dict(re.findall(r"^\| (.+?) \| ([\d.]+%) \(.*\) \| 4 \|$", card, re.MULTILINE))
    assert listed.pop("Theirs (outside)") == "25.00%"
    assert list(listed.values()) == [f"{ours['wer']:.2%}"]

    monkeypatch.chdir(out)
    tests = [row for row in json.loads((out / "index.json").read_text()) if row["split"] == "test"]
    rows = "".join(f"{row['file_name']},{row['text']}\n" for row in tests)
    commands = re.findall(r"^    speechlab (.*)", card, re.MULTILINE)
    manage(*shlex.split(commands[0]))
    (out / "transcripts.csv").write_text(f"file,text\n{rows}")
    again, theirs = (manage(*shlex.split(each), "--json")["results"] for each in commands[1:])
    assert [result["confusion"] for result in again] == [ours["confusion"]]
    assert (theirs[0]["words"], theirs[0]["errors"]) == (4, 0)
    (out / "transcripts.csv").unlink()
    report = recognizer.evaluate(recognizer.load_corpus(out), ["linear17"], ["aligned"], "test-split")
    assert report.to_dict()["results"][0]["confusion"] == ours["confusion"]
