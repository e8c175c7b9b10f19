"""Turns what stages and matchers have learnt into JSON and arrays, and back, without pickles.

Only dataclasses marked `saveable` are ever built from a file, and a file names no module to import.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import pairwise
from types import UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.registry import SAVEABLE, Part

MAX_COLUMNS = 65_536
"""No part comes near this many coefficients, and the memory that a recognition takes grows with them."""
LOADED_LATE = ("recognizer.hmm.adaptation",)
"""Importing these defines the saveable classes that no registered part imports before it is fitted."""

FORMAT_2_TAGS = {
    "recognizer.hmm.adaptation:AdaptingModels": "adapting-word-models",
    "recognizer.hmm.gaussians:Gaussians": "gaussians",
    "recognizer.hmm.graphs:Topology": "topology",
    "recognizer.hmm.model:Standardiser": "standardiser",
    "recognizer.hmm.model:WordModels": "word-models",
    "recognizer.matchers.one_pass:TemplateLoop": "template-loop",
    "recognizer.matchers.ridge:LinearModel": "linear-model",
    "recognizer.matchers.templates:TemplateModel": "templates",
    "recognizer.stages.cmvn:Normalisation": "normalisation",
    "recognizer.stages.coding.quantiser:Quantiser": "quantiser",
    "recognizer.stages.eigenmaps:KernelMean": "kernel-mean",
    "recognizer.stages.learning.projection:Projection": "projection",
    "recognizer.stages.quantise:Link": "coded-link",
    "recognizer.stages.segment_lda:Discriminants": "discriminants",
    "recognizer.stages.snr_select:SendBySnr": "send-by-snr",
    "recognizer.systems.verification:CostRatioVerifier": "cost-ratio-verifier",
}
"""Format 2 named each class by where it then was. `model_file` reads its verifier by itself."""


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
        if dataclasses.is_dataclass(value) and (tag := vars(type(value)).get("_saved_as")):
            fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
            return {"class": tag, "fields": self.pack(fields, owner)}
        raise SpecError(
            f"{owner.name} cannot be saved: it keeps a {type(value).__name__}, which has no array form, "
            "and a recogniser's file holds no pickles. Keep arrays in a dataclass marked `saveable`"
        )


class Unpacker:
    """Undoes `Packer`. It raises ValueError for anything that a `Packer` could not have written."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays, self._read = arrays, set[str]()

    def array(self, name: str) -> NDArray[Any]:
        """Read an array, which is done only once, so that a file takes no more memory than its size."""
        if name in self._read:
            raise ValueError("an array is used twice")
        self._read.add(name)
        array = self._arrays[name]
        rows, *columns = array.shape or (0,)
        if array.dtype.kind not in "biuf" or not array.dtype.isnative:
            raise ValueError("an array does not hold plain numbers")
        if rows > max(array.size, MAX_COLUMNS) or math.prod(max(size, 1) for size in columns) > MAX_COLUMNS:
            raise ValueError(f"an array has the shape {array.shape}")
        if not np.isfinite(array).all():
            raise ValueError("an array holds NaN or infinity")
        return array

    def unpack(self, packed: Any, owner: Part) -> Any:
        """Return the value for which `Packer.pack` gave this JSON."""
        match packed:
            case None | bool() | int() | float() | str():
                return packed
            case {"array": name}:
                return self.array(name)
            case {"owner": True}:
                return owner
            case {"examples": columns}:
                return split_examples(**self.unpack(columns, owner))
            case {"list": list(items)}:
                return [self.unpack(each, owner) for each in items]
            case {"tuple": list(items)}:
                return tuple(self.unpack(each, owner) for each in items)
            case {"dict": list(items)}:
                return {self.unpack(key, owner): self.unpack(each, owner) for key, each in items}
            case {"class": str(tag), "fields": fields}:
                return _built(FORMAT_2_TAGS.get(tag, tag), self.unpack(fields, owner))
        raise ValueError("its description holds something unknown")


def _built(tag: str, values: Mapping[str, Any]) -> Any:
    if tag not in SAVEABLE:
        with IMPORT_LOCK:
            for module in LOADED_LATE:
                import_module(module)
    if not (cls := SAVEABLE.get(tag)):
        raise ValueError(f"it holds a {tag!r:.80}, which neither this release nor any plug-in here defines")
    if cls.__module__.startswith(
        "recognizer."
    ):  # Nobody has promised that a plug-in's annotations are exact.
        for field in dataclasses.fields(cls):
            if field.name in values and not conforms(values[field.name], field.type):
                raise ValueError(f"the {field.name} of its {tag} is of the wrong kind")
    return cls(**values)


def conforms(value: Any, annotation: Any) -> bool:
    """Return whether a value from a file is of a type. A float must be finite, and may be a whole number."""
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return any(conforms(value, each) for each in inner)
    if kind is float:
        return isinstance(value, int | float) and math.isfinite(value)
    if kind is np.ndarray:
        [scalar] = get_args(inner[1]) if inner else [Any]
        return isinstance(value, np.ndarray) and (scalar is Any or np.issubdtype(value.dtype, scalar))
    if kind is dict and isinstance(value, dict):
        return all(conforms(key, inner[0]) and conforms(each, inner[1]) for key, each in value.items())
    if kind in (list, tuple, Sequence):
        same = inner[0] if len(set(inner) - {...}) == 1 else Any
        return isinstance(value, list | tuple) and all(conforms(each, same) for each in value)
    return kind is Any or isinstance(kind, str) or isinstance(value, kind)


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
    if not (
        conforms(transcripts, list[tuple[str, ...]])
        and conforms(names, tuple[str, ...])
        and conforms(lengths, NDArray[np.integer])
        and lengths.shape == (len(transcripts),)
        and 0 < lengths.min() <= lengths.max() <= len(values)
        and values.shape == (lengths.sum(), len(names))
        and times.shape == energy.shape == (len(values),)
    ):
        raise ValueError("the arrays of its examples do not fit together")
    return [
        Example(Frames(values[a:b], names, times[a:b], energy[a:b], np.ones(b - a, bool)), tuple(words), "")
        for words, (a, b) in zip(transcripts, pairwise([0, *lengths.cumsum()]), strict=True)
    ]
