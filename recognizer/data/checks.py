"""Checks what outside code returns, and names the part and the recording when it goes wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import PartError
from recognizer.registry import Part

Item = TypeVar("Item")
Output = TypeVar("Output")


class BadOutput(Exception):
    """A part has returned something that breaks its contract."""


@contextmanager
def blaming(part: Part, position: int | None = None) -> Iterator[None]:
    """Turn any exception into a `PartError`, if the part is an outside one."""
    try:
        yield
    except Exception as error:
        if not part.is_outside or isinstance(error, PartError):
            raise
        cause = str(error) if isinstance(error, BadOutput) else f"{type(error).__name__}: {error}"
        raise PartError(part.name, cause, position) from error


@contextmanager
def naming(ids: Iterable[str]) -> Iterator[None]:
    """Add to a `PartError` the id of its recording, given those of the batch."""
    try:
        yield
    except PartError as error:
        if error.position is None:
            raise
        raise PartError(error.part, error.cause, recording=list(ids)[error.position]) from error.__cause__


def one_at_a_time(
    part: Part,
    work: Callable[[list[Item]], Sequence[Output]],
    items: Sequence[Item],
    check: Callable[[Any], None],
) -> list[Output]:
    """Give a part each item alone, so that none can affect another. An outside part's output is checked."""
    if not part.is_outside:
        return [output for item in items for output in work([item])]
    outputs: list[Output] = []
    for position, item in enumerate(items):
        with blaming(part, position):
            if not isinstance(own := work([item]), list | tuple) or len(own) != 1:
                raise BadOutput(f"it must return a list with one item for each recording, not {own!r:.60}")
            check(own[0])
        outputs += own
    return outputs


def check_values(values: Any) -> None:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        raise BadOutput(f"it must return an array of real numbers, not {values!r:.60}")
    if values.ndim != 2 or not values.size:
        raise BadOutput(
            f"it returned the shape {values.shape}, and not (frames, coefficients) with one or more of each"
        )
    if not (finite := np.abs(values) <= np.finfo(np.float32).max).all():
        raise BadOutput(f"it returned NaN or infinity, first in frame {np.argwhere(~finite)[0, 0]}")


def check_frames(frames: Any) -> None:
    if not isinstance(frames, Frames):
        raise BadOutput(f"it must return Frames, not {type(frames).__name__}")
    check_values(frames.values)
    count, width = frames.values.shape
    if len(frames.names) != width:
        raise BadOutput(f"it returned {width} coefficients with {len(frames.names)} names")
    if any(np.shape(column) != (count,) for column in (frames.times, frames.energy, frames.keep)):
        raise BadOutput(f"its times, energy and keep must each have one value for each of the {count} frames")
    if not frames.keep.any():
        raise BadOutput("it kept no frame")


def check_hypothesis(heard: Any) -> None:
    if not isinstance(heard, Hypothesis):
        raise BadOutput(f"it must return a Hypothesis, not {type(heard).__name__}")
    if not isinstance(heard.words, tuple) or not all(isinstance(word, str) for word in heard.words):
        raise BadOutput(f"its words must be a tuple of labels, such as ('7',), not {heard.words!r:.60}")
    if not np.isfinite([cost for _, cost in heard.costs]).all():
        raise BadOutput("one of its costs is NaN or infinite")
    if heard.all_costs is not None and np.isnan(heard.all_costs).any():
        raise BadOutput("one of its costs is NaN")
