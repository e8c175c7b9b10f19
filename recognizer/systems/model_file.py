"""The file of a recogniser: an `.npz` of arrays, with a description in JSON under the name `about`.

Format 2 holds any recogniser. Format 1 held one speaker's templates, and is still read.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from recognizer.data.frames import Frames
from recognizer.errors import RecognizerError, SpecError
from recognizer.features import FrontEnd
from recognizer.quantities import Matrix
from recognizer.stages import Transform
from recognizer.stages.cmvn import Normalisation
from recognizer.systems.arrays import Packer, split_examples, unpack
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.system import System
from recognizer.systems.verification import CostRatioVerifier, Verifier

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 2048 * 2**20
PROBE_TOLERANCE = 0.01
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, MemoryError, RecursionError),
    *(LookupError, ValueError, TypeError, AttributeError, ImportError, ArithmeticError),
)


class Contents(NamedTuple):
    """The first fields of a `Recogniser`."""

    system: System
    chains: Sequence[FittedChain]
    words: list[str]
    margins: Sequence[float]
    seed: int
    verifier: Verifier | CostRatioVerifier | None
    threshold: float


def write(contents: Contents) -> bytes:
    packer, system = Packer(), contents.system
    about = {
        "version": FORMAT_VERSION,
        "system": [system.features, system.matcher, system.endpoints],
        "strings": system.strings,
        "words": contents.words,
        "margins": list(contents.margins),
        "seed": contents.seed,
        "threshold": float(contents.threshold),
        "verifier": packer.pack(contents.verifier, _verifier_owner(system)),
        "chains": [_pack_chain(fitted, packer) for fitted in contents.chains],
    }
    np.savez(file := io.BytesIO(), allow_pickle=False, about=json.dumps(about), **packer.arrays)
    return file.getvalue()


def read(data: bytes) -> Contents:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise RecognizerError(f"a recogniser takes at most {MAX_UNPACKED_BYTES >> 20} MB")
        file = np.load(io.BytesIO(data))
        about = json.loads(file["about"].item())
        if about["version"] not in _READERS:
            raise RecognizerError(
                f"the recogniser has format {about['version']!r}; this release reads up to {FORMAT_VERSION}"
            )
        return _READERS[about["version"]](about, file)
    except RecognizerError:
        raise
    except _DAMAGE as error:
        raise RecognizerError("the file is damaged, or is not a recogniser or template set") from error


def with_threshold(data: bytes, threshold: float) -> bytes:
    """Return a file of the present format with another threshold, without loading its parts."""
    arrays = dict(np.load(io.BytesIO(data)))
    arrays["about"] = json.dumps(json.loads(arrays["about"].item()) | {"threshold": threshold})
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def _verifier_owner(system: System) -> FrontEnd:
    return system.pretrained_front_end or system.chains[0].front_end


def _pack_chain(fitted: FittedChain, packer: Packer) -> dict[str, Any]:
    """A step that has learnt nothing is left out, since its name is enough to make it again."""
    chain = fitted.chain
    if unnamed := [part for part in (chain.front_end, *chain.steps, chain.matcher) if part.why_unsaveable]:
        raise SpecError(f"{unnamed[0].name} cannot be saved: {unnamed[0].why_unsaveable}")
    return {
        "steps": [
            {"apply": packer.pack(transform.apply, step), "facts": dict(transform.facts)}
            if step.learns or isinstance(transform.apply, Normalisation)
            else None
            for step, transform in zip(chain.steps, fitted.transforms, strict=True)
        ],
        "model": packer.pack(fitted.model, chain.matcher),
        "probe": packer.pack(chain.front_end.probe().values, chain.front_end),
    }


def _read_2(about: Mapping[str, Any], file: Any) -> Contents:
    system, seed, chains = System.parse(*about["system"]), int(about["seed"]), []
    system = system.for_strings() if about["strings"] else system
    for chain, packed in zip(system.chains, about["chains"], strict=True):
        statics = chain.front_end.probe()
        _require_unchanged(system, statics.values, unpack(packed["probe"], file, chain.front_end))
        transforms = [
            Transform(unpack(own["apply"], file, step), own["facts"]) if own else chain.untrained(step, seed)
            for step, own in zip(chain.steps, packed["steps"], strict=True)
        ]
        chains.append(FittedChain(chain, transforms, unpack(packed["model"], file, chain.matcher)))
        chains[-1].match(chains[-1].transform([statics]))  # Arrays that do not fit together fail here.
    verifier = unpack(about["verifier"], file, _verifier_owner(system))
    margins = [float(margin) for margin, _ in zip(about["margins"], chains, strict=True)]
    return Contents(
        system, chains, list(map(str, about["words"])), margins, seed, verifier, float(about["threshold"])
    )


def _read_1(about: Mapping[str, Any], file: Any) -> Contents:
    system = System.parse(*about["system"])
    [chain] = system.chains
    statistics = (file[f"statistics{number}"] for number in range(len(chain.steps)))
    transforms = [
        Transform(_normalisation_1(step.name, next(statistics)))
        if step.per_speaker
        else chain.untrained(step)
        for step in chain.steps
    ]
    frames = _through(transforms, chain.front_end.probe())
    _require_unchanged(system, frames.values, file["probe"])
    arrays = [
        unpack({"array": name}, file, chain.matcher) for name in ("lengths", "values", "times", "energy")
    ]
    templates = split_examples([[str(word)] for word in about["words"]], frames.names, *arrays)
    fitted = FittedChain(chain, transforms, chain.matcher.fit(templates))
    words = sorted({template.words[0] for template in templates})
    return Contents(
        system, [fitted], words, [1.0], 0, CostRatioVerifier(*map(float, about["rejection"])), 0.5
    )


def _normalisation_1(stage: str, statistics: Matrix) -> Normalisation:
    return Normalisation(statistics[0], statistics[1:] if stage == "wccn" else 1 / statistics[1])


def _through(transforms: Sequence[Transform], frames: Frames) -> Frames:
    for transform in transforms:
        [frames] = transform.apply([frames])
    return frames


_READERS = {1: _read_1, 2: _read_2}


def _require_unchanged(system: System, now: Matrix, then: Matrix) -> None:
    if now.shape != then.shape or abs(now - then).max() > PROBE_TOLERANCE * abs(then).max():
        raise RecognizerError(f"{system.features} has changed since the recogniser was made; fit it again")
