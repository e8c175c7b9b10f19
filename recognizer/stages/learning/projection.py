"""The base of the reducing stages, and the linear map that most of them come down to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.quantities import Matrix
from recognizer.registry import option, saveable
from recognizer.stages import Stage, Training, Transform


@saveable("projection")
@dataclass(frozen=True, eq=False)
class Projection:
    matrix: Matrix
    """Shape (coefficients in, coefficients out), float32."""
    names: tuple[str, ...]

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        return [frames.with_values(frames.values @ self.matrix, self.names) for frames in recordings]


def onto(columns: Matrix, prefix: str) -> Transform:
    """Project onto these directions, each turned so that its largest weight is positive."""
    signs = np.sign(columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])])
    names = tuple(f"{prefix}{number}" for number in range(1, columns.shape[1] + 1))
    return Transform(Projection((columns * signs).astype(np.float32), names), {"dimensions": len(names)})


def selection(names: tuple[str, ...], chosen: Sequence[int]) -> Projection:
    """Return the projection onto these coefficients, in the front end's order."""
    columns = sorted(chosen)
    return Projection(np.eye(len(names), dtype=np.float32)[:, columns], tuple(names[i] for i in columns))


def keeping(names: tuple[str, ...], chosen: Sequence[int]) -> Transform:
    """Return the transform that keeps these coefficients, with facts that name them."""
    projection = selection(names, chosen)
    kept, dropped = list(projection.names), [name for name in names if name not in projection.names]
    return Transform(projection, {"dimensions": len(kept), "kept": kept, "dropped": dropped})


def speech_values(training: Training) -> Matrix:
    """All the training frames that reach the matcher, shape (frames, coefficients)."""
    return np.concatenate([e.frames.values[e.frames.keep] for e in training.examples], dtype=np.float64)


@dataclass(frozen=True)
class Reduction(Stage):
    """A stage that learns how to get by with `dims` statics."""

    learns: ClassVar[bool] = True
    linear: ClassVar[bool] = True
    """Whether it is one matrix, which a client can be sent."""
    dims: int = option(10, "How many statics to keep.", low=1, high=1024)

    def names_after(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """Which are left is known only after fitting, so these stand for them in number."""
        if self.dims > len(names):
            raise SpecError(f"{self.name} cannot keep {self.dims} dimensions: it is given only {len(names)}")
        return names[: self.dims]

    def fit(self, training: Training) -> Transform:
        names = training.examples[0].frames.names
        self.names_after(names)
        return self.reduce(training, names)

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        raise NotImplementedError
