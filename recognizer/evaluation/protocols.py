"""Protocols: which recordings each recording is tested against."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from recognizer.data.examples import ExclusionMask, Indices, codes
from recognizer.data.speakers import Speaker
from recognizer.data.splits import completed_splits
from recognizer.digests import digest, seeded
from recognizer.errors import SpecError
from recognizer.evaluation.wording import counted
from recognizer.registry import Part, Registry, option

if TYPE_CHECKING:
    from recognizer.evaluation.planning import Unit

DEFAULT_PROTOCOL = "loo"


Sides = tuple[tuple[Speaker, ...], tuple[Speaker, ...]]
"""The speakers who are tested together, and those whom the system may be trained on."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Tests, and what they are tested against. Indices are into the recordings of a unit.

    A protocol's folds may overlap. `folds.safe_folds` makes of them the only ones that are ever fitted.
    """

    test: Indices
    train: Indices
    labels: Indices | None = None
    """Where the two overlap, each recording's labels. A test never meets a recording that shares one."""
    templates_only: Indices | None = None
    """Those of `train` that a matcher may hold behind the `mask`, but that nothing may learn from."""
    approximate: bool = False
    """Whether the fit had to leave out more than the protocol does."""

    @property
    def learn(self) -> Indices:
        return (
            self.train
            if self.templates_only is None
            else self.train[~np.isin(self.train, self.templates_only)]
        )

    def mask(self, tests: Sequence[int]) -> ExclusionMask | None:
        return (
            None if self.labels is None else ExclusionMask(self.labels[list(tests)], self.labels[self.train])
        )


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

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        return [((speaker,), (speaker,)) for speaker in speakers]

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        each_alone = np.arange(len(unit.recordings))
        yield Fold(unit.spoken_by(unit.tested), unit.spoken_by(unit.known), each_alone)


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

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        size = self.k + 1
        takes = Counter(recording.words for recording in unit.recordings)
        full_groups = np.array([takes[recording.words] // size for recording in unit.recordings])
        group = unit.ranks // size
        for number in range(full_groups.max()):
            # A word with too few takes is not tested, but it still competes as a template.
            members = np.flatnonzero(group == number)
            yield Fold(members[full_groups[members] > number], members, unit.ranks)


@PROTOCOLS.register("cross-sitting", "against the speaker's other sittings")
@dataclass(frozen=True)
class CrossSitting(Protocol):
    """Each recording against the same speaker's recordings from other sittings."""

    needs = "a speaker who has said a word in two sittings"

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        everything = np.arange(len(unit.recordings))
        yield Fold(everything, everything, codes([recording.sitting for recording in unit.recordings]))


@PROTOCOLS.register("pooled", "all speakers pooled")
@dataclass(frozen=True)
class Pooled(Protocol):
    """Each recording against all other recordings of all speakers; also scores who was speaking."""

    scores_speaker = True
    per_speaker = False
    needs = "two recordings of a word"

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        return [(tuple(speakers), tuple(speakers))]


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

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        shuffled = sorted(speakers, key=lambda speaker: digest(seed, speaker.name))
        count = min(self.folds or len(speakers), len(speakers))
        held_out = [set(shuffled[first::count]) for first in range(count)]
        sides = []
        for number, group in enumerate(held_out):
            others = [speaker for speaker in speakers if speaker not in group]
            if self.speakers:  # Each fold has its own draw, and a larger one holds every smaller one.
                drawn = seeded(seed, "training speakers", number).permutation(len(others))[: self.speakers]
                others = [others[index] for index in sorted(drawn)]
            sides.append((tuple(s for s in speakers if s in group), tuple(others)))
        return sides

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        train = unit.spoken_by(unit.known)
        yield Fold(
            unit.spoken_by(unit.tested), train[unit.ranks[train] < self.takes] if self.takes else train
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

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        tested = [speaker for speaker in speakers if any(r.split == "test" for r in speaker.recordings)]
        return [(tuple(tested or speakers), tuple(speakers))]

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        splits = np.array(completed_splits([(r.speaker, r.split) for r in unit.recordings]))
        tested = unit.spoken_by(unit.tested)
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

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        return [(tuple(speakers), tuple(speakers))]

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        tested = unit.spoken_by(unit.tested)
        yield Fold(tested[unit.ranks[tested] < self.k], np.flatnonzero(unit.ranks >= self.k))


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
    needs = "a speaker who has said two words, one of them twice"

    @property
    def full_title(self) -> str:
        enrolled = f"up to {counted(self.takes, 'take')} of up to {counted(self.words, 'word')} enrolled"
        return f"open set: {enrolled}, the rest to reject"

    @property
    def recipe(self) -> str:
        return Takes.name

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        """Yield a fold for each choice of words. A word's tests go in turn to folds with it and without."""
        single = np.flatnonzero([len(recording.words) == 1 for recording in unit.recordings])
        word, rank = codes([unit.recordings[index].words for index in single]), unit.ranks[single]
        if (count := word.max(initial=0) + 1) < 2:
            return
        # A speaker who has no more takes than are asked for enrols all but their last.
        size, takes = min(self.words, count - 1), min(self.takes, max(rank.max(), 1))
        starts = np.arange(0, count, min(size, count - size))
        enrolled = (np.arange(count) - starts[:, None]) % count < size
        fold = np.full(len(single), -1)
        for place in np.flatnonzero(rank >= takes).tolist():
            turn = rank[place] + word[place]
            fitting = np.flatnonzero(enrolled[:, word[place]] == (turn % 2 == 0))
            fold[place] = fitting[turn // 2 % len(fitting)]
        for number in np.unique(fold[fold >= 0]).tolist():
            yield Fold(single[fold == number], single[(rank < takes) & enrolled[number, word]])


@PROTOCOLS.register("listening", "listening to streams")
@dataclass(frozen=True)
class Listening(Protocol):
    """Held-out takes in a stream, in quiet, a room and noise: misses against false accepts an hour."""

    voices: str = option("own", "Who speaks: whoever enrolled, or strangers", choices=("own", "strangers"))
    takes: int = option(
        5, "Takes of each word that a speaker enrols, and as many again that are tested", low=1, high=1000
    )
    folds: int = option(3, "For strangers, hold out this many groups of speakers", low=2, high=10_000)
    others: int = option(0, "Words that are not enrolled, and must be ignored", low=0, high=1000, zero="none")
    rejects = True
    overlaps = False
    needs = "two takes of a word by one speaker or, for strangers, two speakers"

    @property
    def per_speaker(self) -> bool:  # type: ignore[override]
        return self.voices == "own"

    @property
    def full_title(self) -> str:
        own = f"listening to one's own voice, with up to {counted(self.takes, 'take')} of each word enrolled"
        title = own if self.per_speaker else f"listening to strangers, in {self.folds} folds"
        return f"{title} and {counted(self.others, 'word')} left out" if self.others else title

    @property
    def recipe(self) -> str:
        return Takes.name if self.per_speaker else LeaveOneSpeakerOut.name

    def sides(self, speakers: Sequence[Speaker], seed: int) -> list[Sides]:
        return (LeaveOneOut() if self.per_speaker else LeaveOneSpeakerOut(self.folds)).sides(speakers, seed)

    def cut(self, unit: "Unit") -> Iterator[Fold]:
        """One's own last take of a word is never enrolled, so that a small study can be tested too."""
        said = [recording.words for recording in unit.recordings]
        test, train = (
            side[np.array([len(said[index]) == 1 for index in side], bool)]
            for side in (unit.spoken_by(unit.tested), unit.spoken_by(unit.known))
        )
        first_test = np.zeros(len(said), np.intp)
        if self.per_speaker:
            takes = Counter(said)
            first_test[:] = np.clip([takes[words] - 1 for words in said], 1, self.takes)
            train = train[unit.ranks[train] < first_test[train]]
        later = (unit.ranks - first_test)[test]
        test = test[(later >= 0) & (later < self.takes)]
        vocabulary = sorted({said[index] for index in train}, key=lambda words: digest(unit.seed, words))
        enrolled = set(vocabulary[: max(len(vocabulary) - self.others, 1)])
        if len(test):
            yield Fold(test, train[np.array([said[index] in enrolled for index in train], bool)])
