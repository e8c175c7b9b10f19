import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from speechlab.corpus.models import Recording, Study
from speechlab.corpus.source import as_collected, as_curated
from speechlab.curation import edits
from speechlab.curation.changes import Conflict, Refused
from speechlab.curation.models import Change

DECIDED = ("transcript", "status", "reject_reason", "crop_start", "crop_end")
EDITS = [
    lambda take, user: edits.accept(take, user, version=take.version),
    lambda take, user: edits.reject(take, user, "A cough", version=take.version),
    lambda take, user: edits.relabel(take, user, ["Seven"], version=take.version),
    lambda take, user: edits.relabel(take, user, ["1", "2"], version=take.version),
    lambda take, user: edits.crop(take, user, (100, 2000), version=take.version),
    lambda take, user: edits.crop(take, user, None, version=take.version),
]


def decided(take):
    return Recording.objects.values(*DECIDED).get(pk=take.pk)


def revision(study):
    return Study.objects.get(pk=study.pk).revision


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.sampled_from(EDITS), max_size=6))
def test_undoing_in_reverse_passes_through_every_earlier_state(take, curator, steps):
    take.refresh_from_db()
    done = [(decided(take), step(take, curator)) for step in steps]
    for state, change in reversed(done):
        if change:
            edits.undo(change, curator)
        assert decided(take) == state


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.sampled_from(EDITS[:3]), min_size=2, max_size=4), st.randoms(use_true_random=False))
def test_bulk_changes_undone_in_any_order_leave_everything_as_it_was(study, take, curator, steps, random):
    everything = study.recordings.order_by("pk")
    before = list(everything.values(*DECIDED))
    hum = edits.rejected("Hum")
    standing = [edits.edit_many(study, everything, curator, "reject", hum, seen=edits.stamp(everything))]
    take.refresh_from_db()
    standing += filter(None, [step(take, curator) for step in steps])
    refused = []
    for change in random.sample(standing, len(standing)):
        try:
            edits.undo(change, curator)
        except Conflict:
            refused.append(change)
    for change in sorted(refused, key=lambda change: -change.pk):
        edits.undo(change, curator)
    assert list(everything.values(*DECIDED)) == before


def test_a_change_is_logged_with_who_and_whether_recognition_prompted_it(take, curator, colleague):
    change = edits.relabel(take, curator, ["seven"], version=0, prompted=True)
    assert (take.transcript, take.status, take.version) == ("7", "accepted", 1)
    edits.undo(change, colleague)
    logged = Change.objects.get()
    assert (logged.user, logged.prompted, logged.undone_by) == (curator, True, colleague)
    assert logged.when <= logged.undone


def test_a_curator_cannot_overwrite_what_they_have_not_seen(take, curator, colleague):
    edits.reject(take, colleague, "A cough", version=0)
    with pytest.raises(Conflict, match="second-curator changed this"):
        edits.accept(take, curator, version=0)
    assert decided(take)["status"] == "rejected"


def test_undo_does_not_overturn_a_later_decision_even_an_equal_one(take, curator, colleague):
    first = edits.reject(take, curator, "A cough", version=0)
    edits.accept(take, colleague, version=1)
    edits.reject(take, colleague, "A cough", version=2)
    with pytest.raises(Conflict, match="later change"):
        edits.undo(first, curator)
    assert Change.objects.get(pk=first.pk).undone is None


def test_a_crop_can_be_undone_under_a_later_acceptance_but_only_once(take, curator):
    change = edits.crop(take, curator, (100, 2000), version=0)
    edits.accept(take, curator, version=1)
    edits.undo(change, curator)
    assert (decided(take)["crop_end"], decided(take)["status"]) == (None, "accepted")
    with pytest.raises(Conflict, match="already been undone"):
        edits.undo(change, curator)


@pytest.mark.parametrize(("step", "outdates"), list(zip(EDITS[:5], [0, 1, 1, 1, 1], strict=True)))
def test_only_changes_to_what_is_evaluated_put_runs_out_of_date(study, take, curator, step, outdates):
    before = revision(study)
    change = step(take, curator)
    assert revision(study) == before + outdates
    edits.undo(change, curator)
    assert revision(study) == before + 2 * outdates


def test_curation_leaves_the_dataset_as_collected_alone(study, take, curator):
    before = as_collected(study.recordings.collected())
    for step in (EDITS[2], EDITS[4], EDITS[1]):
        step(take, curator)
    assert set(as_collected(study.recordings.collected())) == set(before)
    assert len(as_curated(study.recordings.accepted())) == len(before) - 1


@pytest.mark.parametrize(
    ("function", "value", "cause"),
    [
        (edits.reject, "  ", "reason"),
        (edits.reject, "x" * 201, "200 characters"),
        (edits.relabel, [], "word that was said"),
        (edits.relabel, ["eleven"], "eleven"),
        (edits.crop, (-1, 900), "between 0 and"),
        (edits.crop, (900, 901), "at least 0.05 s"),
        (edits.crop, (0, 10**6), "between 0 and"),
    ],
)
def test_bad_input_is_refused_with_its_cause(take, curator, function, value, cause):
    with pytest.raises(Refused, match=cause):
        function(take, curator, value, version=0)
    assert not Change.objects.exists()


def test_a_bulk_change_is_refused_if_the_selection_has_changed(study, take, curator, colleague):
    seen = edits.stamp(chosen := study.recordings.all())
    edits.reject(take, colleague, "A cough", version=0)
    with pytest.raises(Conflict):
        edits.edit_many(study, chosen, curator, "accept", edits.ACCEPTED, seen=seen)
    assert not chosen.filter(status="accepted").exists()


def test_undoing_a_bulk_change_spares_what_was_decided_since(study, take, curator, colleague):
    chosen = study.recordings.all()
    change = edits.edit_many(
        study, chosen, curator, "reject", edits.rejected("Hum"), seen=edits.stamp(chosen)
    )
    edits.accept(take, colleague, version=1)
    assert edits.undo(change, curator) == 1
    assert list(chosen.exclude(status="unreviewed")) == [take]
    edits.undo(Change.objects.get(undone=None), curator)
    assert not chosen.exclude(status="unreviewed").exists()
