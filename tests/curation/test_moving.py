"""Renaming speakers and moving takes between them."""

import pytest

from speechlab.corpus import admission, consent, erasure, publication
from speechlab.corpus.models import Speaker
from speechlab.curation import edits, speakers
from speechlab.curation.changes import Conflict, Refused
from speechlab.curation.models import Change
from tests.support.studies import add_speaker


@pytest.fixture
def other(study):
    return study.speakers.get(name="synth-b")


def move(take, target, user):
    chosen = take.study.recordings.filter(pk=take.pk)
    return edits.move_many(chosen, target, user, seen=edits.stamp(chosen))


def filed(take):
    return take.study.recordings.values_list("speaker__name", "take").get(pk=take.pk)


def test_a_take_is_moved_from_the_workbench_and_moved_back_from_the_log(browse, take, other):
    url = f"/s/digits/recordings/bulk?id={take.pk}"
    assert url in browse.get(f"/s/digits/recordings/{take.pk}/clip").json()["parts"]["facts"]
    form = {"action": "move", "to": other.pk, "seen": browse.get(url).context["seen"]}
    assert "Choose the speaker" in browse.post(url, form | {"to": "nobody"}).text
    assert "Moved to synth-b" in browse.post(url, form, follow=True).text
    assert filed(take) == ("synth-b", 3)
    browse.post(f"/s/digits/changes/{Change.objects.get().pk}/undo")
    assert filed(take) == ("synth-a", 0)


def test_a_moved_take_keeps_its_speakers_refusal(study, take, other, curator):
    move(take, other, curator)
    consent.restrict(take.speaker, analysis=False, release=False)
    assert take not in {*publication.publishable(study.recordings.all()), *study.recordings.analysable()}
    assert publication.publishable(study.recordings.all()).count() == 9


def test_moves_and_merges_come_apart_in_either_order(study, take, other, curator):
    third = add_speaker(study, "synth-c")
    merge = speakers.merge(take.speaker, other, curator)
    moved = move(take, third, curator)
    edits.undo(merge, curator)
    assert filed(take) == ("synth-c", 3)
    merge = speakers.merge(take.speaker, other, curator)
    with pytest.raises(Conflict, match="merged or erased"):
        edits.undo(moved, curator)
    edits.undo(merge, curator)
    edits.undo(moved, curator)
    assert filed(take) == ("synth-a", 0)


def test_a_refusal_and_a_withdrawal_follow_a_speaker_through_a_renaming(browse, study, other):
    consent.restrict(other, release=False)
    renamed = browse.post(f"/s/digits/coverage/{other.pk}/rename", {"name": " New  name "}, follow=True)
    assert "Renamed synth-b to New name" in renamed.text
    again = admission.admit_speaker(study, "Synth-B")
    assert (again, again.consent_release) == (other, False)
    erasure.withdraw(other)
    assert admission.withdrawn_names(study, ["synth-b", "new name", "synth-a"]) == {"synth-b", "new name"}


def test_an_undone_renaming_frees_the_name(study, other, curator):
    edits.undo(speakers.rename(other, curator, "third"), curator)
    assert (Speaker.objects.get(pk=other.pk).name, admission.find_speaker(study, "third")) == (
        "synth-b",
        None,
    )


@pytest.mark.parametrize(
    ("name", "cause"), [("SYNTH-A", "merge them"), (" ", "Give a name"), ("a\0", "text")]
)
def test_a_name_that_is_taken_or_no_name_is_refused(other, curator, name, cause):
    with pytest.raises(Refused, match=cause):
        speakers.rename(other, curator, name)


def test_an_undo_never_overturns_a_refusal(other, curator):
    change = speakers.edit(other, curator, {"consent_release": False})
    with pytest.raises(Refused, match="refusal"):
        edits.undo(change, curator)
