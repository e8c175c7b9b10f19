"""Turns what stages and matchers have learnt into JSON and arrays, and back, without pickles.

Only dataclasses marked `saveable` are ever built from a file.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.registry import SAVEABLE, Part, class_path


class Packer:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def pack(self, value: Any, owner: Part) -> Any:
        """Return JSON that stands for what `owner` has learnt, and keep its arrays."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self.arrays[name := f"array{len(self.arrays)}"] = value
            return {"array": name}
        if isinstance(value, Part) and value == owner:
            return {"owner": True}
        if isinstance(value, list | tuple):
            if value and all(isinstance(each, Example) for each in value):
                return {"examples": self.pack(_joined(value), owner)}
            return {
                "list" if isinstance(value, list) else "tuple": [self.pack(each, owner) for each in value]
            }
        if isinstance(value, dict):
            return {"dict": [[self.pack(key, owner), self.pack(each, owner)] for key, each in value.items()]}
        if dataclasses.is_dataclass(value) and (path := class_path(type(value))) in SAVEABLE:
            fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
            return {"class": path, "fields": self.pack(fields, owner)}
        raise SpecError(
            f"{owner.name} cannot be saved: it keeps a {type(value).__name__}, which has no array form, "
            "and a recogniser's file holds no pickles. Keep arrays in a dataclass marked `saveable`"
        )


def unpack(packed: Any, arrays: Mapping[str, NDArray[Any]], owner: Part) -> Any:
    """Return the value for which `Packer.pack` gave this JSON. Raises ValueError if it is damaged."""

    def inner(each: Any) -> Any:
        return unpack(each, arrays, owner)

    match packed:
        case {"array": name}:
            if not np.isfinite(array := arrays[name]).all():
                raise ValueError("an array holds NaN or infinity")
            return array
        case {"owner": True}:
            return owner
        case {"examples": columns}:
            return split_examples(**inner(columns))
        case {"list": items}:
            return list(map(inner, items))
        case {"tuple": items}:
            return tuple(map(inner, items))
        case {"dict": items}:
            return {inner(key): inner(each) for key, each in items}
        case {"class": path, "fields": fields}:
            return _saveable(path)(**inner(fields))
    return packed


def _saveable(path: str) -> type:
    module = path.partition(":")[0]
    if path not in SAVEABLE and module.startswith("recognizer."):
        with IMPORT_LOCK:
            import_module(module)
    return SAVEABLE[path]


def _joined(examples: Sequence[Example]) -> dict[str, Any]:
    """Return examples end to end. Their speakers' names are left behind."""
    frames = [example.frames for example in examples]
    return {
        "transcripts": [example.words for example in examples],
        "names": frames[0].names,
        "lengths": np.array(list(map(len, frames))),
    } | {name: np.concatenate([getattr(f, name) for f in frames]) for name in ("values", "times", "energy")}


def split_examples(
    transcripts: Sequence[Sequence[str]],
    names: tuple[str, ...],
    lengths: NDArray[np.integer],
    values: NDArray[np.floating],
    times: NDArray[np.floating],
    energy: NDArray[np.floating],
) -> list[Example]:
    """Return the examples whose frames lie end to end in these arrays."""
    total = lengths.sum()
    if (
        values.shape != (total, len(names))
        or not times.shape == energy.shape == (total,)
        or lengths.min() < 1
    ):
        raise ValueError("the arrays do not fit together")
    return [
        Example(Frames(values[a:b], names, times[a:b], energy[a:b], np.ones(b - a, bool)), tuple(words), "")
        for words, (a, b) in zip(transcripts, pairwise([0, *lengths.cumsum()]), strict=True)
    ]
