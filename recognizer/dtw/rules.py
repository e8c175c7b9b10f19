"""Which warping paths are allowed, and what they cost."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from recognizer.errors import RecognizerError

METRICS = ("sqeuclidean", "euclidean", "cityblock", "cosine")
# Each move into a cell: where it comes from, then the cells that it pays for, as (rows back, columns back,
# weight). The first of equally good moves is taken.
STEPS: dict[str, list[tuple[tuple[int, int], list[tuple[int, int, float]]]]] = {
    "symmetric1": [((1, 1), [(0, 0, 1)]), ((1, 0), [(0, 0, 1)]), ((0, 1), [(0, 0, 1)])],
    "symmetric2": [((1, 1), [(0, 0, 2)]), ((1, 0), [(0, 0, 1)]), ((0, 1), [(0, 0, 1)])],
    "symmetric-p1": [
        ((1, 1), [(0, 0, 2)]),
        ((1, 2), [(0, 0, 1), (0, 1, 2)]),
        ((2, 1), [(0, 0, 1), (1, 0, 2)]),
    ],
    "asymmetric-p1": [
        ((1, 1), [(0, 0, 1)]),
        ((1, 2), [(0, 0, 0.5), (0, 1, 0.5)]),
        ((2, 1), [(0, 0, 1), (1, 0, 1)]),
    ],
    "asymmetric": [((1, 1), [(0, 0, 1)]), ((1, 0), [(0, 0, 1)]), ((1, 2), [(0, 0, 1)])],
}


@dataclass(frozen=True)
class Rules:
    """Which paths are allowed and what they cost. `dtw_matrix` describes the fields."""

    metric: str = "sqeuclidean"
    step: str = "symmetric1"
    normalize: bool = False
    band: int | None = None
    slanted: bool = False
    itakura: bool = False
    relax: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("metric", METRICS), ("step", tuple(STEPS))):
            if getattr(self, name) not in choices:
                raise RecognizerError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        for name, frames in (("band", 0 if self.band is None else self.band), ("relax", self.relax)):
            if not isinstance(frames, Integral) or not 0 <= frames < 2**31:
                raise RecognizerError(f"{name} must be a whole number of frames, 0 or more, not {frames!r}")
        if self.slanted and self.band is None:
            raise RecognizerError("slanted needs a band")

    @property
    def symmetric(self) -> bool:
        return self.step.startswith("symmetric") and not self.slanted

    def path_weight(self, n: Any, m: Any) -> Any:
        return n + m if self.step.startswith("symmetric") else n
