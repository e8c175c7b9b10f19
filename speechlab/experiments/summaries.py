"""Adds a run's scores up into its results, and ends the run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q, Sum
from django.utils import timezone

from recognizer.data.scoring import Tally
from speechlab.corpus import events
from speechlab.corpus.models import Study
from speechlab.experiments.models import Milestone, Result, Run, Share, Snapshot

AUTOMATIC_RUNS_KEPT = 3
KEPT_AFTER_OPENING = timedelta(days=7)
"""An older automatic run stays for this long after someone last opened it, who may be working through it."""
_OPENING_NOTED_EVERY = timedelta(hours=1)
_COUNTS = ("words", "errors", "untested", "tested")
_SUMMED = [*_COUNTS, "seconds", "notes", "facts", "counts", "speakers"]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    """Recordings, each counted once for every system. There are none until the run has been planned."""
    share: float
    """The share of the work that is done, by the units' sizes."""
    left: timedelta | None


def progress(run: Run) -> Progress:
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


def summed_results(
    run: Run, results: Iterable[Result] | None = None, *, confusions: bool = True
) -> list[Result]:
    """Return some or all of a run's results with the counts so far, unsaved.

    Without `confusions` it also leaves out times, notes and facts, and is quick enough to poll.
    """
    results = list(run.results.all() if results is None else results)
    for result in results:
        rows = list(result.scores.values_list("speaker", *_COUNTS))
        result.speakers = {str(speaker): counts[:3] for speaker, *counts in rows}
        for column, name in enumerate(_COUNTS, start=1):
            setattr(result, name, sum(row[column] for row in rows))
    if confusions:
        _add_details(run, results)
    return results


def _add_details(run: Run, results: list[Result]) -> None:
    outcomes = defaultdict(list)
    finished = run.steps.filter(system__in={result.system for result in results}).exclude(unit__finished=None)
    for system, each in finished.order_by("position").values_list("system", "unit__outcomes"):
        outcomes[system].append(each)
    for result in results:
        parts = [each[result.condition] for each in outcomes[result.system]]
        result.seconds = sum(part["seconds"] for part in parts)
        result.notes = sorted({note for part in parts for note in part["notes"]})
        result.facts = [facts for part in parts for facts in part["facts"]]
        result.counts = vars(
            Tally.total(map(Tally.from_dict, result.scores.values_list("counts", flat=True)))
        )


def save_results(results: list[Result]) -> None:
    for result in results:
        result.save(update_fields=_SUMMED)


def finish_if_complete(run: Run) -> None:
    planned = Run.objects.filter(pk=run.pk, generation=run.generation, started__isnull=False)
    unended = planned.filter(status__in=[Run.Status.RUNNING, Run.Status.FAILED])
    if not unended.exists() or run.steps.filter(unit__finished=None).exists():
        return
    results = summed_results(run)
    with events.locked(run.study):
        if not unended.update(status=Run.Status.DONE, error="", finished=timezone.now()):
            return
        save_results(results)
        if run.automatic:
            totals = [[r.features, r.matcher, r.words, r.errors] for r in results]
            size = {"recordings": run.recordings, "speakers": run.snapshots.count()}
            Milestone.objects.filter(study=run.study, **size).delete()
            Milestone.objects.create(study=run.study, totals=totals, **size)
            _prune(run.study)


def note_opened(run: Run) -> None:
    """Keep an automatic run from being pruned while someone uses its pages."""
    now, listed = timezone.now(), run.uncurated_of or run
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
