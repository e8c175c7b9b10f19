"""Repeats one prediction of an evaluation, and keeps the working that the evaluation throws away."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Clip, Frames
from recognizer.data.recording import Recording
from recognizer.data.speakers import Speaker
from recognizer.dtw.warping import Warping
from recognizer.errors import RecognizerError
from recognizer.evaluation.folds import Fit, Round, Trainer
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.runner import NO_TEMPLATE, untested_reasons
from recognizer.hmm.adaptation import AdaptingModels
from recognizer.hmm.gaussians import Emissions
from recognizer.hmm.graphs import PAUSE
from recognizer.hmm.model import WordModels
from recognizer.matchers.templates import TemplateMatcher, TemplateModel
from recognizer.quantities import Words
from recognizer.systems.conditions import Condition
from recognizer.systems.workspace import Workspace

MAX_CELLS = 4_000_000
"""The largest cost matrix that is kept: two recordings of 20 s."""


@dataclass(frozen=True, eq=False)
class Sound:
    """A recording as the recogniser met it."""

    recording: Recording
    clip: Clip
    """With any noise, and the endpoints that were used."""
    frames: Frames
    """After every stage."""
    lead_in: int
    """Samples of noise with which the clip starts, before the recording does."""


@dataclass(frozen=True, eq=False)
class Match:
    """The test against one candidate: a word's nearest template, or the models of a transcript."""

    words: Words
    warping: Warping
    """Its rows are the test's frames; its columns the template's frames, or the models' states."""
    rows: NDArray[np.intp]
    """The test's frame for each row. Frames repeat when a recording is too short for a model."""
    template: Sound | None = None
    states: tuple[tuple[str, int], ...] = ()
    """For models, each word in turn with its number of states. Silence has no word."""


@dataclass(frozen=True, eq=False)
class Explanation:
    test: Sound
    heard: Hypothesis
    costs: Mapping[str, float]
    """Of each candidate word, winner first."""
    matches: list[Match] = field(default_factory=list)
    """What was heard; then what was said, or the runner-up if they are the same."""
    distances: Mapping[str, list[tuple[Recording, float]]] = field(default_factory=dict)
    """Each word's templates that the test met and could be warped to, nearest first."""
    fitted_on: int = 0
    """How many recordings the stages and models of this fold learnt from."""


def explain(
    unit: Unit, condition: Condition, recording_id: str, workspace: Workspace, *, against: Words = ()
) -> Explanation:
    """Why `run_unit` recognises a recording as it does, under one of the unit's test conditions.

    `against` names the one transcript to match it with, in place of the contenders.
    """
    fold = _Fold(Trainer(unit, workspace), condition, recording_id)
    model = fold.trainer.fit_matcher(fold.part, fold.fit)
    if isinstance(model, TemplateModel) and isinstance(fold.trainer.matcher, TemplateMatcher):
        return _by_templates(fold, model, fold.trainer.matcher, against)
    if isinstance(model, AdaptingModels):
        model = model.adapted([fold.frames[index] for index in fold.tests])
    # Any other matcher that adapts needs all of the speaker's tests.
    tests = fold.tests if fold.trainer.matcher.adapts else [fold.index]
    hypotheses = model.recognise([fold.frames[index] for index in tests], fold.part.apart(tests))
    heard, matches = hypotheses[tests.index(fold.index)], []
    if isinstance(model, WordModels):
        known = (w for w in _contenders(fold.test, heard, against) if set(w) <= set(model.topology.states))
        matches = [_by_models(model, fold.test.frames, words) for words in known]
    costs = dict(heard.costs)
    if costs:  # the right word may not be among the best few
        costs |= {m.words[0]: m.warping.cost for m in matches if m.words[0] not in costs}
    return Explanation(fold.test, heard, costs, matches, fitted_on=fold.fitted_on)


class _Fold:
    """The fit under which one recording was tested, with the speaker's tests that shared it."""

    def __init__(self, trainer: Trainer, condition: Condition, recording_id: str) -> None:
        self.trainer, recordings = trainer, trainer.recordings
        self.index = next((i for i in trainer.in_folds if recordings[i].id == recording_id), -1)
        untested = untested_reasons(trainer)
        part = next((part for part in trainer.rounds if self.index in part.test), None)
        # A word without a template is not scored, but what it is taken for can still be explained.
        if not part or not len(part.examples) or untested.pop(self.index, NO_TEMPLATE) != NO_TEMPLATE:
            raise RecognizerError(f"recording {recording_id} is not tested in this evaluation")
        self.part: Round = part
        own = [i for i in trainer.in_folds if recordings[i].speaker == recordings[self.index].speaker]
        self.tests = sorted(set(own).intersection(self.part.test.tolist()).difference(untested))
        self.fitted_on = len(self.part.learn) if trainer.chain.learns else 0
        self.fit: Fit = trainer.fit_stages(self.part)
        self.frames = self.fit.frames
        if condition != trainer.unit.conditions.training or any(t.references for t in self.fit.transforms):
            prepared = trainer.prepared(own, condition)
            self.frames = trainer.transform(
                self.fit.transforms, {i: prepared[i] for i in self.tests}, tests=True
            )
        self.test = self._sound(self.index, self.frames, condition)

    def template(self, column: int) -> Sound:
        return self._sound(self.part.examples[column], self.fit.frames, self.trainer.unit.conditions.training)

    def _sound(self, index: int, frames: Mapping[int, Frames], condition: Condition) -> Sound:
        recording = self.trainer.recordings[index]
        alone = Speaker(recording.speaker, (recording,))
        [clip] = self.trainer.workspace.clips(alone, self.trainer.chain, condition)
        return Sound(recording, clip, frames[index], condition.lead_in)


def _contenders(test: Sound, heard: Hypothesis, against: Words) -> list[Words]:
    ranked = [heard.words, test.recording.words, *((word,) for word, _ in heard.costs)]
    return [against] if against else list(dict.fromkeys(filter(None, ranked)))[:2]


def _by_templates(fold: _Fold, model: TemplateModel, matcher: TemplateMatcher, against: Words) -> Explanation:
    test = fold.test
    [(_, block)] = model.templates.distances([test.frames], fold.part.apart([fold.index]))
    [heard] = model.decide(block)
    by_word = sorted(zip(model.word_costs(block)[0].tolist(), model.words, strict=True))
    costs = dict(heard.costs) | {word: cost for cost, word in by_word if np.isfinite(cost)}
    distances: dict[str, list[tuple[Recording, float]]] = {word: [] for word in costs}
    nearest: dict[Words, int] = {}
    for column in block[0].argsort(kind="stable")[: np.isfinite(block).sum()].tolist():
        template = fold.trainer.recordings[fold.part.examples[column]]
        distances[template.words[0]].append((template, float(block[0, column])))
        nearest.setdefault(template.words, column)
    templates = [
        fold.template(nearest[words]) for words in _contenders(test, heard, against) if words in nearest
    ]
    matches = [
        Match(t.recording.words, matcher.alignment(test.frames, t.frames), np.arange(len(test.frames)), t)
        for t in templates
        if len(test.frames) * len(t.frames) <= MAX_CELLS
    ]
    return Explanation(test, heard, costs, matches, distances, fold.fitted_on)


def _by_models(models: WordModels, frames: Frames, words: Words) -> Match:
    """The Viterbi path through a transcript. Costs are negative log likelihoods; the total is per frame."""
    topology = models.topology
    graph = topology.transcripts([words])
    shortest = max(topology.shortest(words), *map(len, topology.states.values()))
    values = models.standardise(frames, shortest)
    [(path, totals)] = models.decode(graph, [values])
    states = graph.states[np.diff(graph.states, prepend=-1) != 0].tolist()  # without the graph's padding
    emissions = Emissions(models.gaussians, len(values))
    emissions.compute(values, emissions.select(graph.mixtures)[0])
    local = -emissions.scores[graph.mixtures[: len(states)], : len(values)].T.astype(np.float64)
    steps = np.column_stack((np.arange(len(path)), path))
    along = np.full_like(local, np.inf)
    along[*steps.T] = local[*steps.T].cumsum()
    firsts = {topology.states[word][0]: word for word in words} | {0: "", PAUSE: ""}
    starts = [node for node, state in enumerate(states) if state in firsts]
    sizes = np.diff([*starts, len(states)]).tolist()
    return Match(
        words,
        Warping(float(totals.max() / -len(path)), steps, local, along),
        np.arange(len(values)) * len(frames) // len(values),
        states=tuple((firsts[states[node]], size) for node, size in zip(starts, sizes, strict=True)),
    )
