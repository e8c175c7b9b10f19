"""Repeats one prediction of an evaluation, and keeps the working that the evaluation throws away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Clip, Frames
from recognizer.data.recording import Recording
from recognizer.data.scoring import Prediction
from recognizer.data.speakers import Speaker
from recognizer.dtw.warping import Warping
from recognizer.errors import RecognizerError
from recognizer.evaluation.figures import notebook
from recognizer.evaluation.figures.charts import Bars, Chart, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.folds import NO_TEMPLATE, held_out
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Listening
from recognizer.evaluation.runner import UnitRunner
from recognizer.hmm.adaptation import AdaptingModels
from recognizer.hmm.gaussians import Emissions
from recognizer.hmm.graphs import PAUSE
from recognizer.hmm.model import WordModels
from recognizer.matchers.templates import TemplateModel
from recognizer.quantities import Words
from recognizer.systems.chain import Chain
from recognizer.systems.conditions import Condition
from recognizer.systems.workspace import Workspace

MAX_CELLS = 4_000_000
"""The largest cost matrix that is kept: two recordings of 20 s."""
MOST_CANDIDATES = 12
_DRAWABLE = (TemplateModel, WordModels, AdaptingModels)


@dataclass(frozen=True, eq=False)
class AnalysedRecording:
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
    template: AnalysedRecording | None = None
    states: tuple[tuple[str, int], ...] = ()
    """For models, each word in turn with its number of states. Silence has no word."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    test: AnalysedRecording
    heard: Hypothesis
    prediction: Prediction
    """What is scored. It differs from `heard` where `open-set` has rejected the best guess."""
    costs: Mapping[str, float]
    """Of each candidate word, winner first."""
    chain: Chain
    """The chain whose working is shown. Of fused systems, it is the first that has paths to draw."""
    matches: list[Match] = field(default_factory=list)
    """What was heard; then what was said, or the runner-up if they are the same."""
    distances: Mapping[str, list[tuple[Recording, float]]] = field(default_factory=dict)
    """Each word's templates that the test met and could be warped to, nearest first."""
    fitted_on: int = 0
    """How many recordings the stages and models of this fold learnt from."""

    def charts(self) -> list[Chart]:
        """Return the charts of the candidates' costs and of the paths, as far as the matcher has them."""
        costs = [Point(word, cost) for word, cost in islice(self.costs.items(), MOST_CANDIDATES)]
        paths = {
            " ".join(match.words): [Point(row, column) for row, column in match.warping.path.tolist()]
            for match in self.matches
        }
        bars = Bars("costs", "The cost of each word; the cheapest wins", "Cost", costs)
        axes = "Frame of the test", "Frame of the template, or state of the model"
        lines = Lines("paths", "How the test was lined up with each word", *axes, paths)
        return [chart for chart, content in ((bars, costs), (lines, paths)) if content]

    def __repr__(self) -> str:
        prediction = self.prediction
        said, heard = " ".join(prediction.reference), " ".join(prediction.words) or "nothing"
        sentences = [
            f"In {prediction.recording}, {prediction.speaker} said “{said}”, and it heard “{heard}”."
        ]
        if self.costs:
            ranked = ", ".join(f"“{word}” {cost:.4g}" for word, cost in islice(self.costs.items(), 3))
            sentences.append(f"The cheapest word wins. The lowest costs were {ranked}.")
        if prediction.template:
            sentences.append(f"The winning template was {prediction.template}.")
        return "\n".join(sentences)

    def _repr_html_(self) -> str:
        return notebook.paragraphs(repr(self).splitlines()) + notebook.pictures(self.charts())


def explain(
    unit: Unit, condition: Condition, recording_id: str, workspace: Workspace, *, against: Words = ()
) -> Explanation:
    """Return why `run_unit` recognises a recording as it does.

    Args:
        unit: The unit that tests the recording.
        condition: One of the unit's test conditions.
        recording_id: The recording's id.
        workspace: Where its audio and features are.
        against: The one transcript to match it with, in place of the contenders.
    """
    if isinstance(unit.protocol, Listening):
        raise RecognizerError("a word that was heard in a stream has no working of its own to show")
    trial = _Trial(UnitRunner(unit, workspace), condition, recording_id)
    model, test, hypothesis = trial.fitted.model, trial.test, trial.hypothesis
    costs, distances, matches = dict(hypothesis.costs), dict[str, Any](), list[Match]()
    if hypothesis.all_costs is not None:  # The right word may not be among the best few.
        ranked = sorted(zip(hypothesis.all_costs.tolist(), trial.recogniser.words, strict=True))
        costs |= {word: cost for cost, word in ranked if np.isfinite(cost)}
    if isinstance(model, AdaptingModels):
        model = model.adapted(trial.batch)
    if isinstance(model, TemplateModel):
        distances, matches = _by_templates(trial, model, _contenders(test, hypothesis, against))
    elif isinstance(model, WordModels):
        known = (w for w in _contenders(test, hypothesis, against) if set(w) <= set(model.topology.states))
        matches = [_by_models(model, test.frames, words) for words in known]
    fitted_on = len(trial.fold.learn) if unit.system.learns else 0
    return Explanation(
        test, hypothesis, trial.prediction, costs, trial.fitted.chain, matches, distances, fitted_on
    )


class _Trial:
    """One recording, recognised again by the recogniser that tested it."""

    def __init__(self, runner: UnitRunner, condition: Condition, recording_id: str) -> None:
        self.pool, recordings = runner.pool, runner.pool.recordings
        self.index = next((i for i in held_out(runner.folds) if recordings[i].id == recording_id), -1)
        fold = next((fold for fold in runner.folds if self.index in fold.test), None)
        # A word without a template is not scored, but what it is taken for can still be explained.
        if not fold or not len(fold.train) or runner.untested.get(self.index, NO_TEMPLATE) != NO_TEMPLATE:
            raise RecognizerError(f"recording {recording_id} is not tested in this evaluation")
        self.fold, self.recogniser = fold, runner.fit(fold)
        others = runner.tests(fold) if runner.unit.system.adapts else []
        speaker = recordings[self.index].speaker
        tests = sorted({self.index, *(i for i in others if recordings[i].speaker == speaker)})
        frames = self.recogniser.transform(runner.prepared(tests, condition))
        hypotheses = self.recogniser.match(frames, fold.mask(tests))
        self.hypothesis = hypotheses[tests.index(self.index)]
        self.prediction = runner.predictions(self.recogniser, fold, tests, condition, hypotheses)[
            tests.index(self.index)
        ]
        drawable = [isinstance(each.model, _DRAWABLE) for each in self.recogniser.chains]
        drawn = drawable.index(True) if any(drawable) else 0
        self.fitted, self.batch = self.recogniser.chains[drawn], frames[drawn]
        self.test = self.sound(self.index, self.batch[tests.index(self.index)], condition)

    def sound(self, index: int, frames: Frames, condition: Condition) -> AnalysedRecording:
        recording = self.pool.recordings[index]
        alone = Speaker(recording.speaker, (recording,))
        [clip] = self.pool.workspace.clips(alone, self.fitted.chain.endpointer, condition)
        return AnalysedRecording(recording, clip, frames, condition.lead_in)


def _contenders(test: AnalysedRecording, hypothesis: Hypothesis, against: Words) -> list[Words]:
    ranked = [hypothesis.words, test.recording.words, *((word,) for word, _ in hypothesis.costs)]
    return [against] if against else list(dict.fromkeys(filter(None, ranked)))[:2]


def _by_templates(
    trial: _Trial, model: TemplateModel, contenders: list[Words]
) -> tuple[dict[str, list[tuple[Recording, float]]], list[Match]]:
    """Return the distances to the unaltered templates, and the path to each contender's nearest."""
    test, fold, chain = trial.test, trial.fold, trial.fitted.chain
    mask = fold.mask([trial.index])
    [(_, block)] = model.templates.distances([test.frames], mask and mask.repeated(1 + chain.copies))
    places = [model.place(column) for column in range(len(model.examples))]
    row = block[0, : sum(place < len(fold.train) for place in places)]
    distances: dict[str, list[tuple[Recording, float]]] = {}
    nearest: dict[Words, int] = {}
    for column in row.argsort(kind="stable")[: np.isfinite(row).sum()].tolist():
        template = trial.pool.recordings[fold.train[places[column]]]
        distances.setdefault(template.words[0], []).append((template, float(row[column])))
        nearest.setdefault(template.words, column)
    templates = [
        trial.sound(fold.train[places[column]], model.examples[column].frames, trial.pool.conditions.training)
        for column in (nearest[words] for words in contenders if words in nearest)
    ]
    rows = np.arange(len(test.frames))
    return distances, [
        Match(t.recording.words, model.matcher.alignment(test.frames, t.frames), rows, t)
        for t in templates
        if len(test.frames) * len(t.frames) <= MAX_CELLS
    ]


def _by_models(models: WordModels, frames: Frames, words: Words) -> Match:
    """Return the Viterbi path through a transcript. Its cost is the negative log likelihood a frame."""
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
