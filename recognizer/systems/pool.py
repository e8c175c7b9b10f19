"""The recordings that a fit or an evaluation draws on, numbered, with their frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

import numpy as np

from recognizer.audio.copies import near_copies
from recognizer.data.examples import Indices, codes
from recognizer.data.frames import Frames
from recognizer.data.speakers import Speaker
from recognizer.quantities import Samples
from recognizer.systems.chain import Chain
from recognizer.systems.conditions import CLEAN, Condition, Conditions
from recognizer.systems.workspace import Workspace
from recognizer.threads import Mapper

QUIET = Conditions(CLEAN, (CLEAN,))

T = TypeVar("T")


class Pool:
    """Indices count through each speaker's recordings in turn."""

    def __init__(
        self,
        speakers: Sequence[Speaker],
        workspace: Workspace,
        conditions: Conditions = QUIET,
        seed: int = 0,
        mapper: Mapper = map,
    ) -> None:
        """The `mapper` may work on several speakers or takes at once, which changes no result."""
        self.map = mapper
        self.speakers, self.workspace, self.conditions, self.seed = speakers, workspace, conditions, seed
        self.recordings = [recording for speaker in speakers for recording in speaker.recordings]
        self._training: dict[Chain, list[list[Frames]]] = {}

    def by_speaker(self, indices: Iterable[int]) -> Iterator[list[int]]:
        """Split ascending indices into runs of one speaker's recordings."""
        return (list(run) for _, run in groupby(indices, key=lambda index: self.recordings[index].speaker))

    def training(self, chain: Chain) -> list[Frames]:
        """Return every recording in the training condition, after the chain's fixed steps."""
        return self.with_copies(chain)[0]

    def with_copies(self, chain: Chain) -> list[list[Frames]]:
        """Return the `training` recordings, and then each set of the chain's augmented copies of them."""
        if not (copies := self._training.get(chain)):
            how = chain, self.conditions.training, self.seed

            def analysed(speaker: Speaker) -> list[list[Frames]]:
                """Every copy is made while the speaker's audio is in memory."""
                return [self.workspace.prepared(speaker, *how, copy) for copy in range(1 + chain.copies)]

            copies = [[] for _ in range(1 + chain.copies)]
            for own in self.map(analysed, self.speakers):
                for frames, more in zip(copies, own, strict=True):
                    frames += more
            if not self.workspace.one_fit:
                self._training[chain] = copies
        return copies

    def prepared(self, indices: Iterable[int], chain: Chain, condition: Condition) -> dict[int, Frames]:
        """Return some recordings in a condition, after the chain's fixed steps."""
        return self.each_speaker(
            indices, lambda own: self.workspace.prepared(own, chain, condition, self.seed)
        )

    def each_speaker(self, indices: Iterable[int], compute: Callable[[Speaker], Sequence[T]]) -> dict[int, T]:
        """Return a value for each of some recordings, from a function of one speaker's share of them."""
        values: dict[int, T] = {}
        for run in self.by_speaker(indices):
            speaker = Speaker(self.recordings[run[0]].speaker, tuple(self.recordings[i] for i in run))
            values.update(zip(run, compute(speaker), strict=True))
        return values

    def utterances(self, sought: Indices) -> Indices:
        """Return a group id for each recording. Copies share one, if any of them is among those `sought`."""
        key = tuple(speaker.digest for speaker in self.speakers), sought.tobytes()
        return self.workspace.utterances(key, lambda: [self._find_utterances(sought)])[0]

    def _find_utterances(self, sought: Indices) -> Indices:
        numbers = codes([recording.content for recording in self.recordings])
        signatures = np.concatenate([self.workspace.signatures(speaker) for speaker in self.speakers])

        @lru_cache(maxsize=8)
        def audio(index: int) -> Samples:
            return self.workspace.source.audio([self.recordings[index]])[0]

        for index, copy in near_copies(signatures, sought.tolist(), audio):
            numbers[numbers == numbers[index]] = numbers[copy]
        return numbers
