"""The recommended template matcher."""

from dataclasses import dataclass

import numpy as np

from recognizer.data.frames import Frames
from recognizer.dtw.rules import METRICS, STEPS, Rules
from recognizer.dtw.warping import Warping
from recognizer.matchers import MATCHERS
from recognizer.matchers.templates import TemplateMatcher
from recognizer.quantities import Matrix
from recognizer.registry import option

SKIP_COST = 0.625
"""The cosine distance paid for each frame left out at an end: more than a match, less than a mismatch."""
_TINY = np.finfo(np.float32).tiny
"""Added to a squared length, so that a frame of zeros stays zero when it is divided by it."""


@MATCHERS.register("dtw", "time warping")
@dataclass(frozen=True)
class Dtw(TemplateMatcher):
    """DTW normalised by length, which forgives stray or missing sound at the ends of a word.

    Each sequence gets a spare frame at both ends, equally far from every real frame. Whatever the path
    pairs with a spare frame is left out at that price, so the ordinary kernel does the work.
    """

    metric: str = option("cosine", "Distance between frames", choices=METRICS)
    step: str = option("symmetric2", "Step pattern", choices=tuple(STEPS))
    normalise: bool = option(True, "Divide by the length of the path")
    band: int = option(
        0,
        "Frames that the path may stray from the diagonal; 0 for no limit",
        low=0,
        high=1000,
        zero="no limit",
    )
    itakura: bool = option(False, "Keep the path inside the parallelogram of slopes ½ and 2")
    relax: int = option(0, "Frames that may be left out at each end", low=0, high=100)
    k: int = option(3, "Nearest templates averaged for each word", low=1, high=1000)
    skip: bool = option(True, "With the cosine distance, leave out ends that match badly, at a price")

    @property
    def bounded(self) -> bool:
        return self.metric == "cosine" and self.normalise

    @property
    def _skips(self) -> bool:
        return self.skip and self.metric == "cosine"

    @property
    def rules(self) -> Rules:
        band, metric = self.band or None, "sqeuclidean" if self._skips else self.metric
        return Rules(metric, self.step, self.normalise, band, bool(band), self.itakura, self.relax)

    @property
    def neighbours(self) -> int:
        return self.k

    def vectors(self, frames: Frames) -> Matrix:
        values = frames.values
        if not self._skips:
            return values
        # Between vectors of length √½, the squared distance is the cosine distance.
        lengths = np.sqrt(2 * np.vecdot(values, values) + _TINY)[:, None]
        vectors = np.zeros((len(values) + 2, values.shape[1] + 1), np.float32)
        np.divide(values, lengths, out=vectors[1:-1, :-1])
        vectors[0, -1] = vectors[-1, -1] = (SKIP_COST - 0.5) ** 0.5
        return vectors

    def alignment(self, test: Frames, template: Frames) -> Warping:
        """Frames that are left out at the ends are not on the path."""
        padded = super().alignment(test, template)
        if not self._skips:
            return padded
        path = padded.path - 1
        real = ((path >= 0) & (path < (len(test), len(template)))).all(axis=1)
        return Warping(padded.cost, path[real], padded.local[1:-1, 1:-1], padded.accumulated[1:-1, 1:-1])
