"""Every corpus in the shared `layouts` folder gives its known answer, with no pattern."""

import json

import pytest

from speechlab.corpus.models import Recording
from tests.support.corpora import make_zip


@pytest.fixture
def cases(shared):
    expected = json.loads((shared / "layouts" / "expected.json").read_text(encoding="utf-8"))
    return {shared / "layouts" / name: rows for name, rows in expected.items()}


def assert_as_expected(recordings, expected, case):
    found = sorted((r.speaker.name, r.transcript, r.duration) for r in recordings.select_related("speaker"))
    wanted = sorted((speaker or "unknown", word, seconds) for speaker, word, seconds in expected)
    assert [row[:2] for row in found] == [row[:2] for row in wanted], case.name
    # AMR pads a recording to whole frames.
    assert [row[2] for row in found] == pytest.approx([row[2] for row in wanted], abs=0.04), case.name


def test_through_the_command(manage, cases):
    for number, (case, expected) in enumerate(cases.items()):
        result = manage("import_corpus", case, "--study", f"s{number}", "--json")
        assert result == {"imported": len(expected), "duplicates": 0, "refused": []}, case.name
        assert_as_expected(Recording.objects.filter(study__slug=f"s{number}"), expected, case)


def test_through_the_page(owner, upload, confirm, cases):
    for case, expected in cases.items():
        if case.is_dir():  # The browser sends a folder as a zip.
            paths = [path for path in case.rglob("*") if path.is_file()]
            data = make_zip({path.relative_to(case.parent).as_posix(): path.read_bytes() for path in paths})
            page = upload(data, name=f"{case.name}.zip")
        else:
            page = upload(case.read_bytes(), name=case.name)
        assert f"Import {len(expected)} " in owner.get(page).text, case.name
        assert f"{len(expected)} recordings imported" in confirm(page)
        assert_as_expected(Recording.objects.filter(study__slug=page.split("/")[2]), expected, case)
