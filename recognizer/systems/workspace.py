"""Computes each speaker's clips and features once, however many units ask for them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from recognizer.audio.endpoints import Adaptive
from recognizer.data.frames import Clip, Frames
from recognizer.data.recording import AudioSource
from recognizer.data.speakers import Speaker
from recognizer.digests import code_version, digest
from recognizer.systems.chain import Chain
from recognizer.systems.conditions import CLEAN, Condition

CLIP_BYTES = 64 * 2**20
STATIC_BYTES = 192 * 2**20
PREPARED_BYTES = 320 * 2**20

T = TypeVar("T")


class FeatureStore(Protocol):
    """Keeps clean static features between processes."""

    def load(self, key: str) -> list[Frames] | None: ...

    def save(self, key: str, speaker: Speaker, chain: Chain, statics: list[Frames]) -> None: ...


class Memo:
    """The most recently used lists, up to a size in bytes. Threads wait for one another's work."""

    def __init__(self, limit: int, size: Callable[[Any], int]) -> None:
        self._limit, self._size, self._held = limit, size, 0
        self._values: OrderedDict[Hashable, tuple[list[Any], int]] = OrderedDict()
        self._lock = threading.Lock()
        self._computing: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], list[T]]) -> list[T]:
        with self._computing.setdefault(key, threading.Lock()):
            with self._lock:
                if key in self._values:
                    self._values.move_to_end(key)
                    return self._values[key][0]
            value = compute()
            size = sum(map(self._size, value))
            with self._lock:
                self._values[key] = value, size
                self._held += size
                while self._held > self._limit and len(self._values) > 1:
                    self._held -= self._values.popitem(last=False)[1][1]
            return value


class Workspace:
    def __init__(self, source: AudioSource, store: FeatureStore | None = None) -> None:
        self._source, self._store = source, store
        self._clips = Memo(CLIP_BYTES, lambda clip: clip.samples.nbytes)
        self._statics = Memo(STATIC_BYTES, lambda frames: frames.values.nbytes)
        self._prepared = Memo(PREPARED_BYTES, lambda frames: frames.values.nbytes)

    def clips(self, speaker: Speaker, chain: Chain, condition: Condition = CLEAN) -> list[Clip]:
        def compute() -> list[Clip]:
            clips, adaptive = [], isinstance(chain.endpointer, Adaptive)
            audio = condition.apply(speaker.recordings, self._source)
            for recording, samples in zip(speaker.recordings, audio, strict=True):
                # A crop made on clean audio would tell a noisy test where the word is.
                known = condition == CLEAN and (recording.crop or (adaptive and recording.speech))
                start, end = known or chain.endpointer.find(samples[condition.lead_in :])
                clips.append(Clip(samples, start + condition.lead_in, end + condition.lead_in))
            return clips

        return self._clips.get((speaker.digest, condition, chain.endpointer), compute)

    def statics(self, speaker: Speaker, chain: Chain, condition: Condition = CLEAN) -> list[Frames]:
        key = digest(code_version(), speaker.digest, condition, chain.endpointer, chain.front_end)
        store = self._store if condition == CLEAN else None

        def compute() -> list[Frames]:
            if store and (stored := store.load(key)):
                return stored
            statics = chain.front_end.extract(self.clips(speaker, chain, condition))
            if store:
                store.save(key, speaker, chain, statics)
            return statics

        return self._statics.get(key, compute)

    def prepared(
        self, speaker: Speaker, chain: Chain, condition: Condition = CLEAN, seed: int = 0
    ) -> list[Frames]:
        """The speaker's recordings after the chain's fixed steps."""
        key = (speaker.digest, condition, chain.endpointer, chain.front_end, chain.fixed, seed)
        return self._prepared.get(key, lambda: chain.prepare(self.statics(speaker, chain, condition), seed))
