"""The jobs of a run: one plans it, and the others each work through a batch of its units."""

from dataclasses import asdict
from functools import lru_cache
from itertools import groupby, product
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from recognizer.data.scoring import tally_speakers
from recognizer.errors import RecognizerError, SpecError
from recognizer.evaluation import planning
from recognizer.evaluation.runner import Outcome, run_unit
from recognizer.systems.workspace import Workspace
from speechlab.corpus import events
from speechlab.corpus.source import StudyAudio
from speechlab.experiments import summaries
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.freezing import freeze, frozen_recordings
from speechlab.experiments.models import Result, Run, Score, Step, Unit
from speechlab.experiments.template_sets import StoredFeatures
from speechlab.jobs.queueing import GiveUp, task

MAX_PREDICTIONS = 50_000_000
MAX_UNITS = 200_000
OTHER_CODE = (
    "Another version of SpeechLab planned this run. Restart every server and worker, then run it again."
)


def _wanted(run_id: int, generation: int) -> QuerySet[Run]:
    """The run, unless it has ended or an erasure has voided this plan of it."""
    return Run.objects.filter(pk=run_id, generation=generation, status__in=[*Run.ACTIVE, Run.Status.FAILED])


def _fail(cause: str, run_id: int, generation: int, **_: Any) -> None:
    _wanted(run_id, generation).update(status=Run.Status.FAILED, error=cause, finished=timezone.now())


def priority(run: Run) -> int:
    """Runs that someone asked for go first."""
    return int(run.automatic) + 2 * bool(run.twin_of_id)


def submit(run: Run) -> None:
    plan_run.enqueue(group=run.group, priority=priority(run), run_id=run.pk, generation=run.generation)


@lru_cache(maxsize=1)
def _plan(run: Run, version: object) -> planning.Plan:
    """Every process works out the same plan, once, so that jobs need only name positions in it."""
    return planning.plan(frozen_recordings(run), StudyAudio(run.study), run.settings)


@lru_cache(maxsize=1)
def _speaker_ids(run: Run, version: object) -> dict[str, int]:
    return dict(run.snapshots.values_list("name", "speaker"))


def plan_of(run: Run) -> planning.Plan:
    try:
        return _plan(run, (run.generation, run.created))
    except RecognizerError as error:
        raise GiveUp(error) from error


def check_size(predictions: int, units: int) -> None:
    for what, size, limit in (("predictions", predictions, MAX_PREDICTIONS), ("units", units, MAX_UNITS)):
        if size > limit:
            raise SpecError(
                f"the run needs {size:,} {what}, and the limit is {limit:,}; split it into several"
            )


@task(on_failure=_fail)
def plan_run(run_id: int, generation: int) -> None:
    if not (run := _wanted(run_id, generation).select_related("study").first()):
        return
    if run.revision is None:
        freeze(run, submit)
        run.refresh_from_db()
    plan = plan_of(run)
    try:
        check_size(run.recordings * len(plan.systems) * len(plan.conditions.tests), len(plan.units))
    except SpecError as error:
        raise GiveUp(error) from error
    sizes = {unit.key: unit.size for unit in plan.units}
    with events.locked(run.study):
        unplanned = _wanted(run_id, generation).filter(results=None)
        if unplanned.update(status=Run.Status.RUNNING, error="", started=timezone.now(), finished=None):
            _record_plan(run, plan, sizes)
    summaries.finish_if_complete(run)


def _record_plan(run: Run, plan: planning.Plan, sizes: dict[str, int]) -> None:
    cells = product(enumerate(plan.systems), enumerate(plan.conditions.tests))
    Result.objects.bulk_create(
        Result(
            run=run,
            position=position,
            system=row,
            condition=column,
            noise=condition.noise or "",
            snr=condition.snr,
            uses_speaker=system.chain.uses_speaker,
            **asdict(system),
        )
        for position, ((row, system), (column, condition)) in enumerate(cells)
    )
    ids = dict(run.study.units.values_list("key", "pk"))
    done = set(run.study.units.exclude(finished=None).values_list("key", flat=True))
    new = (Unit(study_id=run.study_id, key=key, size=size) for key, size in sizes.items() if key not in ids)
    ids |= {unit.key: unit.pk for unit in Unit.objects.bulk_create(new)}
    rows = {system: row for row, system in enumerate(plan.systems)}
    positions = {unit: position for position, unit in enumerate(plan.units)}
    Step.objects.bulk_create(
        Step(run_id=run.pk, unit_id=ids[unit.key], position=position, system=rows[unit.system])
        for unit, position in positions.items()
    )
    batches = planning.batches([unit for unit in plan.units if unit.key not in done])
    common = {"run_id": run.pk, "generation": run.generation}
    calls = (common | {"positions": [positions[unit] for unit in batch]} for batch in batches)
    run_batch.enqueue_many(calls, group=run.group, priority=priority(run))


@task(on_failure=_fail)
def run_batch(run_id: int, generation: int, positions: list[int]) -> None:
    wanted = _wanted(run_id, generation)
    if not (run := wanted.select_related("study").first()):
        return
    load_kernel()
    workspace = Workspace(StudyAudio(run.study), StoredFeatures(run.study))
    for position in positions:
        if not wanted.exists():
            return
        if not (unit := Unit.objects.filter(steps__run=run, steps__position=position, finished=None).first()):
            continue
        try:
            planned = plan_of(run).units[position]
            if planned.key != unit.key:
                raise GiveUp(OTHER_CODE)
            outcomes = run_unit(planned, workspace)
        except Exception as error:
            if not wanted.exists():  # its audio was erased under it
                return
            if isinstance(error, RecognizerError):
                raise GiveUp(f"{planned.system.features} with {planned.system.matcher}: {error}") from error
            raise
        _record_outcomes(run, unit, planned, outcomes)
    summaries.finish_if_complete(run)


def _record_outcomes(run: Run, unit: Unit, planned: planning.Unit, outcomes: list[Outcome]) -> None:
    ids, scores, speaker = _speaker_ids(run, run.created), [], attrgetter("speaker")
    for condition, outcome in enumerate(outcomes):
        tallies = tally_speakers(outcome.predictions)
        for name, predictions in groupby(sorted(outcome.predictions, key=speaker), speaker):
            if not planned.system.rules.scores_speaker:
                tallies[name].speaker_confusion.clear()
            scores.append(Score(unit=unit, condition=condition, speaker_id=ids.get(name, 0), name=name))
            scores[-1].write(list(predictions), tallies[name])
    details = [{"notes": o.notes, "facts": o.facts, "seconds": o.seconds} for o in outcomes]
    with events.locked(run.study):
        unfinished = Unit.objects.filter(pk=unit.pk, finished=None)
        if _wanted(run.pk, run.generation).exists() and unfinished.update(
            finished=timezone.now(), outcomes=details
        ):
            Score.objects.bulk_create(scores)
