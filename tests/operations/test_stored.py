"""What earlier versions stored must still open. Add files to `stored/`; never change or remove one.

All of its speech is synthetic.
"""

import json
from pathlib import Path

import pytest

from recognizer import Recogniser, TemplateSet
from tests.support.instance import Instance
from tests.support.studies import clip

STORED = Path(__file__).parent / "stored"
READ_BACK = """
import json
from django.test import Client
from recognizer.audio.endpoints import Adaptive
from speechlab.corpus.source import StudyAudio, as_curated
from speechlab.experiments.runs import library_report
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get(username="curator"))
takes = as_curated(Recording.objects.accepted())
audio = StudyAudio(Study.objects.get()).audio(takes)
run = Run.objects.get(uncurated_of=None)
pages = ["", "recordings/", "changes/", "exchange/", "collect/", f"runs/{run.pk}/results/0/"]
print(json.dumps({
    "report": library_report(run).to_dict(),
    "pages": [client.get(f"/s/digits/{page}").status_code for page in pages],
    "endpoints": [[take.speech for take in takes], list(map(Adaptive().find, audio))],
    "contributor": client.get("/t/resume/a-private-link", follow=True).status_code,
    "counts": [model.objects.count() for model in (Recording, Change, ReleaseItem)]
    + [Decision.objects.filter(kind="consent").exclude(wording="").count()],
}))
"""


@pytest.mark.parametrize("backup", sorted(STORED.glob("instance-*.zip")), ids=lambda path: path.stem)
def test_a_stored_instance_opens_whole(backup, instance):
    instance.manage("restore", backup, "--no-erasures")
    found = json.loads(instance.python(READ_BACK))
    (then,), (now,) = (
        json.loads(backup.with_suffix(".json").read_text())["results"],
        found["report"]["results"],
    )
    assert {key: now[key] for key in then} == then
    assert (set(found["pages"]), found["contributor"], found["counts"]) == ({200}, 200, [16, 2, 15, 1])
    assert json.loads(instance.manage("audit", "--json").stdout)["checked"] == 32
    # Runs trust the stored endpoints, so a change to the endpointer needs a migration that finds them again.
    assert found["endpoints"][0] == found["endpoints"][1] != []


PEOPLE = """
from speechlab.corpus import admission, publication
from speechlab.corpus.erasure import withdraw
study = Study.objects.get()
def out():
    print(sorted(publication.publishable(study.recordings.all()).values_list("speaker__name", flat=True)))
print(sorted(study.recordings.values_list("sitting__speaker__name", "speaker__name")))
print(admission.find_speaker(study, "Renamed"), sorted(admission.withdrawn_names(study, ["early", "late"])))
out()
withdraw(study.speakers.get(name="refusing"))
out()
"""


def test_the_people_of_version_2_keep_their_answers_names_and_merges(instance):
    """After the backup, `renamed` refused, and `late` was undone, came with another take, and withdrew."""
    instance.manage("restore", STORED / "people-0.2.0.zip", "--erasures", STORED / "people-0.2.0.jsonl")
    filed = [(name, name) for name in ("merged", "new name", "unlicensed", "willing")] + [
        ("refusing", "merged")
    ]
    expected = [str(sorted(filed)), "new name ['early', 'late']", "['willing']", "['willing']"]
    assert instance.python(PEOPLE).splitlines() == expected


READ_RUNS = """
import json
from django.test import Client
from speechlab.experiments.runs import library_report
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get())
runs = Run.objects.order_by("pk")
print(json.dumps({
    "reports": {run.pk: library_report(run).to_dict() for run in runs},
    "pages": {run.title: client.get(f"/s/digits/runs/{run.pk}/").text for run in runs},
    "imported steps": runs.get(title="Theirs").steps.count(),
}))
"""


def test_adapted_imported_and_cancelled_runs_open_whole(instance):
    instance.manage("restore", STORED / "runs-0.2.0.zip", "--no-erasures")
    found = json.loads(instance.python(READ_RUNS))
    for pk, report in json.loads((STORED / "runs-0.2.0.json").read_text()).items():
        for then, now in zip(report["results"], found["reports"][pk]["results"], strict=True):
            assert {key: now[key] for key in then} == then
    assert "1 of 2 speakers" in found["pages"]["Cancelled"]
    assert "WER as collected" in found["pages"]["Adapted, in noise"]
    assert "Theirs (outside) makes 4 errors" in found["pages"]["Theirs"] and not found["imported steps"]


def test_a_log_of_version_1_still_erases(instance, tmp_path):
    line = {"study_folder": "65777e65-7493-43b9-bad5-3f172d19f37a", "pseudonym": "s67mhwfy", "sha256": ""}
    (log := tmp_path / "erasures.jsonl").write_text(json.dumps(line | {"when": "2027-01-01 00:00:00+00:00"}))
    instance.manage("restore", STORED / "instance-0.1.0.zip", "--erasures", log)
    assert instance.query("SELECT name FROM corpus_speaker ORDER BY id") == [("synth-b",), ("h69vrz9w",)]


@pytest.mark.parametrize("path", sorted(STORED.glob("template-set-*.npz")), ids=lambda path: path.stem)
def test_a_stored_template_set_still_recognises(path):
    templates = TemplateSet.load(path)
    assert [templates.recognise(clip(word, "synth-b", 3)).candidates[0][0] for word in "012"] == [
        "0",
        "1",
        "2",
    ]


@pytest.mark.parametrize("path", sorted(STORED.glob("recogniser-*.npz")), ids=lambda path: path.stem)
def test_a_stored_recogniser_still_recognises(path):
    model = Recogniser.load(path)
    assert [model.recognise(clip(word, "synth-b", 3)).word for word in "012"] == ["0", "1", "2"]


SCHEMA = """
from django.db import connection
look = connection.introspection
with connection.cursor() as cursor:
    for table in look.table_names():
        columns = [(c.name, c.type_code, c.null_ok) for c in look.get_table_description(cursor, table)]
        print(table, sorted(columns), sorted(map(str, look.get_constraints(cursor, table).values())))
print(Permission.objects.count())
"""


def test_a_new_database_has_the_tables_that_migrations_make(instance, tmp_path):
    migrated = Instance(tmp_path / "migrated")
    migrated.manage("migrate")
    assert instance.python(SCHEMA) == migrated.python(SCHEMA)
