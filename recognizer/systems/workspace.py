"""Computes each speaker's clips and features once, however many units ask for them."""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
from cachetools import LRUCache, cached

from recognizer.audio import copies
from recognizer.audio.endpoints import Adaptive, Endpointer
from recognizer.data.checks import naming
from recognizer.data.frames import Clip, Frames
from recognizer.data.recording import AudioSource
from recognizer.data.speakers import Speaker
from recognizer.digests import code_version, digest, seeded
from recognizer.errors import PartError
from recognizer.features import FrontEnd
from recognizer.quantities import RATE, WIDEBAND_RATE, Matrix, Samples
from recognizer.systems.chain import Chain
from recognizer.systems.conditions import CLEAN, Condition, Mixers, Noise
from recognizer.systems.fitted_chain import clip_at

CLIP_BYTES = 64 * 2**20
STATIC_BYTES = 192 * 2**20
PREPARED_BYTES = 320 * 2**20
ONE_FIT_BYTES = 48 * 2**20, 4 * 2**20, 4 * 2**20
"""In place of those three."""
UTTERANCE_BYTES = 8 * 2**20
SIGNATURES = "signatures"

T = TypeVar("T")


class FeatureStore(Protocol):
    """Keeps clean static features between processes."""

    def load(self, key: str) -> list[Frames] | None: ...

    def save(self, key: str, speaker: Speaker, kind: tuple[str, str], statics: list[Frames]) -> None:
        """Keep features. `kind` names them and their endpointer, so that older versions can be found."""


def _memo(limit: int, size: Callable[[Any], int]) -> Callable[[Hashable, Callable[[], list[T]]], list[T]]:
    """Return a function that computes a list once for each key. Threads wait for one another's work.

    It keeps the most recently used lists, up to `limit` bytes, and always the last.
    """
    cache: LRUCache[Hashable, list[Any]] = LRUCache(limit, lambda values: min(sum(map(size, values)), limit))
    return cached(cache, key=lambda key, _: key, condition=threading.Condition())(
        lambda _, compute: compute()
    )


class Workspace:
    def __init__(
        self, source: AudioSource, store: FeatureStore | None = None, *, one_fit: bool = False
    ) -> None:
        """A workspace for `one_fit` keeps few features, since they will not be asked for again."""
        self.source, self._store, self.one_fit = source, store, one_fit
        self._mixers: Mixers = {}
        self._widths: dict[FrontEnd, int] = {}
        clips, statics, prepared = ONE_FIT_BYTES if one_fit else (CLIP_BYTES, STATIC_BYTES, PREPARED_BYTES)
        self._clips = _memo(clips, lambda clip: clip.samples.nbytes)
        self._statics = _memo(statics, lambda frames: frames.values.nbytes)
        self._prepared = _memo(prepared, lambda frames: frames.values.nbytes)
        self.utterances = _memo(UTTERANCE_BYTES, lambda numbers: numbers.nbytes)
        """Which recordings are copies of each other. Every system on the same speakers asks the same."""
        self.sums = _memo(CLIP_BYTES, lambda sums: sums.nbytes if sums else 1)
        """A matcher's sums over all speakers. Each fold takes its own tests out of them."""
        self.verifier_takes = _memo(CLIP_BYTES, lambda take: take.statics.values.nbytes)
        """A take and its augmented copies. Folds that enrol the same take share them."""

    def clips(
        self, speaker: Speaker, endpointer: Endpointer, condition: Condition = CLEAN, rate: int = RATE
    ) -> list[Clip]:
        """Return the speaker's audio in a condition. Endpoints always come from the telephone band."""

        def telephone() -> list[Clip]:
            clips, adaptive = [], isinstance(endpointer, Adaptive)
            audio = condition.apply(speaker.recordings, self.source, RATE, self._mixers)
            for recording, samples in zip(speaker.recordings, audio, strict=True):
                # A crop made on clean audio would tell a noisy test where the word is.
                known = condition == CLEAN and (recording.crop or (adaptive and recording.speech))
                start, end = known or endpointer.find(samples[condition.lead_in :])
                clips.append(Clip(samples, start + condition.lead_in, end + condition.lead_in))
            return clips

        def wideband() -> list[Clip]:
            audio = condition.apply(speaker.recordings, self.source, rate, self._mixers)
            pairs = zip(audio, self.clips(speaker, endpointer, condition), strict=True)
            return [clip_at(rate, samples, (clip.start, clip.end)) for samples, clip in pairs]

        key = speaker.digest, condition, endpointer, rate
        return self._clips(key, telephone if rate == RATE else wideband)

    def statics(
        self, speaker: Speaker, chain: Chain, condition: Condition = CLEAN, seed: int = 0, copy: int = 0
    ) -> list[Frames]:
        """Return the front end's output. A `copy` above 0 is augmented first."""
        augmentation = chain.augmentation if copy else None

        def compute() -> list[Frames]:
            clips = self.clips(speaker, chain.endpointer, condition, chain.front_end.rate)
            if augmentation:
                pairs = zip(clips, speaker.recordings, strict=True)
                clips = [augmentation.alter(c, copy, seeded(seed, r.content, copy)) for c, r in pairs]
            with naming(recording.id for recording in speaker.recordings):
                return self._of_one_width(chain.front_end, chain.front_end.run(clips))

        name, parts = chain.front_end.spec, (chain.endpointer.identity, chain.front_end.identity)
        if augmentation:
            name += f"+{augmentation.spec}, copy {copy}"
        augmented = augmentation and (augmentation.identity, seed, copy)
        fetch = partial(
            self._stored, speaker, condition, (parts, augmented), (name, chain.endpointer.spec), compute
        )
        # Augmented copies are many, and are kept once they are prepared.
        return fetch() if augmentation else self._statics((speaker.digest, condition, parts), fetch)

    def _of_one_width(self, front_end: FrontEnd, statics: list[Frames]) -> list[Frames]:
        for position, frames in enumerate(statics):
            if (width := len(frames.names)) != (usual := self._widths.setdefault(front_end, width)):
                cause = (
                    f"it returned the shape {frames.values.shape}, after {usual} coefficients for another "
                    "recording. The shape must be (frames, coefficients), so it may need transposing"
                )
                raise PartError(front_end.name, cause, position)
        return statics

    def prepared(
        self, speaker: Speaker, chain: Chain, condition: Condition = CLEAN, seed: int = 0, copy: int = 0
    ) -> list[Frames]:
        """Return the speaker's recordings after the chain's fixed steps."""
        augmented = copy and (chain.augmentation, copy)
        key = (speaker.digest, condition, chain.endpointer, chain.front_end, chain.fixed, seed, augmented)
        with naming(recording.id for recording in speaker.recordings):
            return self._prepared(
                key, lambda: chain.prepare(self.statics(speaker, chain, condition, seed, copy), seed)
            )

    def noise(self, noise: Noise, seed: int) -> Samples:
        """Return the test stretch of a noise other than babble, at 16 kHz."""

        def compute() -> list[Clip]:
            samples = noise.sound("test", "", self.source, seed, wideband=True)
            return [Clip(samples, 0, len(samples), WIDEBAND_RATE)]

        return self._clips((noise, seed), compute)[0].samples

    def signatures(self, speaker: Speaker) -> Matrix:
        """Return the `copies.signatures` of the speaker's recordings. They are kept as one run of frames."""

        def compute() -> list[Frames]:
            values = copies.signatures([clip.samples for clip in self.clips(speaker, Adaptive())])
            names, blank = tuple(map(str, range(values.shape[1]))), np.zeros(len(values), np.float32)
            return [Frames(values, names, blank, blank, blank == 0)]

        fetch = partial(self._stored, speaker, CLEAN, SIGNATURES, (SIGNATURES, ""), compute)
        return self._statics((speaker.digest, SIGNATURES), fetch)[0].values

    def _stored(
        self,
        speaker: Speaker,
        condition: Condition,
        identity: Hashable,
        kind: tuple[str, str],
        compute: Callable[[], list[Frames]],
    ) -> list[Frames]:
        """Return features from the store if they are clean, or else by computing them."""
        if not self._store or condition != CLEAN:
            return compute()
        key = digest(code_version(), speaker.digest, identity)
        if not (frames := self._store.load(key)):
            self._store.save(key, speaker, kind, frames := compute())
        return frames
