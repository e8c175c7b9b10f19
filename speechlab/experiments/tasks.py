"""The jobs of a run: one plans it, and the others each work through a batch of its units."""

from functools import lru_cache
from platform import python_version
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from recognizer.digests import digest, versions
from recognizer.errors import RecognizerError
from recognizer.evaluation import planning
from recognizer.evaluation.settings import setup_fields
from recognizer.systems.workspace import Workspace
from speechlab import __version__
from speechlab.corpus import events
from speechlab.corpus.source import StudyAudio
from speechlab.experiments import outcomes, plugin_versions, summaries
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.feature_sets import StoredFeatures
from speechlab.experiments.freezing import freeze, frozen_recordings
from speechlab.experiments.models import Result, Run, Step, Unit
from speechlab.jobs.queueing import GiveUp, task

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
    return int(run.automatic) + 2 * bool(run.uncurated_of_id)


def _place(run: Run) -> dict[str, Any]:
    """Return where the run's jobs stand in the queue."""
    return {"tenant": run.study.folder.hex, "group": run.group, "priority": priority(run)}


def submit(run: Run) -> None:
    plan_run.enqueue(**_place(run), run_id=run.pk, generation=run.generation)


def _key(run: Run, unit: planning.Unit) -> str:
    """A reproduction shares its units with no other run."""
    return digest(unit.key, run.pk, run.created) if run.reproduces else unit.key


@lru_cache(maxsize=1)
def _plan(run: Run, version: object) -> planning.Plan:
    """Every process works out the same plan, once, so that jobs need only name positions in it."""
    return planning.plan(frozen_recordings(run), StudyAudio(run.study), run.settings, run.setups or None)


def plan_of(run: Run) -> planning.Plan:
    if problem := plugin_versions.mismatch(run.versions):
        raise GiveUp(problem)
    try:
        return _plan(run, (run.generation, run.created))
    except RecognizerError as error:
        raise GiveUp(error) from error


@task(on_failure=_fail)
def plan_run(run_id: int, generation: int) -> None:
    if not (run := _wanted(run_id, generation).select_related("study").first()):
        return
    if run.revision is None:
        freeze(run, submit)
        run.refresh_from_db()
    plan = plan_of(run)
    keys = {unit: _key(run, unit) for unit in plan.units}
    if not run.planned_systems:
        run.planned_systems = [
            {"system": setup_fields(*setup), "asked": setup in plan.asked} for setup in plan.setups
        ]
    planned = {
        "planned_systems": run.planned_systems,
        "versions": run.versions | _versions(plan),
        "started": timezone.now(),
    }
    with events.locked(run.study):
        unplanned = _wanted(run_id, generation).filter(results=None)
        if unplanned.update(status=Run.Status.RUNNING, error="", finished=None, **planned):
            _record_results(run, plan)
            _record_units(run, plan, keys)
    summaries.finish_if_complete(run)


def _versions(plan: planning.Plan) -> dict[str, str]:
    parts = (part for system, _ in plan.setups for chain in system.chains for part in chain.parts)
    models = {part.spec: part.revision for part in parts if part.revision}
    return {"SpeechLab": __version__, "Python": python_version()} | versions() | models


def _record_results(run: Run, plan: planning.Plan) -> None:
    width = len(plan.conditions.tests)
    rows: dict[object, int] = {setup: row for row, setup in enumerate(plan.setups)}
    counterparts = [rows.get((system.unadapted(), protocol)) for system, protocol in plan.setups]
    Result.objects.bulk_create(
        Result(
            run=run,
            position=row * width + column,
            row=row,
            condition=column,
            noise=condition.noise or "",
            snr=condition.snr,
            adapted=system.adapts,
            asked=run.planned_systems[row]["asked"],
            unadapted_position=None if counterpart is None else counterpart * width + column,
            features=system.features,
            matcher=system.matcher,
            endpoints=system.endpoints,
            recipe=system.preset,
            protocol_spec=str(protocol),
        )
        for row, ((system, protocol), counterpart) in enumerate(zip(plan.setups, counterparts, strict=True))
        for column, condition in enumerate(plan.conditions.tests)
    )


def _record_units(run: Run, plan: planning.Plan, keys: dict[planning.Unit, str]) -> None:
    ids = dict(run.study.units.values_list("key", "pk"))
    done = set(run.study.units.exclude(finished=None).values_list("key", flat=True))
    new = {
        key: Unit(study_id=run.study_id, key=key, size=unit.size, recordings=unit.test_count)
        for unit, key in keys.items()
        if key not in ids
    }
    ids |= {unit.key: unit.pk for unit in Unit.objects.bulk_create(new.values())}
    rows = {setup: row for row, setup in enumerate(plan.setups)}
    positions = {unit: position for position, unit in enumerate(plan.units)}
    Step.objects.bulk_create(
        Step(run_id=run.pk, unit_id=ids[keys[unit]], position=position, system=rows[unit.setup])
        for unit, position in positions.items()
    )
    common = {"run_id": run.pk, "generation": run.generation}
    calls = (
        common | {"positions": [positions[unit] for unit in units], "share": share}
        for share, units in planning.batches([unit for unit in plan.units if keys[unit] not in done])
    )
    run_batch.enqueue_many(calls, **_place(run))


@task(on_failure=_fail)
def run_batch(run_id: int, generation: int, positions: list[int], share: list[int]) -> None:
    from recognizer.evaluation.runner import run_unit

    wanted = _wanted(run_id, generation)
    if not (run := wanted.select_related("study").first()):
        return
    load_kernel()
    part = planning.Share(*share)
    workspace = Workspace(StudyAudio(run.study), None if run.reproduces else StoredFeatures(run.study))
    for position in positions:
        if not wanted.exists():
            return
        steps = run.steps.filter(position=position, unit__finished=None)
        if not (step := steps.select_related("unit").first()):
            continue
        try:
            planned = plan_of(run).units[position]
            if _key(run, planned) != step.unit.key:
                raise GiveUp(OTHER_CODE)
            found = run_unit(planned, workspace, part)
        except Exception as error:
            if not wanted.exists():  # Its audio was erased under it.
                return
            if isinstance(error, RecognizerError):
                raise GiveUp(f"{planned.system}: {error}") from error
            raise
        outcomes.store(wanted, step, part, found, scores_speaker=planned.protocol.scores_speaker)
    summaries.finish_if_complete(run)
