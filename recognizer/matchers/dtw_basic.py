"""System B's matcher."""

from dataclasses import dataclass

from recognizer.dtw.rules import Rules
from recognizer.matchers import MATCHERS
from recognizer.matchers.templates import TemplateMatcher
from recognizer.quantities import Matrix
from recognizer.registry import option


@MATCHERS.register("dtw-basic", "basic time warping")
@dataclass(frozen=True)
class BasicDtw(TemplateMatcher):
    """Textbook DTW: city-block distance, unit steps and no length normalisation."""

    relax: int = option(0, "Frames that may be left out at each end", low=0, high=100)
    band: int = option(
        0,
        "Frames that the path may stray from the diagonal; 0 for no limit",
        low=0,
        high=1000,
        zero="no limit",
    )
    itakura: bool = option(False, "Keep the path inside the parallelogram of slopes ½ and 2")

    @property
    def rules(self) -> Rules:
        band = self.band or None
        return Rules("cityblock", band=band, slanted=bool(band), itakura=self.itakura, relax=self.relax)

    def tie_break(self, distances: Matrix) -> float:
        return float(distances.sum(dtype=float))
