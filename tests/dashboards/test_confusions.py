import pytest

from speechlab.corpus.models import Role
from tests.dashboards.staging import links, played, stage_run, stage_study, table, text_of, url
from tests.support.studies import member


def zero_as_one(system, recording):
    return "1" if recording.take == 0 or (recording.take, recording.speaker) == (1, "s3") else None


def viewer_of(client, study):
    client.force_login(member(study, Role.VIEWER))
    return client


def test_the_matrix_has_counts_or_rates_and_a_wer_for_each_word(curator, study):
    page = url("result", stage_run(study, zero_as_one), 0)
    row = table(curator, page, "confusion")["0"]
    assert [float(row[name]) for name in ("0", "1", "2", "Words", "WER %")] == pytest.approx(
        [17, 7, 0, 24, 29.17], abs=0.01
    )
    assert float(table(curator, f"{page}?view=rates", "confusion")["0"]["1"]) == pytest.approx(
        29.17, abs=0.01
    )
    speaker = study.speakers.get(name="s3").pk
    assert table(curator, f"{page}?speaker={speaker}", "confusion")["0"]["1"] == "2"
    assert table(curator, page, "confusion-pairs")["0"]["Times"] == "7"


def test_a_cell_opens_exactly_its_recordings(curator, study):
    page = curator.get(url("result", stage_run(study, zero_as_one), 0))
    cell = curator.get(links(page, "said=0&amp;heard=1")[0])
    wrong = study.recordings.filter(take=0) | study.recordings.filter(take=1, speaker__name="s3")
    assert sorted(played(cell)) == sorted(wrong.values_list("pk", flat=True))


def test_pages_of_recordings_hold_each_once(curator, study):
    cell = url("cell", stage_run(study), 0)
    ids = [pk for page in (1, 2, 3) for pk in played(curator.get(cell, {"only": "tested", "page": page}))]
    assert sorted(ids) == sorted(study.recordings.values_list("pk", flat=True))


def test_untested_recordings_are_listed_with_the_reason(db, client):
    study = stage_study({"a": "001"})
    run = stage_run(study)
    page = viewer_of(client, study).get(url("cell", run, 0), {"only": "untested"})
    assert played(page) == [study.recordings.get(transcript="1").pk]
    assert "its word has no template" in text_of(page)


def test_strings_show_their_alignment(db, client):
    study = stage_study({name: ["0 1 2", "2 1 0", "1 1 2"] for name in "ab"})
    heard = ["0 2", "2 1 1 0", "1 0 2"]
    run = stage_run(study, lambda s, r: heard[r.take], matchers=["hmm"], protocol="loso")
    viewer_of(client, study)
    for kind, shown in (
        ("deletions", "0 0 1 – del 2 2"),
        ("insertions", "– 1 ins"),
        ("substitutions", "1 as 0 sub"),
    ):
        page = client.get(url("cell", run, 0), {"only": kind})
        assert len(played(page)) == 2
        assert shown in text_of(page)
    matrix = table(client, url("result", run, 0), "confusion")
    assert matrix["(inserted)"]["1"] == matrix["1"]["(nothing)"] == "2"


def test_a_hundred_words_come_as_a_list_with_the_worst_first(db, client):
    study = stage_study({"a": [f"w{n}" for n in range(100)] * 2})
    page = url("result", stage_run(study, lambda s, r: "w7" if r.take == 55 else None), 0)
    assert viewer_of(client, study).get(page).context["view"] == "list"
    assert next(iter(table(client, page, "confusion-rows").values()))["Mistaken for"] == "w7 (1)"
    assert len(table(client, f"{page}?view=counts", "confusion")) == 100


def test_words_and_names_stay_text_in_pages_links_and_charts(db, client):
    word, name = "<b>&$x^$#", '<i>"سارة" $\\no$'
    study = stage_study({name: [word, word, "0", "0"], "b": "00"})
    run = stage_run(study, lambda s, r: word)
    viewer_of(client, study)
    for page in (url("result", run, 0), url("speakers", run), url("cell", run, 0)):
        assert not any(tag in client.get(page).text for tag in ("<b>", "<i>"))
    assert len(played(client.get(links(client.get(url("result", run, 0)), "said=0&amp;heard=%3Cb")[0]))) == 4
    assert (
        "&lt;b&gt;&amp;$x^$#" in client.get(url("result", run, 0), {"figure": "confusion-picture.svg"}).text
    )
    assert client.get(url("speakers", run), {"figure": "by-speaker.png"}).content.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "query", ["speaker=x", "speaker=999999", "speaker=" + "9" * 30, "figure=confusion.exe"]
)
def test_a_mistyped_address_is_not_found(curator, study, query):
    assert curator.get(f"{url('result', stage_run(study), 0)}?{query}").status_code == 404


def test_a_result_leads_every_role_to_its_recogniser(curator, study):
    page = url("result", stage_run(study), 0)
    assert links(curator.get(page), "/recogniser/") == [f"{page}recogniser/"]
    curator.force_login(member(study, Role.STUDENT))
    assert links(curator.get(page), "/recogniser/") == [f"{page}recogniser/"]


def test_only_an_open_set_result_leads_to_its_thresholds(curator, study):
    closed, open_set = stage_run(study), stage_run(study, protocol="open-set:words=2,takes=2")
    for page in (url("run", open_set), url("result", open_set, 0)):
        assert links(curator.get(page), "/threshold/") == [f"{url('result', open_set, 0)}threshold/"]
        assert "Open set: up to 2 takes of up to 2 words enrolled" in text_of(curator.get(page))
    assert not links(curator.get(url("result", closed, 0)), "/threshold/")
