"""Recognition experiments inside the training data, for choosing coefficients by their results."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from recognizer.data.examples import Example, Hypothesis, codes
from recognizer.data.frames import Frames
from recognizer.data.scoring import align
from recognizer.matchers import Model
from recognizer.matchers.hmm import Hmm
from recognizer.quantities import Decibels, Matrix, Words
from recognizer.stages import Training
from recognizer.stages.learning.elimination import Subset, eliminate
from recognizer.stages.learning.sampling import as_matched, drawn, in_noise

if TYPE_CHECKING:
    from recognizer.hmm.model import WordModels

LEVELS = (10, 0)
"""The SNRs of the trials. Most errors are made near the lower one."""
SOFTNESS = 0.25
"""The width of the step from right to wrong, as a share of the median margin."""

Change = Callable[[Sequence[Frames]], list[Frames]]


class Trials:
    """Cuts the training recordings in two. Each half is recognised in noise by a model of the other."""

    def __init__(self, training: Training) -> None:
        self._training, self._matcher = training, training.matcher.unadapted()
        examples = training.examples
        self._halves = _halves(examples, drawn(training))
        self._tested = [index for half in self._halves for index in half]
        self.speakers = codes([examples[index].speaker for index in self._tested])
        """A number for the speaker of each test."""
        self._noisy: dict[Decibels, tuple[list[Frames], dict[Subset, Matrix]]] = {}

    def choose(self, wanted: int, levels: Sequence[Decibels] = LEVELS) -> Subset:
        """Return the places of the `wanted` statics that serve best at these SNRs together."""

        def losses(subset: Subset) -> Matrix:
            return np.sum([self.losses(subset, snr) for snr in levels], axis=0)

        return eliminate(self._training.examples[0].frames.names, wanted, losses, self.speakers)

    def tests(self, snr: Decibels) -> list[Frames]:
        """Return the statics of the tests at this SNR."""
        return [example.frames for example in in_noise(self._training, snr, self._tested)]

    def losses(self, subset: Subset, snr: Decibels) -> Matrix:
        """Return each test's loss at this SNR, when only these statics are used."""
        if snr not in self._noisy:
            tests = self._derived(self.tests(snr))
            self._noisy[snr] = tests, _known_losses(self._digest(tests))
        tests, known = self._noisy[snr]
        if subset not in known:
            known[subset] = self._losses(subset, tests)
        return known[subset]

    def losses_after(self, change: Change, subset: Subset, snr: Decibels) -> Matrix:
        """Return the same, when the tests go through `change` first. It must keep every static's place."""
        return self._losses(subset, self._derived(change(self.tests(snr))))

    def _losses(self, subset: Subset, tests: Sequence[Frames]) -> Matrix:
        columns, examples = self._columns(subset), self._training.examples
        names = tuple(self._references[0][0].frames.names[i] for i in columns) if tests else ()

        def narrow(frames: Frames) -> Frames:
            return frames.with_values(frames.values.take(columns, axis=1), names)

        remaining = iter(tests)
        heard: list[Hypothesis] = []
        for number, half in enumerate(self._halves):
            model = self._model(1 - number, columns, narrow)
            for _, run in groupby(half, key=lambda index: examples[index].speaker):
                heard += model.recognise([narrow(next(remaining)) for _ in run])
        return soft_errors([examples[index].words for index in self._tested], heard)

    def _model(self, half: int, columns: list[int], narrow: Callable[[Frames], Frames]) -> Model:
        if isinstance(self._matcher, Hmm):
            # Retraining would cost more than the tests, and add the luck of each training to the comparison.
            return self._word_models[half].marginal(columns)
        return self._matcher.fit(
            [Example(narrow(e.frames), e.words, e.speaker) for e in self._references[half]]
        )

    @cached_property
    def _word_models(self) -> list["WordModels"]:
        assert isinstance(self._matcher, Hmm)
        return [self._matcher.train(examples) for examples in self._references]

    @cached_property
    def _references(self) -> list[list[Example]]:
        examples, front_end = self._training.examples, self._training.front_end
        return [as_matched([examples[index] for index in half], front_end) for half in self._halves]

    def _derived(self, statics: Sequence[Frames]) -> list[Frames]:
        return [self._training.front_end.derive(frames).kept() for frames in statics]

    def _columns(self, subset: Subset) -> list[int]:
        """Return the places of these statics and their derivatives among all that the matcher gets."""
        frames, derive = self._training.examples[0].frames, self._training.front_end.derive
        fewer = frames.with_values(frames.values[:, subset], tuple(frames.names[i] for i in subset))
        return list(map(derive(frames).names.index, derive(fewer).names))

    def _digest(self, tests: Sequence[Frames]) -> bytes:
        references = [example for half in self._references for example in half]
        data = hashlib.sha256(repr((self._matcher.identity, [e.words for e in references])).encode())
        for frames in (*(example.frames for example in references), *tests):
            data.update(repr(frames.values.shape).encode() + frames.values.tobytes())
        return data.digest()


def _halves(examples: Sequence[Example], places: list[int]) -> list[list[int]]:
    """Deal out the speakers, or one speaker's takes of each word. One recording gives no halves.

    Testing on the voices that trained a model would favour the fine detail that tells voices apart.
    """
    sides = codes([examples[place].speaker for place in places]) % 2
    if not sides.any():
        places = sorted(places, key=lambda place: examples[place].words)
        sides = np.arange(len(places)) % 2
    return [sorted(np.array(places)[sides == side].tolist()) for side in (0, 1)] if sides.any() else []


def soft_errors(said: Sequence[Words], heard: Sequence[Hypothesis]) -> Matrix:
    """Return each test's errors, smoothed so that a near miss and a narrow escape both count about a half.

    A few errors more or less are mostly luck, whereas every test has a margin. Strings have none, so their
    errors are counted.
    """
    pairs = list(zip(said, heard, strict=True))
    losses = np.array([sum(a != b for a, b in align(words, one.words)) for words, one in pairs], dtype=float)
    ranked = [index for index, (_, one) in enumerate(pairs) if len(one.costs) > 1]
    margins = np.array([_margin(*pairs[index]) for index in ranked])
    if ranked and (width := SOFTNESS * np.median(np.abs(margins))):
        losses[ranked] = (1 - np.tanh(margins / width / 2)) / 2
    return losses


def _margin(said: Words, heard: Hypothesis) -> float:
    """Return how much dearer the best wrong word is than the right one, which is last if it is not listed."""
    costs = dict(heard.costs)
    right = costs.pop(said[0], heard.costs[-1][1])
    return min(costs.values()) - right


@lru_cache(maxsize=128)
def _known_losses(data: bytes) -> dict[Subset, Matrix]:
    """Return the trials already made on these data: the way down to 7 statics passes through 10."""
    return {}
