"""Recognition experiments inside the training data, for choosing coefficients by their results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.data.scoring import align
from recognizer.digests import seeded
from recognizer.matchers import Model
from recognizer.quantities import Decibels
from recognizer.stages import Training

MOST_EXAMPLES = 1200
"""Of a larger training set only this many take part, since every candidate costs a training."""
HELD_OUT_EVERY = 2
ONE_AT_A_TIME = 14
"""Above this many coefficients several go in each round, so that the trials stay in proportion."""

Change = Callable[[Sequence[Frames]], list[Frames]]
Subset = tuple[int, ...]


@dataclass(frozen=True)
class Trials:
    """The training examples, cut into some to learn from and others to recognise."""

    training: Training
    learn: list[Example]
    held_out: list[int]

    @classmethod
    def within(cls, training: Training) -> "Trials":
        examples = training.examples
        drawn = seeded(training.seed).permutation(len(examples))[:MOST_EXAMPLES].tolist()
        drawn.sort(key=lambda i: examples[i].words)
        held_out = sorted(drawn[1::HELD_OUT_EVERY])
        return cls(training, [examples[i] for i in sorted(set(drawn) - set(held_out))], held_out)

    def tests(self, snr: Decibels | None) -> list[Example]:
        noisy = self.training.noisy
        if snr is None or noisy is None:
            return [self.training.examples[i] for i in self.held_out]
        return list(noisy(snr, self.held_out))

    def model(self, change: Change = list) -> Model:
        frames = zip(self._finish(self.learn, change), self.learn, strict=True)
        return self.training.matcher.fit([Example(f, e.words, e.speaker) for f, e in frames])

    def errors(self, model: Model, tests: Sequence[Example], change: Change) -> int:
        count = 0
        for _, run in groupby(tests, key=lambda e: e.speaker):
            own = list(run)
            for example, heard in zip(own, model.recognise(self._finish(own, change)), strict=True):
                count += sum(a != b for a, b in align(example.words, heard.words))
        return count

    def _finish(self, examples: Sequence[Example], change: Change) -> list[Frames]:
        return [self.training.front_end.derive(f).kept() for f in change([e.frames for e in examples])]


def eliminate(count: int, wanted: int, errors: Callable[[Subset], int]) -> Subset:
    """Drop the coefficient that is missed least until `wanted` are left. On a tie the later one goes."""
    kept = tuple(range(count))
    while len(kept) > wanted:
        costs = [errors(kept[:i] + kept[i + 1 :]) for i in range(len(kept))]
        leaving = min(max((len(kept) - ONE_AT_A_TIME + 1) // 2, 1), len(kept) - wanted)
        order = sorted(range(len(kept)), key=lambda i: (costs[i], -i))
        kept = tuple(kept[i] for i in sorted(order[leaving:]))
    return kept
