"""Runs one unit of an evaluation: every test recording, under every condition."""

import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.data.recording import Recording
from recognizer.data.scoring import Prediction
from recognizer.evaluation.folds import REFITS, Round, Trainer
from recognizer.evaluation.planning import Unit
from recognizer.matchers import Matcher
from recognizer.quantities import Seconds
from recognizer.systems.conditions import Condition
from recognizer.systems.workspace import Workspace

NO_TEMPLATE = "its word has no template"
STRING = "it holds several words, and the matcher recognises one; hmm and one-pass take strings"
SPEAKER_NOTE = "Uses the test speaker's own unlabelled audio."
REFIT_NOTE = f"Fitted on {REFITS} folds that each exclude their test recordings, not once per recording."

_loaded: set[Matcher] = set()
"""Those that have run once, untimed: loading or compiling a kernel is no part of the time per word."""


@dataclass
class Outcome:
    """A unit's predictions under one condition."""

    condition: Condition
    predictions: list[Prediction] = field(default_factory=list)
    seconds: Seconds = 0.0
    """CPU time spent matching, without features or fitting."""
    notes: list[str] = field(default_factory=list)
    facts: list[dict[str, Any]] = field(default_factory=list)
    """What the stages said about each fit."""


def run_unit(unit: Unit, workspace: Workspace) -> list[Outcome]:
    """One outcome for each of `unit.conditions.tests`, in order."""
    trainer = Trainer(unit, workspace)
    recordings = trainer.recordings
    approximate = any(part.approximate for part in trainer.rounds)
    notes = [SPEAKER_NOTE] * trainer.chain.uses_speaker + [REFIT_NOTE] * approximate
    outcomes = [Outcome(condition, notes=notes) for condition in unit.conditions.tests]
    untested = untested_reasons(trainer)

    @cache
    def noisy(condition: Condition) -> dict[int, Frames]:
        return trainer.prepared(trainer.in_folds, condition)

    for part in trainer.rounds:
        tests = [index for index in part.test.tolist() if index not in untested]
        if not tests:
            continue
        fit = trainer.fit_stages(part)
        model = trainer.fit_matcher(part, fit)
        if trainer.matcher not in _loaded:
            model.recognise([fit.frames[tests[0]]], part.apart(tests[:1]))
            _loaded.add(trainer.matcher)
        for outcome in outcomes:
            frames = fit.frames
            if outcome.condition != unit.conditions.training:
                heard_as = noisy(outcome.condition)
                frames = trainer.transform(fit.transforms, {i: heard_as[i] for i in tests}, tests=True)
            elif any(step.references for step in fit.transforms):
                clean = trainer.training_frames
                frames = trainer.transform(fit.transforms, {i: clean[i] for i in tests}, tests=True)
            outcome.facts += [fit.facts] if fit.facts else []
            started = time.thread_time()
            for run in trainer.by_speaker(tests):
                heard = model.recognise([frames[index] for index in run], part.apart(run))
                outcome.predictions += [
                    _prediction(recordings[index], hypothesis, part, recordings)
                    for index, hypothesis in zip(run, heard, strict=True)
                ]
            outcome.seconds += time.thread_time() - started

    skipped = [
        Prediction(recordings[i].id, recordings[i].speaker, recordings[i].words, (), untested=reason)
        for i, reason in sorted(untested.items())
    ]
    for outcome in outcomes:
        outcome.predictions += skipped
    return outcomes


def untested_reasons(trainer: Trainer) -> dict[int, str]:
    """The reason for each recording that cannot be tested. It needs no audio."""
    scope, in_folds, reasons = trainer.unit.scope, trainer.in_folds, {}
    if left_out := trainer.unit.system.rules.left_out:
        reasons = dict.fromkeys(set(scope.spoken_by(scope.tested).tolist()) - set(in_folds), left_out)
    for part in trainer.rounds:
        reasons |= dict.fromkeys(trainer.lacking_templates(part), NO_TEMPLATE)
    if not trainer.matcher.decodes_strings:
        reasons |= {index: STRING for index in in_folds if not trainer.isolated[index]}
    return reasons


def _prediction(test: Recording, heard: Hypothesis, part: Round, recordings: list[Recording]) -> Prediction:
    template = None if heard.template is None else recordings[part.examples[heard.template]]
    (_, cost), (runner_up, runner_up_cost) = [*heard.costs, (None, None), (None, None)][:2]
    return Prediction(
        test.id,
        test.speaker,
        test.words,
        heard.words,
        template=template.id if template else None,
        template_speaker=template.speaker if template else None,
        cost=cost,
        runner_up=runner_up,
        runner_up_cost=runner_up_cost,
    )
