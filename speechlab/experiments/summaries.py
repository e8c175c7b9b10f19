"""Adds a run's scores up into its results, and ends the run."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q, Sum
from django.utils import timezone

from recognizer.evaluation.provenance import COMPUTED
from speechlab.corpus import events
from speechlab.corpus.models import Study
from speechlab.experiments.models import Milestone, Result, Run, Score, Share, Snapshot
from speechlab.experiments.models.results import SUMMED, summed_results

AUTOMATIC_RUNS_KEPT = 3
KEPT_AFTER_OPENING = timedelta(days=7)
"""An older automatic run stays for this long after someone last opened it, who may be working through it."""
_OPENING_NOTED_EVERY = timedelta(hours=1)


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    """Recordings, each counted once for every system. There are none until the run has been planned."""
    share: float
    """The share of the work that is done, by the units' sizes."""
    left: timedelta | None


def progress(run: Run) -> Progress:
    if run.origin is not COMPUTED:
        return _progress_of_scores(run)
    finished, now = Q(unit__finished__isnull=False), timezone.now()
    sums = run.steps.aggregate(
        total=Sum("unit__recordings", default=0),
        done=Sum("unit__recordings", filter=finished, default=0),
        size=Sum("unit__size", default=0),
        size_done=Sum("unit__size", filter=finished, default=0),
        size_computed=Sum("unit__size", filter=Q(unit__finished__gte=run.started or now), default=0),
    )
    shares = Share.objects.filter(step__run=run, step__unit__recordings__gt=0).aggregate(
        done=Sum("recordings", default=0),
        size=Sum(F("step__unit__size") * F("recordings") / F("step__unit__recordings"), default=0),
    )
    size_done, size_computed = (sums[name] + shares["size"] for name in ("size_done", "size_computed"))
    left = None
    if run.active and run.started and size_computed:
        left = (now - run.started) * (sums["size"] - size_done) / size_computed
    share = size_done / sums["size"] if sums["size"] else float(not run.active)
    return Progress(sums["done"] + shares["done"], sums["total"], share, left)


def _progress_of_scores(run: Run) -> Progress:
    """A run without units gains its speakers' scores one by one."""
    scores = Score.objects.filter(result__run=run, condition=0)
    done = scores.aggregate(done=Sum(F("tested") + F("untested"), default=0))["done"]
    left = None
    if run.active and run.started and done:
        left = (timezone.now() - run.started) * (run.recordings - done) / done
    return Progress(done, run.recordings, done / run.recordings if run.recordings else 0, left)


def sum_up(run: Run) -> list[Result]:
    return summed_results(run, list(run.results.all()))


def save_results(results: list[Result]) -> None:
    for result in results:
        result.save(update_fields=SUMMED)


def finish_if_complete(run: Run) -> None:
    planned = Run.objects.filter(pk=run.pk, generation=run.generation, started__isnull=False)
    unended = planned.filter(status__in=[Run.Status.RUNNING, Run.Status.FAILED])
    if not unended.exists() or run.steps.filter(unit__finished=None).exists():
        return
    results = sum_up(run)
    with events.locked(run.study):
        if not unended.update(status=Run.Status.DONE, error="", finished=timezone.now()):
            return
        save_results(results)
        if run.automatic:
            totals = [[r.features, r.matcher, r.words, r.errors] for r in results]
            size = {"recordings": run.recordings, "speakers": run.snapshots.count()}
            Milestone.objects.create(study=run.study, totals=totals, **size)
            _prune(run.study)


def note_opened(run: Run) -> None:
    """Keep an automatic run from being pruned while someone uses its pages."""
    now, listed = timezone.now(), run.listed
    if listed.automatic and (not listed.opened or listed.opened < now - _OPENING_NOTED_EVERY):
        Run.objects.filter(pk=listed.pk).update(opened=now)


def _prune(study: Study) -> None:
    ended = study.runs.filter(automatic=True).exclude(status__in=Run.ACTIVE).order_by("-pk")
    superseded = Run.objects.filter(pk__in=list(ended.values_list("pk", flat=True)[AUTOMATIC_RUNS_KEPT:]))
    superseded.exclude(opened__gte=timezone.now() - KEPT_AFTER_OPENING).delete()
    delete_unused(study)


def delete_unused(study: Study) -> None:
    """Delete the units and snapshots that no run needs. The caller holds the study's lock."""
    study.units.filter(steps=None).only("pk").delete()
    Snapshot.objects.filter(speaker__study=study, runs=None).only("pk").delete()
