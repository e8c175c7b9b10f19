"""Runs one unit of an evaluation: every test recording, under every condition."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from recognizer.data.checks import naming
from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.data.scoring import Prediction
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.evaluation.folds import REFITS, held_out, safe_folds, untested_in
from recognizer.evaluation.outcome import Outcome, join_shares
from recognizer.evaluation.planning import WHOLE, Share, Unit
from recognizer.evaluation.protocols import Fold, Listening, OpenSet
from recognizer.evaluation.rejecting import NoiseClips, verified
from recognizer.imports import IMPORT_LOCK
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
        self.unit = unit
        self.pool = Pool(unit.speakers, workspace, unit.conditions, unit.seed)
        self.folds = safe_folds(unit, self.pool.utterances(unit.spoken_by(unit.tested)))
        self.untested = untested_in(unit, self.folds)
        self._noise = NoiseClips(unit, self.pool) if isinstance(unit.protocol, OpenSet) else None
        self._prepared: dict[tuple[Chain, Condition, str], dict[int, Frames]] = {}

    def tests(self, fold: Fold) -> list[int]:
        return [index for index in fold.test.tolist() if index not in self.untested]

    def fit(self, fold: Fold) -> Recogniser:
        recogniser = train(self.unit.system, self.pool, fold.learn, fold.train)
        needs_verifier = self.unit.protocol.rejects and not self.unit.system.spots
        return calibrated(recogniser, self.pool, fold.learn) if needs_verifier else recogniser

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
            own = (index for index in held_out(self.folds) if recordings[index].speaker == speaker)
            self._prepared[key] = self.pool.prepared(own, chain, condition)
        return self._prepared[key]

    def run(self, share: Share = WHOLE) -> list[Outcome]:
        notes = self._notes()
        outcomes = [Outcome(notes=notes) for _ in self.unit.conditions.tests]
        test_fold = self._listened if isinstance(self.unit.protocol, Listening) else self._recognised
        outcomes = join_shares([outcomes, *(list(test_fold(*work)) for work in self._work(share))])
        for index, reason in sorted(self.untested.items()) if share.number == 0 else ():
            test = self.pool.recordings[index]
            for outcome in outcomes:
                outcome.predictions.append(Prediction(test.id, test.speaker, test.words, (), untested=reason))
        return outcomes

    def _recognised(self, fold: Fold, tests: list[int]) -> Iterator[Outcome]:
        """Fit a recogniser, and yield its outcome on the tests under each condition."""
        recogniser = self.fit(fold)
        facts = self._facts(recogniser, fold) if tests[0] == self.tests(fold)[0] else {}
        for condition in self.unit.conditions.tests:
            outcome = Outcome(facts=[facts] if facts else [])
            for run in self.pool.by_speaker(tests):
                with naming(self.pool.recordings[index].id for index in run):
                    frames = recogniser.transform(self.prepared(run, condition))
                    _load_kernels(recogniser, frames)
                    started = time.thread_time()
                    hypotheses = recogniser.match(frames, fold.mask(run))
                outcome.seconds += time.thread_time() - started
                outcome.predictions += self.predictions(recogniser, fold, run, condition, hypotheses)
            yield outcome

    def _listened(self, fold: Fold, tests: list[int]) -> Iterator[Outcome]:
        with IMPORT_LOCK:
            from recognizer.evaluation.streaming import Streams, listened

        streams = Streams(self.unit, tests, self.pool.workspace)
        return listened(self.fit(fold), streams, self.unit.conditions.tests)

    def predictions(
        self,
        recogniser: Recogniser,
        fold: Fold,
        tests: Sequence[int],
        condition: Condition,
        hypotheses: Sequence[Hypothesis],
    ) -> list[Prediction]:
        """Return what is scored, given the hypotheses for some of one speaker's tests."""
        guesses = [self._prediction(*each, fold) for each in zip(tests, hypotheses, strict=True)]
        return (
            verified(recogniser, self.pool, tests, condition, hypotheses, guesses) if self._noise else guesses
        )

    def _facts(self, recogniser: Recogniser, fold: Fold) -> dict[str, Any]:
        if not self._noise:
            return recogniser.facts
        learnt = [self.pool.recordings[index].content for index in fold.learn]
        noise = self._noise.scores(recogniser, learnt)
        return recogniser.facts | {"threshold": recogniser.threshold, "noise_scores": noise}

    def _notes(self) -> list[str]:
        applies = {
            ADAPTED_NOTE: self.unit.system.adapts,
            REFIT_NOTE: any(fold.approximate for fold in self.folds),
            NO_SPEAKER_NOTE: any(speaker.name == UNKNOWN_SPEAKER for speaker in self.pool.speakers),
        }
        return [note for note, wanted in applies.items() if wanted]

    def _work(self, share: Share) -> Iterator[tuple[Fold, list[int]]]:
        """Yield each fold with those of its tests that belong to the share."""
        work = [(fold, index) for fold in self.folds for index in self.tests(fold)]
        return ((fold, [index for _, index in own]) for fold, own in groupby(share.of(work), itemgetter(0)))

    def _prediction(self, index: int, hypothesis: Hypothesis, fold: Fold) -> Prediction:
        recordings, test = self.pool.recordings, self.pool.recordings[index]
        template = (
            None
            if hypothesis.template is None
            else recordings[fold.train[hypothesis.template % len(fold.train)]]
        )
        (_, cost), (runner_up, runner_up_cost) = [*hypothesis.costs, (None, None), (None, None)][:2]
        return Prediction(
            test.id,
            test.speaker,
            test.words,
            hypothesis.words,
            template=template.id if template else None,
            template_speaker=template.speaker if template else None,
            cost=cost,
            runner_up=runner_up,
            runner_up_cost=runner_up_cost,
        )


def run_unit(unit: Unit, workspace: Workspace, share: Share = WHOLE) -> list[Outcome]:
    """Return one outcome for each of `unit.conditions.tests`, in order, on a share of the unit's tests."""
    return UnitRunner(unit, workspace).run(share)


def _load_kernels(recogniser: Recogniser, frames: ByChain) -> None:
    for fitted, own in zip(recogniser.chains, frames, strict=True):
        if may_hold_tests(matcher := fitted.chain.matcher) and matcher not in _loaded:
            fitted.match(own[:1])
            _loaded.add(matcher)
