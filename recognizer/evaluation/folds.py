"""Fits a unit's stages and matcher fold by fold, without ever showing them a test recording."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.data.speakers import Speaker
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Fold, Indices, codes
from recognizer.matchers import Apart, Model
from recognizer.quantities import Decibels
from recognizer.stages import Training, Transform
from recognizer.systems.conditions import Condition
from recognizer.systems.workspace import Workspace

REFITS = 10
"""Where tests and training overlap, whatever learns is fitted at most this many times per fold."""


@dataclass(eq=False)
class Round:
    """Tests that share one fit. Indices are into the recordings of the unit's scope."""

    test: Indices
    learn: Indices
    """What stages and learning matchers see: never a test, nor a copy of one."""
    examples: Indices
    """What the matcher is given. `labels` keeps each test from its own."""
    labels: NDArray[np.int64] | None
    approximate: bool = False
    """Whether the fit had to leave out more than the protocol does."""

    def apart(self, tests: Sequence[int]) -> Apart | None:
        return None if self.labels is None else Apart(self.labels[list(tests)], self.labels[self.examples])


@dataclass(eq=False)
class Fit:
    transforms: list[Transform] = field(default_factory=list)
    frames: Mapping[int, Frames] = field(default_factory=dict)
    """The round's recordings as the matcher gets them, in the training condition."""

    @property
    def facts(self) -> dict[str, Any]:
        return {name: fact for transform in self.transforms for name, fact in transform.facts.items()}


class Trainer:
    def __init__(self, unit: Unit, workspace: Workspace) -> None:
        self.unit, self.workspace = unit, workspace
        self.chain = unit.system.chain
        self.matcher = self.chain.matcher.for_strings() if unit.strings else self.chain.matcher
        self.recordings = unit.scope.recordings
        self.isolated = np.array([len(recording.words) == 1 for recording in self.recordings])
        self._contents = codes([recording.content for recording in self.recordings])

    @cached_property
    def rounds(self) -> list[Round]:
        return [part for fold in self.unit.system.rules.cut(self.unit.scope) for part in self._split(fold)]

    @cached_property
    def in_folds(self) -> list[int]:
        """The recordings that the protocol holds out at some point, in order."""
        return sorted(index for part in self.rounds for index in part.test.tolist())

    def _split(self, fold: Fold) -> Iterator[Round]:
        train = fold.train if self.matcher.trains_on_strings else fold.train[self.isolated[fold.train]]
        contents = self._contents
        labels = np.stack([contents, contents if fold.labels is None else fold.labels], axis=1)
        if not self.chain.learns:
            overlap = fold.labels is not None or np.isin(contents[fold.test], contents[train]).any()
            yield Round(fold.test, train, train, labels if overlap else None)
            return
        # Neighbours are takes of one word, so counting round spreads each word over the refits.
        distinct, place = np.unique(labels[fold.test, 1], return_inverse=True)
        refits = 1 if fold.labels is None else min(len(distinct), REFITS)
        approximate = fold.labels is not None and len(distinct) > refits
        for number in range(refits):
            test = fold.test[place % refits == number]
            seen = np.isin(labels[train, 0], labels[test, 0]) | np.isin(labels[train, 1], labels[test, 1])
            learn = train[~seen]
            if self.matcher.learns or not len(learn):
                yield Round(test, learn, learn, None, approximate)
            else:
                yield Round(test, learn, train, labels, approximate)

    def by_speaker(self, indices: Iterable[int]) -> Iterator[list[int]]:
        """Runs of one speaker's recordings, from ascending indices."""
        return (list(run) for _, run in groupby(indices, key=lambda i: self.recordings[i].speaker))

    def prepared(self, indices: Iterable[int], condition: Condition) -> dict[int, Frames]:
        """These recordings after the fixed steps."""
        frames: dict[int, Frames] = {}
        for run in self.by_speaker(indices):
            speaker = Speaker(self.recordings[run[0]].speaker, tuple(self.recordings[i] for i in run))
            prepared = self.workspace.prepared(speaker, self.chain, condition, self.unit.seed)
            frames.update(zip(run, prepared, strict=True))
        return frames

    @cached_property
    def training_frames(self) -> list[Frames]:
        condition, seed = self.unit.conditions.training, self.unit.seed
        speakers = self.unit.scope.speakers
        return [
            f for speaker in speakers for f in self.workspace.prepared(speaker, self.chain, condition, seed)
        ]

    def transform(
        self, transforms: Sequence[Transform], frames: Mapping[int, Frames], *, tests: bool = False
    ) -> Mapping[int, Frames]:
        for step in transforms:
            apply = step.apply if tests else step.references or step.apply
            frames = {
                index: transformed
                for run in self.by_speaker(frames)
                for index, transformed in zip(run, apply([frames[i] for i in run]), strict=True)
            }
        return frames

    def fit_stages(self, part: Round) -> Fit:
        fit = Fit(frames={i: self.training_frames[i] for i in np.union1d(part.test, part.examples).tolist()})
        for step in self.chain.fitted:
            examples = self._examples(part.learn, fit.frames) if step.learns else []
            noisy = partial(self._noisy_examples, part.learn, list(fit.transforms))
            fit.transforms.append(
                step.fit(Training(examples, self.chain.front_end, self.matcher, self.unit.seed, noisy))
            )
            fit.frames = self.transform(fit.transforms[-1:], fit.frames)
        return fit

    def fit_matcher(self, part: Round, fit: Fit) -> Model:
        return self.matcher.fit(self._examples(part.examples, fit.frames))

    def _examples(self, indices: Indices, frames: Mapping[int, Frames]) -> list[Example]:
        return [
            Example(frames[i], self.recordings[i].words, self.recordings[i].speaker) for i in indices.tolist()
        ]

    def _noisy_examples(self, indices: Indices, transforms: list[Transform], snr: Decibels) -> list[Example]:
        frames = self.prepared(indices.tolist(), self.unit.conditions.noisy(snr))
        return self._examples(indices, self.transform(transforms, frames))

    def fit_all(self) -> tuple[Fit, Model]:
        """Stages and a model fitted on the whole scope, to recognise speech from outside it."""
        usable = np.flatnonzero(self.isolated | self.matcher.trains_on_strings)
        part = Round(usable[:0], usable, usable, None)
        fit = self.fit_stages(part)
        return fit, self.fit_matcher(part, fit)

    def lacking_templates(self, part: Round) -> set[int]:
        """The tests that hold a word of which they may meet no example."""
        holders: defaultdict[str, list[int]] = defaultdict(list)
        askers: defaultdict[str, list[int]] = defaultdict(list)
        for indices, found in ((part.examples, holders), (part.test, askers)):
            for index in indices.tolist():
                for word in self.recordings[index].words:
                    found[word].append(index)
        lacking: set[int] = set()
        for word, asking in askers.items():
            if word not in holders:
                lacking.update(asking)
            elif part.labels is not None:
                for run in self.by_speaker(asking):
                    tests = np.array(run)
                    apart = Apart(part.labels[tests], part.labels[holders[word]])
                    lacking.update(tests[~apart.allowed().any(axis=1)].tolist())
        return lacking
