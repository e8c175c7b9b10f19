from speechlab.corpus.models import Role, Sitting
from tests.dashboards.reading import PLP
from tests.dashboards.staging import links, played, stage_run, stage_study, table, text_of, url
from tests.support.studies import member


def worse_with_number(system, recording):
    return "9" if recording.take < int(recording.speaker[1:]) % 7 else None


def test_speakers_come_hardest_first_and_each_has_a_page(curator, study):
    run = stage_run(study, worse_with_number, ["mfcc", "plp"])
    rows = table(curator, url("speakers", run), "speakers")
    assert list(rows) == ["s5", "s4", "s3", "s2", "s1", "s0"]
    assert float(rows["s3"][PLP]) == 25
    page = curator.get(url("speaker", run, study.speakers.get(name="s3").pk))
    assert "3 errors in 12 words" in text_of(page)
    assert len(played(page)) == 3


def test_breakdowns_give_group_sizes_however_the_groups_were_spelt(curator, study):
    for name, gender, age in (("s0", "female", "23"), ("s1", " Female", 29), ("s2", "male", "twenties")):
        study.speakers.filter(name=name).update(details={"gender": gender, "age": age})
    Sitting.objects.filter(speaker__name="s5").update(device="iPhone")
    page = url("speakers", stage_run(study, worse_with_number))
    sizes = {name: (row["Speakers"], row["Words"]) for name, row in table(curator, page, "by-gender").items()}
    assert sizes == {"female": ("2", "24"), "male": ("1", "12"), "not given": ("3", "36")}
    assert table(curator, page, "by-age")["20–29"]["Speakers"] == "3"
    assert list(table(curator, f"{page}?by=device&group=iPhone", "speakers")) == ["s5"]


def test_many_speakers_are_paged_and_found_but_downloaded_whole(db, client):
    study = stage_study({f"s{n}": "00" for n in range(45)})
    page = url("speakers", stage_run(study, worse_with_number))
    client.force_login(member(study, Role.VIEWER))
    assert len(client.get(page).context["heat"].rows) == 30
    assert len(client.get(page, {"q": " S44"}).context["heat"].rows) == 1
    assert len(table(client, page, "speakers")) == 45


def test_pooled_scores_who_was_speaking(curator, study):
    """A staged recording's winning template is the one before it, so each speaker's first is mistaken."""
    run = stage_run(study, protocol="pooled")
    page = curator.get(url("speakers", run))
    assert "speaker recognition rate is 91.67%" in text_of(page)
    assert table(curator, url("speakers", run), "speaker-confusion")["s1"]["s0"] == "1"
    first = study.recordings.get(speaker__name="s1", take=0)
    cell = links(page, f"speaker={first.speaker_id}&amp;taken_for=s0")[0]
    assert played(curator.get(cell)) == played(curator.get(cell.removesuffix("s0"))) == [first.pk]
    assert "speaker recognition" not in text_of(curator.get(url("speakers", stage_run(study))))
