"""Computes a run again from nothing, and says whether the two agree."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from recognizer.errors import SpecError
from speechlab.corpus import events, publication
from speechlab.experiments import plugin_versions, tasks
from speechlab.experiments.models import Result, Run

_KEPT = (
    "study",
    "settings_json",
    "planned_systems",
    "speaker_ids",
    "release",
    "revision",
    "excluded",
    "erased",
)


@dataclass(frozen=True)
class Agreement:
    original: int
    compared: int
    """Predictions of the original run."""
    different: int
    missing: int
    """Predictions that only one of the runs has, since someone has withdrawn their consent."""
    changes: list[str]
    """How the versions that made the two runs differ."""

    @property
    def agrees(self) -> bool:
        return not (self.different or self.missing)

    def __str__(self) -> str:
        if self.agrees:
            verdict = f"all {self.compared:,} predictions agree with run {self.original}."
        else:
            verdict = f"{self.different:,} of {self.compared:,} predictions differ from run {self.original}"
            verdict += f", and {self.missing:,} are in only one of the runs." if self.missing else "."
        changes = f" Since that run: {'; '.join(self.changes)}." if self.changes else ""
        return f"Everything was computed again, and {verdict}{changes}"


def require_repeatable(run: Run) -> None:
    if not run.origin.repeatable:
        raise SpecError(f"{run} {run.origin.limit}")


@transaction.atomic
def reproduce(run: Run, *, author: Any = None) -> Run:
    """Queue the run's own systems on the recordings, labels and crops that it froze, reusing nothing.

    Speakers who have since refused analysis are left out.
    """
    require_repeatable(run)
    plugins = plugin_versions.used_by(run.setups)
    events.lock(run.study)
    everything = run.study.recordings.all()
    unheard = everything.exclude(pk__in=publication.analysable(everything))
    refused = set(map(str, unheard.values_list("pk", flat=True)))
    copy: Any = None
    for original in dict.fromkeys([run, run.as_collected]):
        sizes = dict(original.snapshots.values_list("pk", "size"))
        for pk, rows in original.snapshots.values_list("pk", "rows").iterator(20) if refused else ():
            if any(row[0] in refused for row in rows):
                del sizes[pk]
        kept = {name: getattr(original, name) for name in _KEPT}
        copy = Run.objects.create(
            uncurated_of=copy,
            author=author,
            reproduces=original.pk,
            versions=plugins,
            recordings=sum(sizes.values()),
            **kept,
        )
        copy.snapshots.set(sizes)
        tasks.submit(copy)
    return copy.listed


def agreement(run: Run) -> Agreement | None:
    """Compare a finished reproduction with its original. Returns None unless both are there and finished."""
    if run.agreement is None and run.reproduces and run.status == Run.Status.DONE:
        original = run.study.runs.filter(pk=run.reproduces, status=Run.Status.DONE).first()
        if original:
            run.agreement = vars(_compare(original, run))
            Run.objects.filter(pk=run.pk).update(agreement=run.agreement)
    return run.agreement and Agreement(**run.agreement)


def _compare(original: Run, copy: Run) -> Agreement:
    compared = different = missing = 0
    again = {result.position: result for result in copy.results.brief()}
    for result in original.results.brief():
        then, now = _words(result), _words(again[result.position]) if result.position in again else {}
        compared += len(then)
        different += sum(now.get(pk, words) != words for pk, words in then.items())
        missing += len(then.keys() ^ now.keys())
    changes = [
        f"{name} {then} became {copy.versions.get(name, 'unused')}"
        for name, then in original.versions.items()
        if copy.versions.get(name) != then
    ]
    unknown = [] if original.versions else ["SpeechLab has been upgraded"]
    return Agreement(original.pk, compared, different, missing, changes + unknown)


def _words(result: Result) -> dict[str, tuple[str, ...]]:
    return {p.recording: p.words for p in result.predictions if not p.untested}
