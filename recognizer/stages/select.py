"""Stages that keep some of the statics as they are. A static that goes takes its derivatives with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.registry import option
from recognizer.stages import STAGES, Stage, Training, Transform
from recognizer.stages.learning.classes import covariance, scatter_in_noise
from recognizer.stages.learning.projection import Reduction, keeping, speech_values
from recognizer.stages.learning.trials import Trials


@STAGES.register("drop", "dropped coefficients")
@dataclass(frozen=True)
class Drop(Stage):
    """Leave out the statics named, as in `drop:c11,c12`."""

    names: str = option("c11", "The statics to leave out, separated by commas.")

    def fit(self, training: Training) -> Transform:
        return Transform(self.without, {"dropped": self._unwanted()})

    def names_after(self, names: tuple[str, ...]) -> tuple[str, ...]:
        unwanted = self._unwanted()
        if unknown := [name for name in unwanted if name not in names]:
            raise SpecError(f"drop: there is no coefficient {unknown[0]!r}; there are {', '.join(names)}")
        if not (left := tuple(name for name in names if name not in unwanted)):
            raise SpecError("drop would leave no coefficient at all")
        return left

    def without(self, recordings: Sequence[Frames]) -> list[Frames]:
        if not recordings:
            return []
        names = recordings[0].names
        return keeping(names, list(map(names.index, self.names_after(names)))).apply(recordings)

    def _unwanted(self) -> list[str]:
        return re.findall(r"[^\s,;/]+", self.names.lower())


@STAGES.register("f-ratio", "F-ratio selection")
@dataclass(frozen=True)
class FRatio(Reduction):
    """Keep the statics that vary most between the parts of words, against their variance within them."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        scatter = scatter_in_noise(training)
        ratios = scatter.total.diagonal() / scatter.within.diagonal() - 1
        return keeping(names, np.argsort(-ratios, kind="stable")[: self.dims].tolist())


@STAGES.register("svd-qrcp", "QR selection")
@dataclass(frozen=True)
class SvdQrcp(Reduction):
    """Keep the statics that best span the principal components, by QR with column pivoting."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        with IMPORT_LOCK:
            from scipy.linalg import qr

        leading = np.linalg.eigh(covariance(speech_values(training)))[1][:, -self.dims :]
        return keeping(names, qr(leading.T, mode="r", pivoting=True)[1][: self.dims].tolist())


@STAGES.register("greedy", "greedy selection")
@dataclass(frozen=True)
class Greedy(Reduction):
    """Drop statics one by one: the highest, unless trials in noise show that another is missed less."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        return keeping(names, Trials(training).choose(self.dims))
