"""Every small corpus in the shared folder gives its known answer, by itself or by the first offer."""

import html
import json
import re
import shlex

import pytest
from django.core.management import CommandError

from speechlab.corpus.models import Recording
from speechlab.experiments.models import Result
from tests.support.corpora import ASKED_ABOUT, make_folder, make_zip, shared_corpora


@pytest.fixture
def cases(shared):
    return shared_corpora(shared)


def assert_as_expected(recordings, expected, case):
    found = sorted((r.speaker.name, r.transcript, r.duration) for r in recordings.select_related("speaker"))
    assert [row[:2] for row in found] == [row[:2] for row in expected], case.name
    # AMR pads a recording to whole frames.
    assert [row[2] for row in found] == pytest.approx([row[2] for row in expected], abs=0.04), case.name


def test_through_the_command(manage, cases):
    for number, (case, expected) in enumerate(cases.items()):
        command = ["import_corpus", case, "--study", f"s{number}", "--json"]
        if case.name in ASKED_ABOUT:
            with pytest.raises(CommandError) as stop:
                manage(*command)
            command += shlex.split(re.search(r"--pattern \S+(?=, which)", str(stop.value))[0])
        copies = 5 * (case.name == "copied-folder")
        result = manage(*command)
        assert (result["imported"], result["duplicates"], result["refused"]) == (len(expected), copies, []), (
            case
        )
        assert_as_expected(Recording.objects.filter(study__slug=f"s{number}"), expected, case)


def test_through_the_page(owner, upload, confirm, cases):
    for case, expected in cases.items():
        if case.is_dir():  # The browser sends a folder as a zip.
            paths = [path for path in case.rglob("*") if path.is_file()]
            data = make_zip({path.relative_to(case.parent).as_posix(): path.read_bytes() for path in paths})
            page = upload(data, name=f"{case.name}.zip")
        else:
            page = upload(case.read_bytes(), name=case.name)
        reading = {}
        if case.name in ASKED_ABOUT:
            reading["pattern"] = html.unescape(
                re.search(r'name="pattern" value="(.+?)"', owner.get(page).text)[1]
            )
            owner.post(page, reading)
        assert f"Import {len(expected)} " in owner.get(page).text, case.name
        assert f"{len(expected)} recordings imported" in confirm(page, **reading)
        assert_as_expected(Recording.objects.filter(study__slug=page.split("/")[2]), expected, case)


def test_the_shared_transcripts_through_the_command_and_the_page(manage, owner, shared, tmp_path):
    for number, case in enumerate(
        json.loads((shared / "cases/transcripts.json").read_text(encoding="utf-8"))
    ):
        slug, rows = f"t{number}", list(enumerate(case["rows"]))
        labels = "file,word\n" + "".join(f"{n}.wav,{said}\n" for n, (said, _) in rows)
        folder = make_folder(tmp_path / slug, {f"{n}.wav": None for n, _ in rows} | {"list.csv": labels})
        manage("import_corpus", folder, "--study", slug)
        table = tmp_path / "heard.csv"
        table.write_text(
            "id,hyp\n" + "".join(f"{n}.wav,{heard}\n" for n, (_, heard) in rows), encoding="utf-8"
        )
        [result] = manage("import_results", table, "--study", slug, "--name", "A", "--json")["results"]
        with table.open("rb") as file:
            owner.post(f"/s/{slug}/runs/import/", {"name": "B", "file": file})
        on_page = Result.objects.get(run__study__slug=slug, name="B")
        assert result["errors"] == on_page.errors == case["errors"], case["case"]
