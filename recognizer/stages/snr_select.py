"""Choosing which statics to send by how noisy each recording seems."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Frames
from recognizer.quantities import Decibels, Matrix
from recognizer.registry import saveable
from recognizer.stages import STAGES, Training, Transform
from recognizer.stages.learning.classes import covariance
from recognizer.stages.learning.elimination import Subset, clearly_lower
from recognizer.stages.learning.projection import Reduction, selection, speech_values
from recognizer.stages.learning.trials import Trials

LEVELS = (20, 10, 0)


@STAGES.register("snr-select", "selection by SNR")
@dataclass(frozen=True)
class SnrSelect(Reduction):
    """Send the statics that suit a recording's estimated SNR, if that beats sending the same at every SNR."""

    linear: ClassVar[bool] = False

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        trials, values = Trials(training), speech_values(training)
        ranges = [np.median([dynamic_range(frames) for frames in trials.tests(snr)] or 0) for snr in LEVELS]
        subsets = [trials.choose(self.dims, [snr]) for snr in LEVELS]
        send = SendBySnr(np.array(ranges), subsets, values.mean(axis=0), covariance(values))

        # The server's models take a predicted static for a measured one, which can cost more than the
        # better subsets gain. So the whole scheme has to win a trial too.
        fixed = trials.choose(self.dims)
        varying_losses = [trials.losses_after(send.restored, send.modelled, snr) for snr in LEVELS]
        fixed_losses = [trials.losses(fixed, snr) for snr in LEVELS]
        if not clearly_lower(np.sum(varying_losses, axis=0), np.sum(fixed_losses, axis=0), trials.speakers):
            send = replace(send, subsets=[fixed] * len(LEVELS))

        kept = {str(snr): [names[i] for i in sent] for snr, sent in zip(LEVELS, send.subsets, strict=True)}
        facts = {"dimensions": self.dims, "kept_by_snr": kept}
        return Transform(send, facts, references=selection(names, send.modelled))


@saveable("send-by-snr")
@dataclass(frozen=True, eq=False)
class SendBySnr:
    ranges: Matrix
    """The dynamic range that is typical of each level."""
    subsets: list[Subset]
    """The statics that are sent at each level."""
    mean: Matrix
    covariance: Matrix

    def __post_init__(self) -> None:
        statics = set(range(len(self.mean)))
        if not (
            self.ranges.shape == (len(self.subsets),)
            and self.covariance.shape == self.mean.shape * 2
            and all(
                subset and len(subset) <= len(statics) and statics >= set(subset) for subset in self.subsets
            )
        ):
            raise ValueError("the subsets do not fit the statics")

    @property
    def modelled(self) -> Subset:
        """The statics that some level sends. The matcher never gets the others."""
        return tuple(sorted({index for subset in self.subsets for index in subset}))

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        return [selection(f.names, self.modelled)([f])[0] for f in self.restored(recordings)]

    def restored(self, recordings: Sequence[Frames]) -> list[Frames]:
        """Return the recordings with each static that is not sent replaced by its regression on the rest."""
        restored = []
        for frames in recordings:
            sent = list(self.subsets[np.abs(self.ranges - dynamic_range(frames)).argmin()])
            weights = np.linalg.lstsq(self.covariance[np.ix_(sent, sent)], self.covariance[sent])[0]
            values = self.mean + (frames.values[:, sent] - self.mean[sent]) @ weights
            values[:, sent] = frames.values[:, sent]
            restored.append(frames.with_values(values))
        return restored


def dynamic_range(frames: Frames) -> Decibels:
    """Return how far the word rises above its floor. Noisy training data tell which SNR that stands for."""
    energy = np.sort(frames.energy)
    outliers = len(energy) // 20
    return float(energy[-1 - outliers] - energy[outliers])
