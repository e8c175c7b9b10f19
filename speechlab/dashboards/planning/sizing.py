"""How large a run would be and what it would test, worked out without reading any speech."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

import numpy as np
from django.db.models import Count

from recognizer.data.frames import Clip
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.errors import SpecError
from recognizer.evaluation.folds import Trainer
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.runner import untested_reasons
from recognizer.features import FrontEnd
from recognizer.quantities import RATE
from recognizer.stages import Stage
from recognizer.systems.chain import System
from recognizer.systems.conditions import Conditions
from recognizer.systems.workspace import Workspace
from speechlab.corpus.source import StudyAudio
from speechlab.experiments.freezing import chosen_recordings, chosen_rows
from speechlab.experiments.models import Run
from speechlab.experiments.runs import check_conditions
from speechlab.experiments.tasks import check_size

SAMPLE_SPEAKERS, SAMPLE_RECORDINGS = 60, 3000
"""A dataset up to this size is checked whole; of a larger one, the speakers with the most recordings."""
MOST_NAMED = 12


@dataclass
class Size:
    speakers: int
    recordings: int
    runs: int
    systems: list[str] = field(default_factory=list)
    conditions: int = 1
    predictions: int = 0
    pairs: int = 0
    """Of a test and a recording that it may be compared with. Time grows with them."""
    remarks: list[str] = field(default_factory=list)

    @property
    def named(self) -> list[str]:
        return self.systems[:MOST_NAMED]


def size_of(runs: Sequence[Run]) -> Size:
    """For unsaved runs on the same recordings. Raises SpecError with the reason if one cannot be run."""
    rows = chosen_rows(runs[0])
    sizes = dict(rows.values_list("speaker").annotate(n=Count("pk")).order_by("-n", "speaker"))
    if not sizes:
        raise SpecError("there are no accepted recordings to test; record or import some first")
    size = Size(len(sizes), sum(sizes.values()), len(runs))
    strings = rows.filter(transcript__contains=" ").exists()
    few = copy(runs[0])
    before = accumulate(sizes.values(), initial=0)
    fitting = sum(total < SAMPLE_RECORDINGS for total in before)
    few.speaker_ids = list(sizes)[: min(max(fitting, 2), SAMPLE_SPEAKERS)]
    recordings = chosen_recordings(few)
    settings, source = runs[0].settings, StudyAudio(few.study)
    conditions = check_conditions(few.study, settings, recordings)
    size.conditions = len(conditions.tests)
    trial = _Trial(by_speaker(recordings), Workspace(source), conditions, strings, settings.seed)
    for run in runs:
        systems = run.settings.systems(strings=strings)
        size.systems += [name for s in systems if (name := f"{s.features} × {s.matcher}") not in size.systems]
        _add_work(size, systems, sizes)
        for system in systems:
            _check_stages(system)
        size.remarks += trial.remarks(systems, whole=len(few.speaker_ids) == len(sizes))
    return size


def _check_stages(system: System) -> None:
    """Refuse a stage that asks for coefficients that the front end does not give."""
    front_end, steps = system.chain.front_end, system.chain.steps
    asking = [step for step in steps if type(step).names_after is not Stage.names_after]
    # One that needs an extra holds a model too large to load for a form. Its worker will check.
    if not asking or type(front_end).require is not FrontEnd.require:
        return
    names, chosen_by_fit = _coefficients(front_end), False
    try:
        for step in asking:
            names = step.names_after(names) if step.learns or not chosen_by_fit else names
            chosen_by_fit |= step.learns
    except SpecError as error:
        raise SpecError(f"{system.features}: {error}") from None


@lru_cache(maxsize=64)
def _coefficients(front_end: FrontEnd) -> tuple[str, ...]:
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE // 2).astype(np.float32)
    return front_end.extract([Clip(hiss, 0, len(hiss))])[0].names


def _add_work(size: Size, systems: Sequence[System], sizes: dict[int, int]) -> None:
    counts = {Speaker(str(pk), ()): n for pk, n in sizes.items()}
    predictions, units = size.recordings * len(systems) * size.conditions, 0
    for rules in {system.rules for system in systems}:
        scopes = rules.scopes(list(counts), 0)
        pairs = sum(
            sum(map(counts.__getitem__, s.tested)) * sum(map(counts.__getitem__, s.known)) for s in scopes
        )
        for system in (system for system in systems if system.rules == rules):
            size.pairs += pairs * size.conditions
            units += len(scopes) if system.chain.learns else size.speakers
    size.predictions += predictions
    check_size(predictions, units)


@dataclass(frozen=True)
class _Trial:
    """Cuts some speakers into folds as a run would."""

    speakers: list[Speaker]
    workspace: Workspace
    conditions: Conditions
    strings: bool
    seed: int

    def remarks(self, systems: Sequence[System], *, whole: bool) -> list[str]:
        alike: dict[tuple[object, ...], list[System]] = {}
        for system in systems:
            matcher = system.chain.matcher.for_strings() if self.strings else system.chain.matcher
            strings = self.strings and (matcher.decodes_strings, matcher.trains_on_strings)
            alike.setdefault((system.protocol, strings), []).append(system)
        remarks, hopeless = [], []
        for first, *others in alike.values():
            tested, reasons = self._count(first)
            matchers = dict.fromkeys(system.chain.matcher.name for system in (first, *others))
            under = f"under {first.protocol}" + f" with {', '.join(matchers)}" * (len(alike) > 1)
            why = "; ".join(f"{n:,} untested ({reason})" for reason, n in reasons.most_common())
            if not tested:
                hopeless.append(f"nothing would be tested {under}: {why or 'it has no test set'}")
                hopeless[-1] += f". That protocol needs {first.rules.needs}" * (not self.strings)
            if whole:
                remarks.append(
                    f"{under[0].upper()}{under[1:]}: {'; '.join(filter(None, [f'{tested:,} tested', why]))}."
                )
            elif not tested:
                remarks.append(
                    f"Nothing of the {len(self.speakers)} largest speakers would be tested {under}."
                )
        if whole and len(hopeless) == len(alike):
            raise SpecError(hopeless[0])
        return remarks

    def _count(self, system: System) -> tuple[int, Counter[str]]:
        tested, reasons = 0, Counter[str]()
        for scope in system.rules.scopes(self.speakers, self.seed):
            trainer = Trainer(Unit(system, scope, self.conditions, self.strings, self.seed), self.workspace)
            untested = untested_reasons(trainer)
            tested += sum(index not in untested for part in trainer.rounds for index in part.test.tolist())
            reasons.update(untested.values())
        return tested, reasons
