"""The file of a recogniser: an `.npz` of arrays, with a description in JSON under the name `about`.

Format 3 holds any recogniser. Format 2 named classes by their modules, and format 1 held one speaker's
templates. Both are still read.
"""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from recognizer.data.checks import check_frames, check_hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import RecognizerError, SpecError
from recognizer.features import FrontEnd, probe_sound
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import RATE, Matrix
from recognizer.stages import Transform
from recognizer.stages.cmvn import Normalisation
from recognizer.systems import training_digests
from recognizer.systems.arrays import Packer, Unpacker, conforms, split_examples
from recognizer.systems.chain import Chain
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.system import System
from recognizer.systems.verification import CepstraInContext, CostRatioVerifier, Verifier
from recognizer.systems.verifier_training import Take, fit_verifier, takes_to_learn

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser

FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 2048 * 2**20
MAX_BYTES_SAVED_BY_COMPRESSION = 4 * 2**20
ONNX_START = b"\x08"
"""A spotter's file is an ONNX model instead, which starts with the tag of its version."""

Loaded = TypeVar("Loaded", bound="Recogniser")


def write(recogniser: "Recogniser") -> bytes:
    packer, system = Packer(), recogniser.system
    about = {
        "version": FORMAT_VERSION,
        "system": [system.features, system.matcher, system.endpoints],
        "strings": system.strings,
        "words": recogniser.words,
        "margins": list(recogniser.margins),
        "seed": recogniser.seed,
        "threshold": float(recogniser.threshold),
        "narrowband": recogniser.narrowband,
        "training_digests": recogniser.training_digests,
        "verifier": packer.pack(recogniser.verifier, _verifier_owner(system)),
        "chains": [_pack_chain(fitted, packer) for fitted in recogniser.chains],
    }
    np.savez(file := io.BytesIO(), allow_pickle=False, about=json.dumps(about), **packer.arrays)
    return file.getvalue()


def read(data: bytes, cls: type[Loaded]) -> Loaded:
    """Return the recogniser in a file, once it has recognised a sound.

    Anyone may have made or edited the file. Whatever is wrong with it raises RecognizerError here.
    """
    with _refusing_damage():
        about, file = _opened(data)
        if (version := about["version"]) not in _READERS:
            raise RecognizerError(
                f"the file has format {version!r:.20}; this release reads up to {FORMAT_VERSION}"
            )
        with np.errstate(all="ignore"):
            _try_out(recogniser := _READERS[version](cls, about, Unpacker(file)))
        training_digests.unpacked(digests := about.get("training_digests", ""))
        return replace(recogniser, training_digests=digests)


def system_in(data: bytes) -> System | None:
    """Return the system that a file names, without loading anything. A spotter's file holds all it needs."""
    with _refusing_damage():
        return None if data.startswith(ONNX_START) else _named_system(_opened(data)[0])


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except RecognizerError:
        raise
    except Exception as error:
        raise RecognizerError("the file is damaged, or is not a recogniser or template set") from error


def _opened(data: bytes) -> tuple[Any, Mapping[str, Any]]:
    """Return a file's description and arrays, unless they would take far more memory than the file does."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if (unpacked := sum(part.file_size for part in archive.infolist())) > MAX_UNPACKED_BYTES:
        raise RecognizerError(f"a recogniser takes at most {MAX_UNPACKED_BYTES >> 20} MB")
    if unpacked > len(data) + MAX_BYTES_SAVED_BY_COMPRESSION:
        raise RecognizerError(
            f"the file unpacks to {unpacked >> 20:,} MB, and a recogniser is not compressed; "
            "use the file as it was saved"
        )
    file = np.load(io.BytesIO(data))
    if (about := file["about"]).dtype.kind != "U":
        raise ValueError("its description is not text")
    return json.loads(about.item()), file


def _try_out(recogniser: "Recogniser") -> None:
    """Raise an exception unless every part runs, and all agree on the vocabulary."""
    words = recogniser.words
    if not (conforms(words, list[str]) and words and words == sorted(set(words))):
        raise ValueError("its words are not a sorted list")
    if not (0 <= recogniser.threshold <= 1 and all(0 < margin < math.inf for margin in recogniser.margins)):
        raise ValueError("its threshold or margins are out of range")
    for fitted in recogniser.chains:
        [frames] = fitted.transform([fitted.chain.front_end.probe()])
        check_frames(frames)
        [heard] = fitted.match([frames])
        check_hypothesis(heard)
        named = {*heard.words, *(word for word, _ in heard.costs)}
        if not named <= set(words) or (heard.all_costs is not None and len(heard.all_costs) != len(words)):
            raise ValueError("a model has other words than the recogniser")
    if not 0 <= (recogniser.recognise(probe_sound(RATE), rate=RATE).score or 0) <= 1:
        raise ValueError("its score is no probability")


def with_threshold(data: bytes, threshold: float) -> bytes:
    """Return a file of the present format with another threshold, without loading its parts."""
    if data.startswith(ONNX_START):
        with IMPORT_LOCK:
            from recognizer.spotting import file as spotter_file

        return spotter_file.write(spotter_file.read(data), threshold)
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


def _read(cls: type[Loaded], about: Mapping[str, Any], file: Unpacker) -> Loaded:
    system, seed, chains = _system(about), int(about["seed"]), []
    for chain, packed in zip(system.chains, about["chains"], strict=True):
        _require_unchanged(chain, chain.front_end.probe().values, file.array(packed["probe"]["array"]))
        transforms = [
            Transform(file.unpack(own["apply"], step), dict(own["facts"]))
            if own or step.learns
            else chain.untrained(step, seed)
            for step, own in zip(chain.steps, packed["steps"], strict=True)
        ]
        chains.append(FittedChain(chain, transforms, file.unpack(packed["model"], chain.matcher)))
    if about["version"] == 2 and about["verifier"] and about["verifier"]["class"].endswith(":Verifier"):
        verifier = _verifier_2(about["verifier"], file, system)
    else:
        verifier = file.unpack(about["verifier"], _verifier_owner(system))
    margins = [float(margin) for margin, _ in zip(about["margins"], chains, strict=True)]
    threshold, narrowband = float(about["threshold"]), bool(about.get("narrowband"))
    return cls(system, chains, about["words"], margins, seed, verifier, threshold, narrowband)


def _verifier_2(packed: Any, file: Unpacker, system: System) -> Verifier:
    """Format 2's verifier was some takes of each word, as frames. Fit the present one to them."""
    fields = dict(dict(packed["fields"]["dict"])["templates"]["fields"]["dict"])
    encoder = system.pretrained_front_end
    examples = file.unpack(fields["examples" if encoder else "spectra"], _verifier_owner(system))
    if encoder and examples[0].frames.names != encoder.probe().names:
        raise ValueError("its verifier has other frames than its front end")
    takes: list[Take] = []
    for index in sorted(takes_to_learn(encoder, examples), key=lambda index: examples[index].words):
        frames = examples[index].frames
        statics = frames if encoder else CepstraInContext().from_spectra(frames)
        takes.append(Take(statics, examples[index].words, "", len(takes)))
    return fit_verifier(encoder, takes)


def _system(about: Mapping[str, Any]) -> System:
    system = _named_system(about)
    for front_end in (chain.front_end for chain in system.chains):
        if front_end.loads_named_model and not front_end.available:
            raise RecognizerError(
                f"the file needs {front_end!s:.200}, which is not on this computer, and a file never starts "
                "a download of its own choice. If you trust that model, evaluate that feature once"
            )
    return system


def _named_system(about: Mapping[str, Any]) -> System:
    features, matcher, endpoints = map(str, about["system"])
    system = System.parse(features, matcher, endpoints)
    return system.for_strings() if about.get("strings") else system


def _read_1(cls: type[Loaded], about: Mapping[str, Any], file: Unpacker) -> Loaded:
    system = _system(about)
    [chain] = system.chains
    if system.learns:
        raise ValueError("format 1 held only templates")
    statistics = (file.array(f"statistics{number}") for number in range(len(chain.steps)))
    transforms = [
        Transform(_normalisation_1(step.name, next(statistics)))
        if step.per_speaker
        else chain.untrained(step)
        for step in chain.steps
    ]
    frames = _through(transforms, chain.front_end.probe())
    _require_unchanged(chain, frames.values, file.array("probe"))
    arrays = map(file.array, ("lengths", "values", "times", "energy"))
    templates = split_examples([(word,) for word in about["words"]], frames.names, *arrays)
    fitted = FittedChain(chain, transforms, chain.matcher.fit(templates))
    words = sorted({template.words[0] for template in templates})
    return cls(system, [fitted], words, [1.0], 0, CostRatioVerifier(*map(float, about["rejection"])), 0.5)


def _normalisation_1(stage: str, statistics: Matrix) -> Normalisation:
    return Normalisation(statistics[0], statistics[1:] if stage == "wccn" else 1 / statistics[1])


def _through(transforms: Sequence[Transform], frames: Frames) -> Frames:
    for transform in transforms:
        [frames] = transform.apply([frames])
    return frames


_READERS = {1: _read_1, 2: _read, 3: _read}


def _require_unchanged(chain: Chain, now: Matrix, then: Matrix) -> None:
    if now.shape != then.shape or abs(now - then).max() > chain.front_end.rounding * abs(then).max():
        name = chain.front_end.spec
        raise RecognizerError(f"{name} has changed since the recogniser was made; fit it again")
