"""Keeps template sets, runs and stored recognisers in step with the corpus."""

from typing import Any

from django.db.models import F, Q
from django.dispatch import receiver

from recognizer.data.scoring import tally_speakers
from speechlab.corpus import events, inventory
from speechlab.corpus.models import Speaker, Study
from speechlab.experiments import elsewhere, feature_sets, listening, recognisers, runs, summaries, tasks
from speechlab.experiments.models import FeatureSet, Run, Score, Share, Snapshot
from speechlab.experiments.models.results import WITHDRAWN


@receiver(events.dataset_changed)
def reevaluate(study: Study, **_: Any) -> None:
    runs.evaluate_when_settled(study)


@receiver([events.dataset_changed, events.consent_changed])
def follow_consent(study: Study, speaker_ids: set[int], **_: Any) -> None:
    """A take can also lose its consent by being moved to someone who refuses."""
    theirs = study.recordings.filter(Q(speaker__in=speaker_ids) | Q(sitting__speaker__in=speaker_ids))
    if study.recognisers.exists():
        touched = Q(pk__in=theirs.values("recognisers")) | Q(run__release__isnull=False)
        recognisers.follow_consent(study.recognisers.filter(touched))


@receiver(events.erasing)
def erase(
    study: Study, speaker_ids: set[int], recording_ids: set[int], withdrawn_ids: set[int], **_: Any
) -> None:
    """Finished runs lose those predictions and say so. Unfinished ones start again without them."""
    feature_sets.discard(list(FeatureSet.objects.filter(speaker__in=speaker_ids)))
    recognisers.stop_if_erased(study.recognisers.all(), recording_ids)
    elsewhere.stop_for_erasure(study)
    gone = set(map(str, recording_ids))
    names = _frozen_names(study)
    affected = _erase_from_snapshots(speaker_ids, gone, withdrawn_ids)
    Share.objects.filter(step__run__in=affected).only("pk").delete()
    Score.objects.filter(speaker__in=withdrawn_ids).delete()
    _erase_from_scores(speaker_ids, gone)
    names |= set(Speaker.objects.filter(pk__in=withdrawn_ids).values_list("name", flat=True))
    _forget_names(study, names - _frozen_names(study))
    listening.count_again(affected)
    for run in Run.objects.filter(pk__in=affected):
        run.generation += 1
        if run.is_summed:
            summaries.save_results(summaries.sum_up(run))
        else:
            run.steps.all().delete()
            run.results.all().delete()
            run.status, run.started = Run.Status.QUEUED, None
            tasks.submit(run)
        run.save(update_fields=["generation", "status", "started"])
    summaries.delete_unused(study)


def _erase_from_snapshots(speaker_ids: set[int], gone: set[str], withdrawn_ids: set[int]) -> set[int]:
    """Returns the ids of the runs that lose something."""
    affected: set[int] = set()
    for snapshot in Snapshot.objects.filter(speaker__in=speaker_ids).iterator(20):
        rows = [] if snapshot.speaker_id in withdrawn_ids else [r for r in snapshot.rows if r[0] not in gone]
        if not (lost := len(snapshot.rows) - len(rows)):
            continue
        affected.update(snapshot.runs.values_list("pk", flat=True))
        snapshot.runs.update(erased=F("erased") + lost, recordings=F("recordings") - lost)
        Snapshot.objects.filter(pk=snapshot.pk).update(rows=rows, size=len(rows), digest="")
    Snapshot.objects.filter(speaker__in=speaker_ids, size=0).delete()
    return affected


def _erase_from_scores(speaker_ids: set[int], gone: set[str]) -> None:
    for score in Score.objects.filter(speaker__in=speaker_ids).iterator(20):
        kept = [prediction for prediction in score.read() if prediction.recording not in gone]
        if not kept:
            score.delete()
        elif len(kept) < len(score.rows):
            tally = tally_speakers(kept)[score.name]
            # Stored predictions do not name the winning template's speaker, so these counts stay.
            tally.speaker_confusion = score.tally.speaker_confusion
            score.write(kept, tally)
            score.save()


def _frozen_names(study: Study) -> set[str]:
    """Return the names under which runs know their speakers, who may have been renamed since."""
    return set(Snapshot.objects.filter(speaker__study=study).values_list("name", flat=True))


def _forget_names(study: Study, names: set[str]) -> None:
    """Other speakers' results under `pooled` name whose templates won."""
    naming = Score.objects.filter(speaker__study=study, counts__has_key="speaker_confusion").only("counts")
    for score in naming.iterator(200) if names else ():
        for row in score.counts["speaker_confusion"].values():
            if mistaken := sum(row.pop(name, 0) for name in names):
                row[WITHDRAWN] = row.get(WITHDRAWN, 0) + mistaken
                score.save(update_fields=["counts"])


@receiver(events.listing_files)
def list_features(study: Study, **_: Any) -> inventory.Listing:
    paths = FeatureSet.objects.filter(speaker__study=study).values_list("path", flat=True)
    return inventory.Listing("template-sets", dict.fromkeys(paths, ""), expendable=True)


@receiver(events.listing_files)
def list_recognisers(study: Study, **_: Any) -> inventory.Listing:
    checksums = dict(study.recognisers.exclude(path="").values_list("path", "checksum"))
    return inventory.Listing(recognisers.FOLDER, checksums, expendable=True)


@receiver(events.listing_files)
def list_recognisers_under_test(study: Study, **_: Any) -> inventory.Listing:
    paths = map(elsewhere.path_of, elsewhere.under_way(study))
    return inventory.Listing(elsewhere.FOLDER, dict.fromkeys(paths, ""), expendable=True)
