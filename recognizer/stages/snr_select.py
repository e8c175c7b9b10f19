"""Choosing which statics to send by how noisy each recording seems."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.quantities import Decibels, Matrix
from recognizer.registry import saveable
from recognizer.stages import STAGES, Training, Transform
from recognizer.stages.learning.classes import covariance
from recognizer.stages.learning.projection import Reduction, speech_values
from recognizer.stages.learning.trials import Subset, Trials, eliminate

LEVELS = (20, 10, 0)


@STAGES.register("snr-select")
@dataclass(frozen=True)
class SnrSelect(Reduction):
    """Send the statics that suit a recording's estimated SNR; the server predicts the others from them."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        trials, values = Trials.within(training), speech_values(training)
        model = trials.model()
        fill = partial(_filled_in, values.mean(axis=0), covariance(values))

        def errors(tests: list[Example], sent: Subset) -> int:
            return trials.errors(model, tests, partial(fill, sent))

        subsets, typical = [], []
        for snr in LEVELS:
            tests = trials.tests(snr)
            subsets.append(eliminate(len(names), self.dims, partial(errors, tests)))
            typical.append(np.median([dynamic_range(e.frames) for e in tests or trials.learn]))

        send = SendBySnr(np.array(typical), subsets, values.mean(axis=0), covariance(values))
        kept = {str(snr): [names[i] for i in subset] for snr, subset in zip(LEVELS, subsets, strict=True)}
        facts = {"dimensions": self.dims, "kept_by_snr": kept}
        return Transform(send, facts, references=list)


@saveable
@dataclass(frozen=True, eq=False)
class SendBySnr:
    ranges: Matrix
    """The dynamic range that is typical of each level."""
    subsets: list[Subset]
    mean: Matrix
    spread: Matrix

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        levels = (np.abs(self.ranges - dynamic_range(frames)).argmin() for frames in recordings)
        pairs = zip(levels, recordings, strict=True)
        return [_filled_in(self.mean, self.spread, self.subsets[level], [f])[0] for level, f in pairs]


def dynamic_range(frames: Frames) -> Decibels:
    """How far the word rises above its floor. Noisy training data tell which SNR that stands for."""
    floor, peak = np.percentile(frames.energy, [5, 95])
    return float(peak - floor)


def _filled_in(mean: Matrix, spread: Matrix, sent: Subset, recordings: Sequence[Frames]) -> list[Frames]:
    """The recordings with each coefficient that is not `sent` replaced by its regression on the rest."""
    columns = list(sent)
    weights = np.linalg.lstsq(spread[np.ix_(columns, columns)], spread[columns])[0]
    weights[:, columns] = np.eye(len(columns))
    return [f.with_values(mean + (f.values[:, columns] - mean[columns]) @ weights) for f in recordings]
