"""A fitted system: what a fold tests, what a user downloads and what live recognition runs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import index
from os import PathLike
from pathlib import Path
from typing import Any, Self

from recognizer.audio.endpoints import Adaptive, Whole
from recognizer.audio.utterances import utterances
from recognizer.data.examples import ExclusionMask, Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import AudioError, RecognizerError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import RATE, Seconds, Span, Words
from recognizer.systems import fusion, model_file
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.sounds import Audio, Chunk, Sound, stream_samples
from recognizer.systems.system import System
from recognizer.systems.verification import CostRatioVerifier, Verifier

ByChain = Sequence[Sequence[Frames]]
"""For each chain, the same recordings of one speaker."""
Length = int | tuple[int, int]
"""How many words a string has: a number, or the least and the most."""
MAX_LENGTH = 40


@dataclass(frozen=True)
class Recognition:
    words: Words
    """The best guess, whether sure or not. It is what an evaluation scores."""
    sure: bool
    candidates: tuple[tuple[str, float], ...]
    """The best few words and their costs, best first. A string of words has none."""
    template: int | None
    """Among the training recordings, the index of the winning template, if the matcher keeps templates."""
    score: float | None = None
    """The probability that the sound was those words, and not others or a noise."""
    start: Seconds | None = None
    end: Seconds | None = None
    """From `listen`, where the word lies in the stream."""

    @property
    def word(self) -> str | None:
        """The best guess as text, or None when it is not a clear enough match."""
        return " ".join(self.words) if self.sure else None


@dataclass(eq=False, repr=False)
class Recogniser:
    """Make one with `recognizer.fit` or `recognizer.load`. It can be shared between threads.

    The examples of its methods go on from this one.

    Example:
        >>> import recognizer
        >>> model = recognizer.fit("speechlab/sample", "mfcc", "dtw")
        >>> model.words[:3]
        ['0', '1', '2']
    """

    system: System
    chains: Sequence[FittedChain]
    words: list[str]
    """The vocabulary, sorted."""
    margins: Sequence[float]
    """For fusion, the scale of each chain's costs."""
    seed: int = 0
    verifier: Verifier | CostRatioVerifier | None = None
    threshold: float = 0.0
    """The least score at which a word is accepted. Raise it for fewer false accepts; 0 accepts every word."""
    narrowband: bool = False
    """Whether it learnt from the telephone band alone, and so leaves out what a sound has above that."""
    ids: Sequence[str] = field(default=())
    """The training recordings. An id can name its speaker, so ids are not saved."""
    training_digests: str = ""
    """What a file holds in their place, to know the same audio again. Files of 0.2.0 have none."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.features} × {self.matcher}, {len(self.words)} words>"

    @property
    def features(self) -> str:
        return self.system.features

    @property
    def matcher(self) -> str:
        return self.system.matcher

    @property
    def endpoints(self) -> str:
        return self.system.endpoints

    @property
    def strings(self) -> bool:
        """Whether it recognises strings of words, and not only single words."""
        return self.chains[0].chain.matcher.loops

    @property
    def facts(self) -> dict[str, Any]:
        """What the stages say about their fit, such as the coefficients that they chose."""
        return {name: fact for fitted in self.chains for name, fact in fitted.facts.items()}

    def recognise(
        self, audio: Audio, *, rate: int | None = None, length: Length | None = None
    ) -> Recognition:
        """Recognise one recording.

        Args:
            audio: The path of an audio file, a file's bytes, or mono samples of full scale ±1.
            rate: The samples a second, which is required where `audio` is samples.
            length: How many words a string has, such as `4`, or `(3, 6)` for three to six.

        Example:
            >>> model.recognise("speechlab/sample/7_synth-a_0.flac").word
            '7'
        """
        return self.recognise_batch([audio], rate=rate, length=length)[0]

    def recognise_batch(
        self, recordings: Iterable[Audio], *, rate: int | None = None, length: Length | None = None
    ) -> list[Recognition]:
        """Recognise several recordings. Only an adapted system lets one affect another.

        Args:
            recordings: Each as for `recognise`. An adapted system takes them all to be one speaker's.
            rate: The samples a second, which is required where the recordings are samples.
            length: As for `recognise`.

        Example:
            >>> files = ["speechlab/sample/4_synth-a_0.flac", "speechlab/sample/2_synth-a_0.flac"]
            >>> [heard.word for heard in model.recognise_batch(files)]
            ['4', '2']
        """
        lengths = self._lengths(length)
        sounds = [Sound(audio, rate, narrowband=self.narrowband) for audio in recordings]
        if not sounds:
            return []
        frames = [
            fitted.transform(
                [sound.statics(fitted.chain.endpointer, fitted.chain.front_end) for sound in sounds]
            )
            for fitted in self.chains
        ]
        heard = self.chains[0].match_counted(frames[0], lengths) if lengths else self.match(frames)
        scores = list(map(self._score, heard, sounds))
        return [
            Recognition(
                one.words,
                bool(one.words) and (not lengths or len(one.words) in lengths) and self.accepts(score),
                one.costs,
                one.template,
                score,
            )
            for one, score in zip(heard, scores, strict=True)
        ]

    def listen(
        self, chunks: Iterable[Chunk], rate: int, *, length: Length | None = None
    ) -> Iterator[Recognition]:
        """Yield each word of a long or endless stream, with its `start` and `end`, once a pause follows it.

        Words need pauses of about 0.3 s between them, and strings 0.8 s. Sounds that it is not sure of
        are passed over.

        Args:
            chunks: Pieces of any size: mono samples of full scale ±1, or bytes of 16-bit little-endian PCM.
            rate: The samples a second.
            length: As for `recognise`.

        Example:
            >>> corpus = recognizer.load_corpus("speechlab/sample")
            >>> chunks = corpus.audio(corpus.recordings[:1])
            >>> [heard.word for heard in model.listen(chunks, rate=8000)]
            ['0']
        """
        self._lengths(length)
        for utterance in utterances(stream_samples(chunks, rate), rate, strings=self.strings):
            with suppress(AudioError):  # It is too faint to leave anything in the telephone band.
                if (heard := self.recognise(utterance.samples, rate=rate, length=length)).sure:
                    yield replace(heard, start=round(utterance.start, 3), end=round(utterance.end, 3))

    def with_threshold(self, threshold: float) -> Self:
        """Return the same recogniser with another `threshold`, from 0 to 1.

        Example:
            >>> model.with_threshold(0.9).threshold
            0.9
        """
        if not 0 <= threshold <= 1:
            raise RecognizerError(f"the threshold must be from 0 to 1, not {threshold!r}")
        return replace(self, threshold=threshold)

    def accepts(self, score: float | None) -> bool:
        return score is None or score >= self.threshold

    def _lengths(self, length: Length | None) -> range | None:
        """Return the numbers of words that a string may have, or None if there is nothing to enforce."""
        if length is None:
            return None
        try:
            least, most = map(index, length if isinstance(length, Sequence) else (length, length))
        except (TypeError, ValueError):
            least = most = 0
        if not 1 <= least <= most <= MAX_LENGTH:
            raise RecognizerError(
                f"the length is a number of words from 1 to {MAX_LENGTH}, or the least and the most, "
                f"such as (3, 6); not {length!r:.40}"
            )
        lengths = range(least, most + 1)
        if not self.strings and 1 not in lengths:
            raise RecognizerError("this recogniser takes single words; fit one for strings to give a length")
        return lengths if self.strings else None

    def _score(self, hypothesis: Hypothesis, sound: Sound) -> float | None:
        if isinstance(verifier := self.verifier, Verifier):
            statics = sound.statics(self.system.verifier_endpointer, verifier.front_end)
            return self.verify(hypothesis, statics, sound.speech(Adaptive()))
        return verifier.score(hypothesis) if verifier else None

    def verify(self, hypothesis: Hypothesis, statics: Frames, speech: Span) -> float | None:
        """Return the score of a hypothesis, from the verifier's frames and the adaptive endpoints."""
        assert isinstance(self.verifier, Verifier)
        if isinstance(self.system.verifier_endpointer, Whole):
            statics = statics.within(speech[0] / RATE, speech[1] / RATE)
        return self.verifier.score(hypothesis, statics)

    def transform(self, prepared: ByChain) -> ByChain:
        """Take recordings that have been through each chain's fixed steps through the rest."""
        pairs = zip(self.chains, prepared, strict=True)
        return [fitted.transform(own, done=len(fitted.chain.fixed)) for fitted, own in pairs]

    def match(self, frames: ByChain, mask: ExclusionMask | None = None) -> list[Hypothesis]:
        """Return a hypothesis for each transformed recording. `mask` keeps tests from some templates."""
        heard = [fitted.match(own, mask) for fitted, own in zip(self.chains, frames, strict=True)]
        if not self.system.fuses:
            return heard[0]
        return fusion.fuse(heard, self.words, self.system.weights, self.margins)

    def to_bytes(self) -> bytes:
        """Return an `.npz` file without objects. It holds no audio, name or path.

        Raises SpecError with the reason if a part has no array form.
        """
        return model_file.write(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Recogniser":
        """Read what `to_bytes` gave, in this or any earlier release.

        Example:
            >>> recognizer.Recogniser.from_bytes(model.to_bytes())
            <Recogniser: mfcc × dtw, 10 words>
        """
        if data.startswith(model_file.ONNX_START):
            with IMPORT_LOCK:
                from recognizer.systems.spotter import read_spotter

            return read_spotter(data)
        return model_file.read(data, cls)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file of `to_bytes` to `path`.

        Example:
            >>> model.save("digits.npz")
        """
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Recogniser":
        """Read the recogniser or template set that was saved at `path`.

        Example:
            >>> model.save("digits.npz")
            >>> recognizer.load("digits.npz")
            <Recogniser: mfcc × dtw, 10 words>
        """
        return cls.from_bytes(Path(path).read_bytes())


load = Recogniser.load
