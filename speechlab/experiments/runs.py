"""What pages, commands and the API do with runs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import settings as django_settings
from django.db import transaction
from django.utils import timezone

from recognizer.data.scoring import Prediction, Tally
from recognizer.errors import SpecError
from recognizer.evaluation import report
from recognizer.evaluation.settings import Settings
from recognizer.systems.chain import System
from recognizer.systems.conditions import Conditions, plan_conditions
from recognizer.systems.recipes import CORE
from speechlab.corpus import events
from speechlab.corpus.models import Release, Study
from speechlab.corpus.source import Plain, StudyAudio
from speechlab.experiments import summaries, tasks
from speechlab.experiments.models import Result, Run
from speechlab.jobs.queueing import task


def start(
    study: Study,
    settings: Settings,
    *,
    author: Any = None,
    title: str = "",
    speaker_ids: Sequence[int] = (),
    release: Release | None = None,
    automatic: bool = False,
) -> Run:
    """Queue a run. Raises SpecError with the reason if a combination cannot apply."""
    named_model = any(system.chain.front_end.loads_named_model for system in settings.systems())
    if named_model and author and not author.is_superuser:
        raise SpecError("only an administrator can make the server load another model than the default")
    with transaction.atomic():
        run = Run.objects.create(
            study=study,
            settings_json=asdict(settings),
            author=author,
            title=title,
            speaker_ids=list(speaker_ids),
            release=release,
            automatic=automatic,
        )
        tasks.submit(run)
    return run


def check_conditions(study: Study, settings: Settings, recordings: Sequence[Plain]) -> Conditions:
    """Those that a run would have. Raises the reason if its noises, levels or channel cannot apply."""
    acoustics = {name: getattr(settings, name) for name in ("noise", "snr", "training_noise", "channel")}
    return plan_conditions(recordings, StudyAudio(study), **acoustics)


@transaction.atomic
def reproduce(run: Run, *, author: Any = None) -> Run:
    """Queue a run with the same settings on the very recordings, labels and crops that this one froze."""
    events.lock(run.study)
    kept = (
        "study",
        "settings_json",
        "speaker_ids",
        "release",
        "revision",
        "recordings",
        "excluded",
        "erased",
    )
    copy: Any = None
    for original in dict.fromkeys([run, run.as_collected]):
        copy = Run.objects.create(
            twin_of=copy, author=author, **{name: getattr(original, name) for name in kept}
        )
        copy.snapshots.set(original.snapshots.values_list("pk", flat=True))
        tasks.submit(copy)
    return copy.twin_of or copy


@transaction.atomic
def cancel(run: Run) -> None:
    """Stop after the units in hand. What is finished stays as partial results."""
    events.lock(run.study)
    for each in Run.objects.filter(pk__in=[run.pk, run.as_collected.pk], status__in=Run.ACTIVE):
        Run.objects.filter(pk=each.pk).update(status=Run.Status.CANCELLED, finished=timezone.now())
        summaries.save_results(summaries.summed_results(each))


@transaction.atomic
def delete(run: Run) -> None:
    events.lock(run.study)
    run.delete()
    summaries.delete_unused(run.study)


def evaluate_when_settled(study: Study) -> None:
    """Run the core combinations once changes stop arriving, or after a minute if they do not."""
    key = f"settle-{study.pk}"
    evaluate_automatically.enqueue(
        key=key, delay=django_settings.SETTLE_SECONDS, priority=1, study_id=study.pk
    )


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
        evaluate_automatically.enqueue(key=f"settle-{study.pk}", delay=1, priority=1, study_id=study.pk)
    elif latest or study.recordings.accepted().exists():
        start(study, Settings(CORE.features, CORE.matchers, CORE.protocol), automatic=True)


@dataclass(frozen=True)
class _Predictions:
    """Reads a result's predictions a speaker at a time, each time that it is iterated."""

    result: Result

    def __iter__(self) -> Iterator[Prediction]:
        for score in self.result.scores.only("name", "rows").order_by("name").iterator(20):
            yield from score.read()


def library_result(result: Result) -> report.Result:
    """The result as the library gives it, for `to_dict` and `trn`."""
    return report.Result(
        System(result.features, result.matcher, result.protocol, result.endpoints),
        result.noise or None,
        int(result.snr) if result.snr is not None and result.snr.is_integer() else result.snr,
        {name: Tally.from_dict(counts) for name, counts in result.scores.values_list("name", "counts")},
        _Predictions(result),
        result.notes,
        result.facts,
        result.seconds,
    )


def library_report(run: Run) -> report.Report:
    return report.Report([library_result(result) for result in run.results.all()])
