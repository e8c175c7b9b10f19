"""Runs one unit of an evaluation: every test recording, under every condition."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from recognizer.data.checks import naming
from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.data.scoring import Prediction
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.planning import WHOLE, Share, Unit
from recognizer.evaluation.rejecting import NoiseClips, verified
from recognizer.evaluation.schedule import REFITS, Round, Schedule
from recognizer.matchers import Matcher, may_hold_tests
from recognizer.systems.calibration import calibrated
from recognizer.systems.chain import Chain
from recognizer.systems.conditions import Condition
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import ByChain, Recogniser
from recognizer.systems.training import train
from recognizer.systems.workspace import Workspace

ADAPTED_NOTE = "Uses the test speaker's own unlabelled audio."
REFIT_NOTE = f"Fitted on {REFITS} folds that each exclude their test recordings, not once per recording."
NO_SPEAKER_NOTE = "Who speaks in some recordings is not known, so this is not a test on new speakers."

_loaded: set[Matcher] = set()
"""The template matchers that have run once, untimed: loading a kernel is no part of the time per word."""


class UnitRunner:
    """Fits a unit's recognisers and gives them their tests. Explanations repeat a prediction with it."""

    def __init__(self, unit: Unit, workspace: Workspace) -> None:
        self.unit, scope = unit, unit.scope
        self.pool = Pool(scope.speakers, workspace, unit.conditions, unit.seed)
        self.schedule = Schedule(unit, self.pool.utterances(scope.spoken_by(scope.tested)))
        self._noise = NoiseClips(unit, self.pool) if unit.protocol.rejects else None
        self._prepared: dict[tuple[Chain, Condition, str], dict[int, Frames]] = {}

    def fit(self, part: Round) -> Recogniser:
        recogniser = train(self.unit.system, self.pool, part.learn, part.examples)
        return calibrated(recogniser, self.pool, part.learn) if self._noise else recogniser

    def prepared(self, tests: Sequence[int], condition: Condition) -> ByChain:
        """Return some of one speaker's tests in a condition, after each chain's fixed steps."""
        every = (self._held_out(chain, condition, tests[0]) for chain in self.unit.system.chains)
        return [[frames[index] for index in tests] for frames in every]

    def _held_out(
        self, chain: Chain, condition: Condition, test: int
    ) -> Sequence[Frames] | dict[int, Frames]:
        if condition == self.unit.conditions.training:
            # A test that is the very object of a template lets a symmetric distance be computed once.
            return self.pool.training(chain)
        recordings, speaker = self.pool.recordings, self.pool.recordings[test].speaker
        if (key := (chain, condition, speaker)) not in self._prepared:
            own = (index for index in self.schedule.held_out if recordings[index].speaker == speaker)
            self._prepared[key] = self.pool.prepared(own, chain, condition)
        return self._prepared[key]

    def run(self, share: Share = WHOLE) -> list[Outcome]:
        notes = self._notes()
        outcomes = [Outcome(notes=notes) for _ in self.unit.conditions.tests]
        for part, tests in self._work(share):
            recogniser = self.fit(part)
            facts = self._facts(recogniser, part) if tests[0] == self.schedule.tests(part)[0] else {}
            for outcome, condition in zip(outcomes, self.unit.conditions.tests, strict=True):
                outcome.facts += [facts] if facts else []
                for run in self.pool.by_speaker(tests):
                    with naming(self.pool.recordings[index].id for index in run):
                        frames = recogniser.transform(self.prepared(run, condition))
                        _load_kernels(recogniser, frames)
                        started = time.thread_time()
                        heard = recogniser.match(frames, part.mask(run))
                    outcome.seconds += time.thread_time() - started
                    outcome.predictions += self.predictions(recogniser, part, run, condition, heard)
        for index, reason in sorted(self.schedule.untested.items()) if share.number == 0 else ():
            test = self.pool.recordings[index]
            for outcome in outcomes:
                outcome.predictions.append(Prediction(test.id, test.speaker, test.words, (), untested=reason))
        return outcomes

    def predictions(
        self,
        recogniser: Recogniser,
        part: Round,
        tests: Sequence[int],
        condition: Condition,
        heard: Sequence[Hypothesis],
    ) -> list[Prediction]:
        """Return what is scored, given the hypotheses for some of one speaker's tests."""
        guesses = [self._prediction(*each, part) for each in zip(tests, heard, strict=True)]
        return verified(recogniser, self.pool, tests, condition, heard, guesses) if self._noise else guesses

    def _facts(self, recogniser: Recogniser, part: Round) -> dict[str, Any]:
        if not self._noise:
            return recogniser.facts
        fold = [self.pool.recordings[index].content for index in part.learn]
        noise = self._noise.scores(recogniser, fold)
        return recogniser.facts | {"threshold": recogniser.threshold, "noise_scores": noise}

    def _notes(self) -> list[str]:
        applies = {
            ADAPTED_NOTE: self.unit.system.adapts,
            REFIT_NOTE: any(part.approximate for part in self.schedule.rounds),
            NO_SPEAKER_NOTE: any(speaker.name == UNKNOWN_SPEAKER for speaker in self.pool.speakers),
        }
        return [note for note, wanted in applies.items() if wanted]

    def _work(self, share: Share) -> Iterator[tuple[Round, list[int]]]:
        """Yield each round with those of its tests that belong to the share."""
        work = [(part, index) for part in self.schedule.rounds for index in self.schedule.tests(part)]
        return ((part, [index for _, index in own]) for part, own in groupby(share.of(work), itemgetter(0)))

    def _prediction(self, index: int, heard: Hypothesis, part: Round) -> Prediction:
        recordings, test = self.pool.recordings, self.pool.recordings[index]
        template = (
            None if heard.template is None else recordings[part.examples[heard.template % len(part.examples)]]
        )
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


def run_unit(unit: Unit, workspace: Workspace, share: Share = WHOLE) -> list[Outcome]:
    """Return one outcome for each of `unit.conditions.tests`, in order, on a share of the unit's tests."""
    return UnitRunner(unit, workspace).run(share)


def join_shares(shares: Iterable[Sequence[Outcome]]) -> list[Outcome]:
    """Return the outcomes of a whole unit from those of its shares, in order."""
    return [Outcome.total(each) for each in zip(*shares, strict=True)]


def _load_kernels(recogniser: Recogniser, frames: ByChain) -> None:
    for fitted, own in zip(recogniser.chains, frames, strict=True):
        if may_hold_tests(matcher := fitted.chain.matcher) and matcher not in _loaded:
            fitted.match(own[:1])
            _loaded.add(matcher)
