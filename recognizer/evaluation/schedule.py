"""Which recordings of a unit are tested together, what each fit may see, and what cannot be tested."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import ExclusionMask, Indices, codes
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Fold

REFITS = 10
"""Where tests and training overlap, whatever learns is fitted at most this many times per fold."""
NO_TEMPLATE = "its word has no template"
STRING = "it holds several words, and the matcher recognises one; hmm and one-pass take strings"
_ROWS_AT_ONCE = 512


@dataclass(eq=False)
class Round:
    """Tests that share one fit. Indices are into the recordings of the unit's scope."""

    test: Indices
    learn: Indices
    """What anything that learns is given: never a test, nor a copy of one."""
    examples: Indices
    """What the matcher is given. Only one that may hold tests gets more than `learn`."""
    labels: NDArray[np.int64] | None
    """The labels of the mask that then keeps each test from its own."""
    approximate: bool = False
    """Whether the fit had to leave out more than the protocol does."""

    def mask(self, tests: Sequence[int]) -> ExclusionMask | None:
        if self.labels is None:
            return None
        return ExclusionMask(self.labels[list(tests)], self.labels[self.examples])


class Schedule:
    """It reads no audio. `utterances` numbers the copies alike; without it, only exact copies are known."""

    def __init__(self, unit: Unit, utterances: Indices | None = None) -> None:
        self.unit, self.recordings = unit, unit.scope.recordings
        self._system = unit.system
        self._isolated = np.array([len(recording.words) == 1 for recording in self.recordings])
        self._utterances = codes([r.content for r in self.recordings]) if utterances is None else utterances
        folds = unit.protocol.cut(unit.scope)
        self.rounds = [part for fold in folds for part in self._split(fold)]

    @cached_property
    def held_out(self) -> list[int]:
        """The recordings that the protocol holds out at some point, in order."""
        return sorted(index for part in self.rounds for index in part.test.tolist())

    @cached_property
    def untested(self) -> dict[int, str]:
        """The reason for each recording that cannot be tested."""
        scope, reasons = self.unit.scope, {}
        if left_out := self.unit.protocol.left_out:
            reasons = dict.fromkeys(
                set(scope.spoken_by(scope.tested).tolist()) - set(self.held_out), left_out
            )
        for part in self.rounds:
            if not (self.unit.protocol.rejects and len(part.examples)):
                reasons |= dict.fromkeys(self._lacking_templates(part), NO_TEMPLATE)
        if not self._system.decodes_strings:
            reasons |= {index: STRING for index in self.held_out if not self._isolated[index]}
        return reasons

    def tests(self, part: Round) -> list[int]:
        return [index for index in part.test.tolist() if index not in self.untested]

    def _split(self, fold: Fold) -> Iterator[Round]:
        system, utterances = self._system, self._utterances
        train = fold.train if system.trains_on_strings else fold.train[self._isolated[fold.train]]
        labels = np.stack([utterances, utterances if fold.labels is None else fold.labels], axis=1)
        if not (system.learns or self.unit.protocol.rejects):
            overlap = fold.labels is not None or np.isin(utterances[fold.test], utterances[train]).any()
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
            if approximate and system.may_hold_tests and len(learn):
                yield Round(test, learn, train, labels, approximate)
            else:
                yield Round(test, learn, learn, None, approximate)

    def _lacking_templates(self, part: Round) -> set[int]:
        """Return the tests that hold a word of which they may meet no example."""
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
                for top in range(0, len(asking), _ROWS_AT_ONCE):
                    tests = np.array(asking[top : top + _ROWS_AT_ONCE])
                    mask = ExclusionMask(part.labels[tests], part.labels[holders[word]])
                    lacking.update(tests[~mask.allowed().any(axis=1)].tolist())
        return lacking
