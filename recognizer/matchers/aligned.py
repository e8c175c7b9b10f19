"""System A's matcher."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.data.frames import Frames
from recognizer.dtw.rules import Rules
from recognizer.dtw.warping import Warping
from recognizer.features import FrontEnd
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import MATCHERS
from recognizer.matchers.templates import TemplateMatcher
from recognizer.quantities import Matrix
from recognizer.registry import option


@MATCHERS.register("aligned", "frame by frame")
@dataclass(frozen=True)
class Aligned(TemplateMatcher):
    """Evenly spaced frames compared one to one, by squared difference."""

    frames: int = option(20, "Frames spread over each word", low=2, high=200)
    align: str = option("ends", "Line up the words' ends, or their loudest frames", choices=("ends", "peak"))

    @property
    def rules(self) -> Rules:
        return Rules()

    def adjust(self, front_end: FrontEnd) -> FrontEnd:
        return front_end.evenly_spaced(self.frames)

    def vectors(self, frames: Frames) -> Matrix:
        """The word as one long frame, which leaves the kernel nothing to warp."""
        return frames.values[self._chosen(frames)].reshape(1, -1)

    def alignment(self, test: Frames, template: Frames) -> Warping:
        with IMPORT_LOCK:
            from scipy.spatial.distance import cdist

        local = cdist(test.values, template.values, "sqeuclidean")
        path = self._chosen(test), self._chosen(template)
        accumulated = np.full_like(local, np.inf)
        accumulated[path] = local[path].cumsum()
        return Warping(
            float(self.distances([test], [template])[0, 0]), np.column_stack(path), local, accumulated
        )

    def _chosen(self, frames: Frames) -> NDArray[np.intp]:
        last = self.frames - 1
        nearest = (2 * np.arange(self.frames) * (len(frames) - 1) + last) // (2 * last)
        if self.align == "ends":
            return nearest
        # The peak goes in the middle, and the edge frames repeat to fill the room on either side.
        peak = frames.energy[nearest].argmax()
        return nearest.take(peak + np.arange(-last, last + 1), mode="clip")
