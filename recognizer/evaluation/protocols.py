"""Protocols: which recordings each recording is tested against."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from recognizer.data.examples import Indices, codes
from recognizer.data.recording import Recording
from recognizer.data.speakers import Speaker
from recognizer.data.splits import completed_splits
from recognizer.digests import digest, seeded
from recognizer.errors import SpecError
from recognizer.evaluation.wording import counted
from recognizer.registry import Part, Registry, option

DEFAULT_PROTOCOL = "loo"


@dataclass(frozen=True, eq=False)
class Scope:
    """The speakers whose recordings are tested together, and those who may supply templates."""

    tested: tuple[Speaker, ...]
    known: tuple[Speaker, ...]

    @cached_property
    def speakers(self) -> list[Speaker]:
        return sorted({*self.tested, *self.known}, key=lambda speaker: speaker.name)

    @cached_property
    def recordings(self) -> list[Recording]:
        """Every recording in the scope. Folds index this list."""
        return [recording for speaker in self.speakers for recording in speaker.recordings]

    @cached_property
    def ranks(self) -> Indices:
        return np.concatenate([speaker.ranks for speaker in self.speakers])

    def spoken_by(self, speakers: Sequence[Speaker]) -> Indices:
        wanted = set(speakers)
        sizes = [len(speaker.recordings) for speaker in self.speakers]
        return np.flatnonzero(np.repeat([speaker in wanted for speaker in self.speakers], sizes))


@dataclass(frozen=True, eq=False)
class Fold:
    test: Indices
    train: Indices
    labels: Indices | None = None
    """Where the two overlap, one number per recording of the scope: a test never meets its own number."""


@dataclass(frozen=True)
class Protocol(Part):
    scores_speaker: ClassVar[bool] = False
    per_speaker: ClassVar[bool] = True
    """Whether each speaker is tested by a recogniser of their own."""
    overlaps: ClassVar[bool] = True
    """Whether a recording can be both a test and a template, so that what learns is fitted several times."""
    needs: ClassVar[str] = "two takes of a word by one speaker; with one take each, try loso"
    """What to say when it could test nothing."""
    left_out: ClassVar[str | None] = None
    """Why a recording that no fold tests counts as untested; None if it is simply training data."""
    rejects: ClassVar[bool] = False
    """Whether tests include words that were not enrolled, which the recogniser must reject."""

    @staticmethod
    @lru_cache(maxsize=256)
    def stored(text: str) -> "Protocol":
        """Return the protocol of a stored result. It has a title even if it has since been removed."""
        return PROTOCOLS.recall(text)

    @property
    def recipe(self) -> str:
        """The name under which presets keep their recipe for it."""
        return self.name

    def scopes(self, speakers: Sequence[Speaker], seed: int) -> list[Scope]:
        return [Scope((speaker,), (speaker,)) for speaker in speakers]

    def cut(self, scope: Scope) -> Iterator[Fold]:
        each_alone = np.arange(len(scope.recordings))
        yield Fold(scope.spoken_by(scope.tested), scope.spoken_by(scope.known), each_alone)


PROTOCOLS: Registry[Protocol] = Registry("protocol", __name__, Protocol)


@PROTOCOLS.register("loo", "leave one recording out")
@dataclass(frozen=True)
class LeaveOneOut(Protocol):
    """Each recording against all the other recordings of the same speaker."""


@PROTOCOLS.register("takes", "a few takes as templates")
@dataclass(frozen=True)
class Takes(Protocol):
    """Each recording against a fixed number of the same speaker's other takes of every word."""

    k: int = option(4, "Templates per word", low=1, high=1000)
    needs = "one more take of a word, by one speaker, than it keeps as templates"
    left_out = "left over after the takes of its word were cut into groups"

    @property
    def full_title(self) -> str:
        return f"{counted(self.k, 'take')} of each word as templates"

    def cut(self, scope: Scope) -> Iterator[Fold]:
        size = self.k + 1
        takes = Counter(recording.words for recording in scope.recordings)
        full_groups = np.array([takes[recording.words] // size for recording in scope.recordings])
        group = scope.ranks // size
        for number in range(full_groups.max()):
            # A word with too few takes is not tested, but it still competes as a template.
            members = np.flatnonzero(group == number)
            yield Fold(members[full_groups[members] > number], members, scope.ranks)


@PROTOCOLS.register("cross-sitting", "against the speaker's other sittings")
@dataclass(frozen=True)
class CrossSitting(Protocol):
    """Each recording against the same speaker's recordings from other sittings."""

    needs = "a speaker who has said a word in two sittings"

    def cut(self, scope: Scope) -> Iterator[Fold]:
        everything = np.arange(len(scope.recordings))
        yield Fold(everything, everything, codes([recording.sitting for recording in scope.recordings]))


@PROTOCOLS.register("pooled", "all speakers pooled")
@dataclass(frozen=True)
class Pooled(Protocol):
    """Each recording against all other recordings of all speakers; also scores who was speaking."""

    scores_speaker = True
    per_speaker = False
    needs = "two recordings of a word"

    def scopes(self, speakers: Sequence[Speaker], seed: int) -> list[Scope]:
        return [Scope(tuple(speakers), tuple(speakers))]


@PROTOCOLS.register("loso", "leave one speaker out")
@dataclass(frozen=True)
class LeaveOneSpeakerOut(Protocol):
    """Each recording against all recordings of the other speakers."""

    folds: int = option(
        0,
        "Hold out this many groups of speakers; 0 for one at a time",
        low=0,
        high=10_000,
        zero="one per speaker",
    )
    speakers: int = option(
        0, "Train on this many of the other speakers; 0 for all", low=0, high=100_000, zero="all"
    )
    takes: int = option(
        0,
        "Train on each speaker's first takes of a word, up to this many; 0 for all",
        low=0,
        high=1000,
        zero="all",
    )
    per_speaker = overlaps = False
    needs = "two speakers who have said the same word"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds == 1:
            raise SpecError("folds=1 would hold out every speaker at once; use 2 or more")

    @property
    def full_title(self) -> str:
        title = f"leave speakers out in {self.folds} folds" if self.folds else self.title
        limits = [counted(self.speakers, "speaker")] if self.speakers else []
        limits += [f"{counted(self.takes, 'take')} of each word"] if self.takes else []
        return f"{title}, training on {' and '.join(limits)}" if limits else title

    def scopes(self, speakers: Sequence[Speaker], seed: int) -> list[Scope]:
        shuffled = sorted(speakers, key=lambda speaker: digest(seed, speaker.name))
        count = min(self.folds or len(speakers), len(speakers))
        held_out = [set(shuffled[first::count]) for first in range(count)]
        scopes = []
        for number, group in enumerate(held_out):
            others = [speaker for speaker in speakers if speaker not in group]
            if self.speakers:  # Each fold has its own draw, and a larger one holds every smaller one.
                drawn = seeded(seed, "training speakers", number).permutation(len(others))[: self.speakers]
                others = [others[index] for index in sorted(drawn)]
            scopes.append(Scope(tuple(s for s in speakers if s in group), tuple(others)))
        return scopes

    def cut(self, scope: Scope) -> Iterator[Fold]:
        train = scope.spoken_by(scope.known)
        yield Fold(
            scope.spoken_by(scope.tested), train[scope.ranks[train] < self.takes] if self.takes else train
        )


@PROTOCOLS.register("test-split", "the test split, after training on the train split")
@dataclass(frozen=True)
class TestSplit(Protocol):
    """The test split of a release or an imported corpus against its train split. The dev split is unused."""

    per_speaker = overlaps = False
    needs = "a train and a test split: name a release, or import a corpus that comes with them"

    @property
    def recipe(self) -> str:
        return LeaveOneSpeakerOut.name

    def scopes(self, speakers: Sequence[Speaker], seed: int) -> list[Scope]:
        tested = [speaker for speaker in speakers if any(r.split == "test" for r in speaker.recordings)]
        return [Scope(tuple(tested or speakers), tuple(speakers))]

    def cut(self, scope: Scope) -> Iterator[Fold]:
        splits = np.array(completed_splits([(r.speaker, r.split) for r in scope.recordings]))
        tested = scope.spoken_by(scope.tested)
        yield Fold(tested[splits[tested] == "test"], np.flatnonzero(splits == "train"))


@PROTOCOLS.register("split", "fixed test set")
@dataclass(frozen=True)
class Split(Protocol):
    """The first takes of every speaker and word against all speakers' later takes."""

    k: int = option(5, "Takes of each word in the test set", low=1, high=1000)
    per_speaker = overlaps = False
    needs = "a speaker with more takes of a word than the test set holds"

    @property
    def full_title(self) -> str:
        return f"the first {'take' if self.k == 1 else f'{self.k} takes'} as the test set"

    def scopes(self, speakers: Sequence[Speaker], seed: int) -> list[Scope]:
        return [Scope(tuple(speakers), tuple(speakers))]

    def cut(self, scope: Scope) -> Iterator[Fold]:
        tested = scope.spoken_by(scope.tested)
        yield Fold(tested[scope.ranks[tested] < self.k], np.flatnonzero(scope.ranks >= self.k))


@PROTOCOLS.register("open-set", "open set, with sounds to reject")
@dataclass(frozen=True)
class OpenSet(Protocol):
    """Each speaker enrols some words; their other words, and noise, must be rejected."""

    words: int = option(8, "Words enrolled at a time; at least one is always held out", low=1, high=1000)
    takes: int = option(
        5, "Takes of each word that are enrolled; the later ones are tested", low=1, high=1000
    )
    rejects = True
    overlaps = False
    needs = "a speaker who has said two words, one of them more often than the takes that are enrolled"

    @property
    def full_title(self) -> str:
        enrolled = f"{counted(self.takes, 'take')} of up to {counted(self.words, 'word')} enrolled"
        return f"open set: {enrolled}, the rest to reject"

    @property
    def recipe(self) -> str:
        return Takes.name

    def cut(self, scope: Scope) -> Iterator[Fold]:
        """Yield a fold for each choice of words. A word's tests go in turn to folds with it and without."""
        single = np.flatnonzero([len(recording.words) == 1 for recording in scope.recordings])
        word, rank = codes([scope.recordings[index].words for index in single]), scope.ranks[single]
        if (count := word.max(initial=0) + 1) < 2:
            return
        size = min(self.words, count - 1)
        starts = np.arange(0, count, min(size, count - size))
        enrolled = (np.arange(count) - starts[:, None]) % count < size
        fold = np.full(len(single), -1)
        for place in np.flatnonzero(rank >= self.takes).tolist():
            turn = rank[place] + word[place]
            fitting = np.flatnonzero(enrolled[:, word[place]] == (turn % 2 == 0))
            fold[place] = fitting[turn // 2 % len(fitting)]
        for number in np.unique(fold[fold >= 0]).tolist():
            yield Fold(single[fold == number], single[(rank < self.takes) & enrolled[number, word]])
