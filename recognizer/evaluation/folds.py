"""Divides a protocol's folds until no fit can see its tests, and finds what cannot be tested.

Nothing here reads audio.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from recognizer.data.examples import ExclusionMask, Indices, codes
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Fold

REFITS = 10
"""Where tests and training overlap, whatever learns is fitted at most this many times per fold."""
NO_TEMPLATE = "its word has no template"
STRING = "it holds several words, and the matcher recognises one; hmm and one-pass take strings"
_ROWS_AT_ONCE = 512


def safe_folds(unit: Unit, utterances: Indices | None = None) -> list[Fold]:
    """Return folds that each take one fit, in which nothing learns from a test or from a copy of one.

    `utterances` gives copies of a recording the same number. Without it, only exact copies are known.
    """
    utterances = codes([r.content for r in unit.recordings]) if utterances is None else utterances
    usable = np.array([unit.system.trains_on_strings or len(r.words) == 1 for r in unit.recordings])
    return [safe for fold in unit.protocol.cut(unit) for safe in _divided(unit, fold, usable, utterances)]


def _divided(unit: Unit, fold: Fold, usable: np.ndarray, utterances: Indices) -> Iterator[Fold]:
    train = fold.train[usable[fold.train]]
    labels = np.stack([utterances, utterances if fold.labels is None else fold.labels], axis=1)
    if not (unit.system.learns or unit.protocol.rejects):
        overlap = fold.labels is not None or np.isin(utterances[fold.test], utterances[train]).any()
        yield Fold(fold.test, train, labels if overlap else None)
        return
    # Deal the takes out in turn, so that every fold has every word.
    distinct, place = np.unique(labels[fold.test, 1], return_inverse=True)
    refits = 1 if fold.labels is None else min(len(distinct), REFITS)
    approximate = fold.labels is not None and len(distinct) > refits
    for number in range(refits):
        test = fold.test[place % refits == number]
        seen = np.isin(labels[train, 0], labels[test, 0]) | np.isin(labels[train, 1], labels[test, 1])
        if approximate and unit.system.may_hold_tests and not seen.all():
            yield Fold(test, train, labels, templates_only=train[seen], approximate=True)
        else:
            yield Fold(test, unit.system.sampled(unit.recordings, train[~seen]), approximate=approximate)


def held_out(folds: Sequence[Fold]) -> list[int]:
    """Return the recordings that some fold holds out, in order."""
    return sorted(index for fold in folds for index in fold.test.tolist())


def untested_in(unit: Unit, folds: Sequence[Fold]) -> dict[int, str]:
    """Return the reason for each recording that the unit's safe folds cannot test."""
    tests, reasons = held_out(folds), {}
    if left_out := unit.protocol.left_out:
        reasons = dict.fromkeys(set(unit.spoken_by(unit.tested).tolist()) - set(tests), left_out)
    for fold in folds:
        if not (unit.protocol.rejects and len(fold.train)):
            reasons |= dict.fromkeys(_lacking_templates(unit, fold), NO_TEMPLATE)
    if not unit.system.decodes_strings:
        reasons |= {index: STRING for index in tests if len(unit.recordings[index].words) != 1}
    return reasons


def _lacking_templates(unit: Unit, fold: Fold) -> set[int]:
    """Return the tests that hold a word of which they may meet no example."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    askers: defaultdict[str, list[int]] = defaultdict(list)
    for indices, found in ((fold.train, holders), (fold.test, askers)):
        for index in indices.tolist():
            for word in unit.recordings[index].words:
                found[word].append(index)
    lacking: set[int] = set()
    for word, asking in askers.items():
        if word not in holders:
            lacking.update(asking)
        elif fold.labels is not None:
            for top in range(0, len(asking), _ROWS_AT_ONCE):
                tests = np.array(asking[top : top + _ROWS_AT_ONCE])
                mask = ExclusionMask(fold.labels[tests], fold.labels[holders[word]])
                lacking.update(tests[~mask.allowed().any(axis=1)].tolist())
    return lacking
