"""One speaker's templates as a recogniser that can be saved and used offline."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from recognizer.audio.preprocess import decode_take
from recognizer.audio.telephone import to_telephone
from recognizer.data.examples import Example
from recognizer.data.frames import Clip, Frames
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import AudioError, RecognizerError, SpecError
from recognizer.matchers.templates import TemplateMatcher, TemplateModel
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.stages import Training
from recognizer.systems.chain import DEFAULT_ENDPOINTS, Chain
from recognizer.systems.rejection import Rejection
from recognizer.systems.workspace import FeatureStore, Workspace

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 512 * 2**20
PROBE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Recognition:
    word: str | None
    """None when no word is a clear enough match."""
    candidates: tuple[tuple[str, float], ...]
    """The best few words and their costs, best first, whether sure or not."""
    template: int | None
    """The index of the best candidate's nearest template."""

    @property
    def sure(self) -> bool:
        return self.word is not None


@dataclass(frozen=True, eq=False)
class TemplateSet:
    features: str
    matcher: str
    endpoints: str
    templates: Sequence[Example] = field(repr=False)
    statistics: Sequence[Matrix] = field(repr=False)
    """What each stage that normalises by speaker measured on the templates."""
    rejection: Rejection = field(default_factory=Rejection)
    ids: Sequence[str] = field(default=(), repr=False)
    """The recording behind each template. An id can name its speaker, so ids are not saved."""

    @classmethod
    def build(
        cls,
        recordings: Sequence[Recording],
        source: AudioSource,
        *,
        features: str = "mfcc",
        matcher: str = "dtw",
        endpoints: str = DEFAULT_ENDPOINTS,
        store: FeatureStore | None = None,
    ) -> Self:
        """From one speaker's recordings. Those of several words only serve normalisation."""
        chain, speakers = _chain(features, matcher, endpoints), by_speaker(recordings)
        if len(speakers) > 1:
            raise RecognizerError(f"a template set is one speaker's, and these are {len(speakers)} speakers'")
        if not any(len(recording.words) == 1 for recording in recordings):
            raise RecognizerError("a template set needs at least one recording of a single word")
        frames, statistics = Workspace(source, store).statics(speakers[0], chain), []
        for step in chain.steps:
            if step.per_speaker:
                statistics.append(step.statistics(frames))  # type: ignore[attr-defined]
            frames = step.fit(Training((), chain.front_end, chain.matcher)).apply(frames)
        single = [(r, f) for r, f in zip(speakers[0].recordings, frames, strict=True) if len(r.words) == 1]
        templates = [Example(f, r.words, "") for r, f in single]
        built = cls(features, matcher, endpoints, templates, statistics, ids=[r.id for r, _ in single])
        contents = [recording.content for recording, _ in single]
        return replace(built, rejection=Rejection.calibrate(built._model, templates, contents))

    @property
    def words(self) -> list[str]:
        return self._model.words

    def recognise(self, audio: str | PathLike[str] | bytes | Matrix, *, rate: int = RATE) -> Recognition:
        """The word in an audio file, in a file's bytes, or in mono samples at `rate`, of full scale ±1."""
        [(_, distances)] = self._model.templates.distances([self._frames(_telephone(audio, rate))])
        [heard] = self._model.decide(distances)
        sure = self.rejection.accepts(self._model.word_costs(distances))[0]
        return Recognition(heard.words[0] if sure else None, heard.costs, heard.template)

    def to_bytes(self) -> bytes:
        """An `.npz` file without objects. It holds features and words, but no audio, name or path."""
        frames = [template.frames for template in self.templates]
        about = {
            "version": FORMAT_VERSION,
            "system": [self.features, self.matcher, self.endpoints],
            "words": [template.words[0] for template in self.templates],
            "rejection": [self.rejection.threshold, self.rejection.lone_reference],
        }
        arrays: dict[str, Any] = {f"statistics{k}": values for k, values in enumerate(self.statistics)}
        arrays |= {
            name: np.concatenate([getattr(f, name) for f in frames]) for name in ("values", "times", "energy")
        }
        file = io.BytesIO()
        np.savez(
            file,
            about=json.dumps(about),
            lengths=[len(f) for f in frames],
            probe=self._probe.values,
            **arrays,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            if (
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
                > MAX_UNPACKED_BYTES
            ):
                raise RecognizerError(f"a template set takes at most {MAX_UNPACKED_BYTES >> 20} MB")
            return cls._read(np.load(io.BytesIO(data)))
        except RecognizerError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            LookupError,
            ValueError,
            TypeError,
            AttributeError,
            MemoryError,
        ) as error:
            raise RecognizerError("the file is damaged or is not a template set") from error

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_bytes(Path(path).read_bytes())

    @classmethod
    def _read(cls, file: Any) -> Self:
        about = json.loads(file["about"].item())
        if about["version"] != FORMAT_VERSION:
            raise RecognizerError(
                f"the template set has format {about['version']!r}; this reads {FORMAT_VERSION}"
            )
        features, matcher, endpoints = about["system"]
        statistics = [
            file[f"statistics{k}"] for k in range(sum(name.startswith("statistics") for name in file))
        ]
        empty = cls(features, matcher, endpoints, (), statistics, Rejection(*map(float, about["rejection"])))
        probe, then = empty._probe, file["probe"]
        if (
            probe.values.shape != then.shape
            or abs(probe.values - then).max() > PROBE_TOLERANCE * abs(then).max()
        ):
            raise RecognizerError(f"{features} has changed since the template set was made; build it again")
        values, times, energy, lengths = (file[name] for name in ("values", "times", "energy", "lengths"))
        fitting = values.shape == (lengths.sum(), len(probe.names)) and times.shape == energy.shape == (
            len(values),
        )
        if not (fitting and lengths.min() > 0 and np.isfinite(values).all()):
            raise ValueError("the arrays do not fit together")
        templates = [
            Example(
                Frames(values[a:b], probe.names, times[a:b], energy[a:b], np.ones(b - a, bool)),
                (str(word),),
                "",
            )
            for word, (a, b) in zip(about["words"], pairwise([0, *lengths.cumsum()]), strict=True)
        ]
        return replace(empty, templates=templates)

    @cached_property
    def _chain(self) -> Chain:
        return _chain(self.features, self.matcher, self.endpoints)

    @cached_property
    def _model(self) -> TemplateModel:
        return TemplateModel(self._chain.matcher, self.templates)  # type: ignore[arg-type]

    @cached_property
    def _probe(self) -> Frames:
        """The features of a fixed sound, which show whether the front end has changed since a save."""
        noise = np.random.RandomState(0).normal(0, 0.1, RATE // 2) * np.hanning(RATE // 2)
        return self._frames(noise.astype(np.float32), whole=True)

    def _frames(self, samples: Samples, *, whole: bool = False) -> Frames:
        chain, statistics = self._chain, list(self.statistics)
        start, end = (0, len(samples)) if whole else chain.endpointer.find(samples)
        [frames] = chain.front_end.extract([Clip(samples, start, end)])
        for step in chain.steps:
            if step.per_speaker:
                frames = step.normalise(frames, statistics.pop(0))  # type: ignore[attr-defined]
            else:
                [frames] = step.fit(Training((), chain.front_end, chain.matcher)).apply([frames])
        return frames


def _chain(features: str, matcher: str, endpoints: str) -> Chain:
    chain = Chain.parse(features, matcher, endpoints)
    if chain.fitted:
        raise SpecError(f"a template set cannot hold {chain.fitted[0].name}, which is fitted to a corpus")
    if not isinstance(chain.matcher, TemplateMatcher):
        raise SpecError(f"a template set needs a matcher that keeps templates, which {matcher} does not")
    return chain


def _telephone(audio: str | PathLike[str] | bytes | Matrix, rate: int) -> Samples:
    from recognizer.audio.decode import Decoded

    if isinstance(audio, str | PathLike):
        audio = Path(audio).read_bytes()
    if isinstance(audio, bytes):
        return to_telephone(decode_take(audio))
    samples = np.asarray(audio, np.float32).squeeze()
    if samples.ndim != 1 or not samples.size or not np.isfinite(samples).all():
        raise AudioError(f"samples must be one channel of finite numbers; these have shape {samples.shape}")
    if rate < RATE:
        raise AudioError(f"the rate must be at least {RATE} Hz, not {rate}")
    return to_telephone(Decoded(samples[None], rate, container="", codec=""))
