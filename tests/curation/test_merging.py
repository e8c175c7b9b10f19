import json

import pytest
from django.apps import apps
from django.core import serializers

from recognizer.evaluation.settings import Settings
from speechlab.corpus import admission, erasure, ingest
from speechlab.corpus.consent import give, restrict
from speechlab.corpus.models import Sitting, Speaker
from speechlab.curation import edits, speakers
from speechlab.curation.changes import Conflict, Refused
from speechlab.curation.models import Change
from speechlab.experiments import runs
from speechlab.experiments.models import FeatureSet, Score, Snapshot
from tests.support.studies import add_speaker, clip, work


@pytest.fixture
def pair(study):
    return tuple(study.speakers.order_by("name"))


def filing(study):
    return sorted(study.recordings.values_list("pk", "speaker", "take"))


def consent(speaker):
    return Speaker.objects.values_list(*speakers.CONSENTS).get(pk=speaker.pk)


def test_a_merge_gives_each_take_its_own_number_and_can_be_undone(study, pair, curator):
    before = filing(study)
    change = speakers.merge(*pair, curator)
    assert sorted(pair[1].recordings.filter(transcript="0").values_list("take", flat=True)) == [*range(6)]
    late, _ = ingest.receive(pair[0].sittings.get(), clip("5"), ("5",))
    assert late.speaker == pair[1]
    edits.undo(change, curator)
    assert filing(study) == [*before, (late.pk, pair[0].pk, 0)]
    assert not study.speakers.exclude(merged_into=None).exists()


def test_merges_stay_flat_and_come_apart_in_order(study, pair, curator):
    third, before = add_speaker(study, "synth-c"), filing(study)
    first, second = speakers.merge(*pair, curator), speakers.merge(pair[1], third, curator)
    assert third.merged.count() == 2
    with pytest.raises(Conflict, match="Undo that merge first"):
        edits.undo(first, curator)
    edits.undo(second, curator)
    assert list(pair[1].merged.all()) == [pair[0]]
    edits.undo(first, curator)
    assert filing(study) == before


def test_a_speaker_cannot_be_merged_with_itself_or_twice(pair, curator):
    with pytest.raises(Refused):
        speakers.merge(pair[0], pair[0], curator)
    speakers.merge(*pair, curator)
    with pytest.raises(Conflict):
        speakers.merge(*reversed(pair), curator)


def test_the_stricter_consent_holds_until_the_last_strict_speaker_is_taken_out(study, pair, curator):
    third = add_speaker(study, "synth-c")
    for speaker in pair:
        restrict(speaker, release=False)
    first, second = (speakers.merge(speaker, third, curator) for speaker in pair)
    edits.undo(first, curator)
    assert consent(third) == (True, False)
    edits.undo(second, curator)
    assert (consent(third), consent(pair[0])) == ((True, True), (True, False))


def test_consent_taken_back_after_a_merge_counts(study, pair, curator):
    speakers.merge(*pair, curator)
    restrict(pair[0], analysis=False)
    assert consent(pair[1]) == (False, True)


def test_undoing_a_merge_does_not_restore_consent_that_a_contributor_took_back(study, pair, curator):
    contributor = admission.enrol(study, analysis=True, release=True, details={})
    change = speakers.merge(pair[0], contributor, curator)
    give(contributor, analysis=True, release=False)
    edits.undo(change, curator)
    assert (consent(contributor), consent(pair[0])) == ((True, False), (True, True))


def test_a_merge_can_be_undone_after_the_speaker_in_the_middle_is_erased(study, pair, curator):
    third = add_speaker(study, "synth-c")
    first = speakers.merge(*pair, curator)
    speakers.merge(pair[1], third, curator)
    erasure.withdraw(pair[1])
    edits.undo(Change.objects.get(pk=first.pk), curator)
    assert (pair[0].recordings.count(), third.recordings.count()) == (9, 9)


def test_names_that_an_earlier_version_kept_apart_are_offered_for_merging(browse, study, pair):
    twin = Speaker.objects.create(study=study, name="SYNTH-A")
    assert f"/coverage/{twin.pk}/merge?into={pair[0].pk}" in browse.get("/s/digits/coverage/").text
    assert not study.speakers.exclude(merged_into=None).exists()
    assert [admission.find_speaker(study, name) for name in ("synth-a", "Synth-A")] == [pair[0], twin]


@pytest.mark.parametrize("undone", [False, True])
def test_withdrawal_reaches_runs_made_during_a_merge(study, pair, curator, undone):
    gone = {str(pk) for pk in pair[0].recordings.values_list("pk", flat=True)}
    change = speakers.merge(*pair, curator)
    run = runs.start(study, Settings(["mfcc"], ["dtw"], "loo"))
    work(automatic=False)
    if undone:
        edits.undo(change, curator)
    erasure.withdraw(Speaker.objects.get(pk=pair[0].pk))
    kept = {row[0] for model in (Snapshot, Score) for held in model.objects.all() for row in held.rows}
    assert len(kept) == study.recordings.count() == 9 and not kept & gone
    assert not FeatureSet.objects.exists() and not Sitting.objects.filter(speaker=pair[0].pk).exists()
    run.refresh_from_db()
    assert run.erased == 9


def test_the_log_keeps_nothing_of_an_erased_speaker(study, pair, take, curator):
    everyone = study.recordings.all()
    edits.edit_many(study, everyone, curator, "accept", edits.ACCEPTED, seen=edits.stamp(everyone))
    edits.reject(take, curator, "Has a lisp", version=1)
    speakers.edit(pair[0], curator, {"details": {"accent": "Welsh"}})
    edits.undo(speakers.merge(*pair, curator), curator)
    erasure.withdraw(Speaker.objects.get(pk=pair[0].pk))
    rows = [row for model in apps.get_app_config("curation").get_models() for row in model.objects.all()]
    text = json.dumps(json.loads(serializers.serialize("json", rows)))
    assert not any(trace in text for trace in ("lisp", "Welsh", "synth-a", pair[0].pseudonym))
    assert Change.objects.get().edits.count() == 9


def test_only_an_owner_who_types_the_name_can_erase(client, study, pair, curator, owner):
    url = f"/s/digits/coverage/{pair[0].pk}/erase"
    client.force_login(curator)
    assert client.post(url, {"name": "synth-a"}).status_code == 403
    client.force_login(owner)
    assert b"Nothing was erased" in client.post(url, {"name": "synth-b"}).content
    assert study.recordings.count() == 18
    client.post(url, {"name": "synth-a"})
    assert (list(study.speakers.all()), study.recordings.count()) == ([pair[1]], 9)


def test_the_merge_page_asks_first(browse, pair):
    url = f"/s/digits/coverage/{pair[0].pk}/merge?into={pair[1].pk}"
    assert b"same person" in browse.get(url).content and not pair[1].merged.exists()
    assert b"Merged synth-a into synth-b" in browse.post(url, follow=True).content
