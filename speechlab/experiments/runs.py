"""What pages, commands and the API do with runs."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.conf import settings as django_settings
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from recognizer.data.speakers import by_speaker
from recognizer.errors import SpecError
from recognizer.evaluation.settings import CORE, Settings
from recognizer.systems.system import System
from speechlab.corpus import events
from speechlab.corpus.models import Release, Study
from speechlab.corpus.source import as_curated
from speechlab.experiments import plugin_versions, sizing, summaries, tasks
from speechlab.experiments.models import Run, Snapshot
from speechlab.experiments.models.results import results_of
from speechlab.experiments.results import public_renaming
from speechlab.jobs.queueing import task

if TYPE_CHECKING:
    from recognizer.evaluation.report import Report

MOST_TAKES_UNASKED = 600
GROWTH = 1.5


def start(
    study: Study,
    settings: Settings,
    *,
    author: Any = None,
    title: str = "",
    speaker_ids: Sequence[int] = (),
    release: Release | None = None,
    even_if_untestable: bool = False,
) -> Run:
    """Check a run and queue it. Raises SpecError with the reason if it cannot be made.

    With `even_if_untestable`, a run that would test nothing goes ahead, so that its report can say why.
    """
    chosen = {"speaker_ids": list(speaker_ids), "release": release}
    run = Run(study=study, settings_json=asdict(settings), author=author, title=title, **chosen)
    if author and not author.is_superuser:
        require_default_models(system for system, _ in settings.setups())
    [forecast] = sizing.forecasts([run])
    if not even_if_untestable:
        forecast.require_tests()
    run.versions = plugin_versions.used_by(forecast.setups)
    return _queue(run)


def require_default_models(systems: Iterable[System]) -> None:
    if any(chain.front_end.loads_named_model for system in systems for chain in system.chains):
        raise SpecError("only an administrator can make the server load another model than the default")


@transaction.atomic
def _queue(run: Run) -> Run:
    run.save()
    tasks.submit(run)
    return run


@transaction.atomic
def cancel(run: Run) -> None:
    """Stop after the units in hand. What is finished stays as partial results."""
    events.lock(run.study)
    for each in Run.objects.filter(pk__in=[run.pk, run.as_collected.pk], status__in=Run.ACTIVE):
        Run.objects.filter(pk=each.pk).update(status=Run.Status.CANCELLED, finished=timezone.now())
        summaries.save_results(summaries.sum_up(each))


@transaction.atomic
def delete(run: Run) -> None:
    events.lock(run.study)
    run.delete()
    summaries.delete_unused(run.study)


def evaluate_when_settled(study: Study) -> None:
    """Run the core combinations once changes stop arriving, or after a minute if they do not."""
    _settle(study, django_settings.SETTLE_SECONDS)


def _settle(study: Study, delay: float) -> None:
    place = {"tenant": study.folder.hex, "key": f"settle-{study.pk}", "priority": 1}
    evaluate_automatically.enqueue(**place, delay=delay, study_id=study.pk)  # type: ignore[arg-type]


@task()
@transaction.atomic
def evaluate_automatically(study_id: int) -> None:
    if not (study := Study.objects.filter(pk=study_id).first()):
        return
    events.lock(study)
    latest = study.runs.filter(automatic=True).order_by("pk").last()
    if latest and latest.revision in (None, study.revision):
        return
    if latest and latest.active:
        _settle(study, 1)
        return
    wanted = not _too_large_to_update(study, latest) if latest else study.recordings.accepted().exists()
    if wanted:
        _queue(Run(study=study, settings_json=asdict(CORE), automatic=True))


def _too_large_to_update(study: Study, latest: Run) -> bool:
    """Return whether a speaker has changed whose share of the grid is too dear to compute unasked.

    The cost grows with the square of a speaker's takes. Pages then offer the update. A dataset that has
    grown by half is updated in any case, which at most doubles the work that its whole growth costs.
    """
    rows = study.recordings.analysable()
    sizes = dict(rows.values_list("speaker").annotate(n=Count("pk")).order_by())
    large = [speaker for speaker, size in sizes.items() if size > MOST_TAKES_UNASKED]
    if not large or sum(sizes.values()) >= GROWTH * latest.recordings:
        return False
    evaluated = set(Snapshot.objects.filter(speaker__in=large).values_list("digest", flat=True))
    return any(s.digest not in evaluated for s in by_speaker(as_curated(rows.filter(speaker__in=large))))


def library_report(run: Run, *, public: bool = False) -> "Report":
    """Return the results that were asked for. In a `public` one, whoever refused release has a pseudonym."""
    from recognizer.evaluation.report import Report

    results, renaming = results_of(run, confusions=True, facts=True), public_renaming(run) if public else None
    for result in results:
        result.renaming = renaming
    return Report([result for result in results if result.asked])
