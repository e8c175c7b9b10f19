"""A fitted system: what a fold tests, what a user downloads and what live recognition runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

from recognizer.data.examples import ExclusionMask, Hypothesis
from recognizer.data.frames import Frames
from recognizer.quantities import RATE, Words
from recognizer.systems import fusion, model_file
from recognizer.systems.ensemble import Ensemble
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.rejection import Rejection
from recognizer.systems.sounds import Audio, Sound

ByChain = Sequence[Sequence[Frames]]
"""For each chain, the same recordings of one speaker."""


@dataclass(frozen=True)
class Recognition:
    words: Words
    """The best guess, whether sure or not. It is what an evaluation scores."""
    sure: bool
    candidates: tuple[tuple[str, float], ...]
    """The best few words and their costs, best first. A string of words has none."""
    template: int | None
    """Among the training recordings, the index of the winning template, if the matcher keeps templates."""

    @property
    def word(self) -> str | None:
        """The best guess as text, or None when it is not a clear enough match."""
        return " ".join(self.words) if self.sure else None


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Make one with `recognizer.fit` or `recognizer.load`. It can be shared between threads."""

    ensemble: Ensemble
    chains: Sequence[FittedChain]
    words: list[str]
    """The vocabulary, sorted."""
    margins: Sequence[float]
    """For fusion, the scale of each chain's costs."""
    seed: int = 0
    rejection: Rejection | None = None
    ids: Sequence[str] = field(default=())
    """The training recordings. An id can name its speaker, so ids are not saved."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.features} × {self.matcher}, {len(self.words)} words>"

    @property
    def features(self) -> str:
        return self.ensemble.features

    @property
    def matcher(self) -> str:
        return self.ensemble.matcher

    @property
    def endpoints(self) -> str:
        return self.ensemble.endpoints

    @property
    def facts(self) -> dict[str, Any]:
        """What the stages say about their fit, such as the coefficients that they chose."""
        return {name: fact for fitted in self.chains for name, fact in fitted.facts.items()}

    def recognise(self, audio: Audio, *, rate: int = RATE) -> Recognition:
        """Recognise one recording.

        Args:
            audio: The path of an audio file, a file's bytes, or mono samples of full scale ±1.
            rate: The samples a second, where `audio` is samples.
        """
        return self.recognise_batch([audio], rate=rate)[0]

    def recognise_batch(self, recordings: Iterable[Audio], *, rate: int = RATE) -> list[Recognition]:
        """Recognise several recordings. Only an adapted system lets one affect another.

        Args:
            recordings: Each as for `recognise`. An adapted system takes them all to be one speaker's.
            rate: The samples a second, where the recordings are samples.
        """
        statics: list[list[Frames]] = [[] for _ in self.chains]
        for audio in recordings:
            for own, frames in zip(statics, self.statics(Sound(audio, rate)), strict=True):
                own.append(frames)
        if not statics[0]:
            return []
        heard = self.match([fitted.transform(own) for fitted, own in zip(self.chains, statics, strict=True)])
        costs = Hypothesis.cost_matrix(heard, self.words)
        sure = self.rejection.accepts(costs).tolist() if self.rejection else [True] * len(heard)
        return [
            Recognition(one.words, accepted and bool(one.words), one.costs, one.template)
            for one, accepted in zip(heard, sure, strict=True)
        ]

    def statics(self, sound: Sound) -> list[Frames]:
        """Return what each chain's front end makes of a sound."""
        speech = self.ensemble.chains[0].endpointer.find(sound.telephone)
        front_ends = [chain.front_end for chain in self.ensemble.chains]
        made = {each: each.extract([sound.clip(each.rate, speech)])[0] for each in set(front_ends)}
        return [made[front_end] for front_end in front_ends]

    def transform(self, prepared: ByChain) -> ByChain:
        """Take recordings that have been through each chain's fixed steps through the rest."""
        pairs = zip(self.chains, prepared, strict=True)
        return [fitted.transform(own, done=len(fitted.chain.fixed)) for fitted, own in pairs]

    def match(self, frames: ByChain, mask: ExclusionMask | None = None) -> list[Hypothesis]:
        """Return a hypothesis for each transformed recording. `mask` keeps tests from some templates."""
        heard = [fitted.match(own, mask) for fitted, own in zip(self.chains, frames, strict=True)]
        if not self.ensemble.fuses:
            return heard[0]
        return fusion.fuse(heard, self.words, self.ensemble.weights, self.margins)

    def to_bytes(self) -> bytes:
        """Return an `.npz` file without objects. It holds no audio, name or path.

        Raises SpecError with the reason if a part has no array form.
        """
        return model_file.write(model_file.Contents(*(getattr(self, n) for n in model_file.Contents._fields)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` gave, in this or any earlier release."""
        return cls(*model_file.read(data))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file of `to_bytes` to `path`."""
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read the recogniser or template set that was saved at `path`."""
        return cls.from_bytes(Path(path).read_bytes())


load = Recogniser.load
