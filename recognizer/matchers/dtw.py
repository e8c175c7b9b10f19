"""The recommended template matcher."""

from dataclasses import dataclass

from recognizer.matchers import MATCHERS
from recognizer.matchers.templates import TemplateMatcher
from recognizer.registry import option
from recognizer.warping import METRICS, STEPS, Rules


@MATCHERS.register("dtw")
@dataclass(frozen=True)
class Dtw(TemplateMatcher):
    """DTW normalised by length, with a choice of frame distance, steps and path limits."""

    metric: str = option("cosine", "Distance between frames", choices=METRICS)
    step: str = option("symmetric2", "Step pattern", choices=tuple(STEPS))
    normalise: bool = option(True, "Divide by the length of the path")
    band: int = option(
        0, "Frames that the path may stray from the diagonal; 0 for no limit", low=0, high=1000
    )
    itakura: bool = option(False, "Keep the path inside the parallelogram of slopes ½ and 2")
    relax: int = option(0, "Frames that may be left out at each end", low=0, high=100)
    k: int = option(1, "Nearest templates averaged for each word", low=1, high=1000)

    @property
    def rules(self) -> Rules:
        band = self.band or None
        return Rules(self.metric, self.step, self.normalise, band, bool(band), self.itakura, self.relax)

    @property
    def neighbours(self) -> int:
        return self.k
