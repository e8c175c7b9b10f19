"""Which results are best, and how surely. Results compete only with those tested in the same way."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from recognizer import statistics
from recognizer.evaluation.description import labels, protocol_title
from recognizer.evaluation.result import Result

R = TypeVar("R", bound=Result)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The two-sided p of each question. With one speaker, the second is 1."""

    these_speakers: float
    other_people: float

    @property
    def clear(self) -> bool:
        """Whether the gap on these speakers is more than luck."""
        return self.these_speakers < statistics.ALPHA

    @property
    def general(self) -> bool:
        """Whether the gap is likely to hold for other people."""
        return self.other_people < statistics.ALPHA


@dataclass(eq=False)
class Standing(Generic[R]):
    """A result's place in a ranking."""

    result: R
    label: str
    """What tells it from the rest of its group."""
    best: bool = False
    """Whether it has the fewest errors of a group of several."""
    evidence: Evidence | None = None
    """Its comparison with the leader of its group, after Holm's correction."""

    @property
    def close(self) -> bool:
        """Whether it trails the best by no more than luck could explain."""
        return self.evidence is not None and not self.evidence.clear and not self.best


@dataclass(frozen=True)
class Ranking(Generic[R]):
    groups: list[list[Standing[R]]]
    """Comparable groups, each best first. No order holds between one group and another."""
    unranked: list[Standing[R]]
    """The results that are partial or tested nothing, and all those of a run that is under way."""

    @property
    def standings(self) -> list[Standing[R]]:
        return [*(standing for group in self.groups for standing in group), *self.unranked]

    @property
    def leader(self) -> Standing[R] | None:
        """The best of the group that tested the most."""
        return self.groups[0][0] if self.groups else None


def conditions_of(result: Result) -> Hashable:
    """Return how the result was tested: its protocol, its acoustics and the state of its dataset."""
    return protocol_title(result), result.acoustics, result.dataset.name


def comparable_key(result: Result) -> Hashable:
    """Return what whole results must share to compete: their conditions and the words tested."""
    speakers, words, _ = result.tested_counts
    return conditions_of(result), speakers, words.tobytes()


def in_order_of_merit(results: Sequence[R]) -> list[R]:
    """Sort the results of one acoustic condition, best first.

    Errors decide only between results that tested as many words under one protocol. Otherwise those that
    tested more come first, then those whose protocol comes first. Partial results come last.
    """
    protocols = list(dict.fromkeys(result.protocol for result in results))
    return sorted(results, key=lambda r: (r.partial, -r.words, protocols.index(r.protocol), r.errors))


def best_of(results: Sequence[R]) -> R | None:
    return next(iter(in_order_of_merit(results)), None)


def rank(results: Sequence[R], *, under_way: bool = False) -> Ranking[R]:
    """Rank the results of one acoustic condition. Nothing is ranked while more are `under_way`."""

    def standings(members: Sequence[R]) -> list[Standing[R]]:
        return list(map(Standing, members, labels(members)))

    unranked = [result for result in results if under_way or result.partial or not result.words]
    comparable = defaultdict(list)
    for result in in_order_of_merit([result for result in results if result not in unranked]):
        comparable[comparable_key(result)].append(result)
    groups = list(map(standings, comparable.values()))
    for leader, *others in groups:
        family = evidence_against(leader.result, [other.result for other in others])
        for other, evidence in zip(others, corrected(family), strict=True):
            other.evidence, other.best = evidence, other.result.errors == leader.result.errors
        leader.best = bool(others)
    return Ranking(groups, standings(unranked))


def weigh(by_recording: ArrayLike, by_speaker: ArrayLike) -> Evidence:
    """Test the difference in errors between two systems on the same recordings.

    The test over recordings is the sign test, which on single words is McNemar's. The test over speakers is
    the paired t-test, and its p is never the lower one: a gap that may be luck here says nothing of others.

    Args:
        by_recording: The second system's errors less the first's, for each recording. Zeros may be left out.
        by_speaker: The same differences, summed for each speaker who was tested.
    """
    differences = np.asarray(by_recording, dtype=np.int64)
    worse, better = int((differences > 0).sum()), int((differences < 0).sum())
    # On strings, the system with fewer errors in all can be the worse one on most recordings.
    these_speakers = statistics.mcnemar(worse, better) if (worse - better) * differences.sum() > 0 else 1.0
    return Evidence(these_speakers, max(statistics.paired_test(by_speaker), these_speakers))


def corrected(family: Sequence[Evidence]) -> list[Evidence]:
    """Apply Holm's correction to each question, for making all the comparisons in `family`."""
    these_speakers = statistics.holm([each.these_speakers for each in family])
    return list(map(Evidence, these_speakers, statistics.holm([each.other_people for each in family])))


def evidence_against(result: Result, others: Sequence[Result]) -> list[Evidence]:
    """Test a result against each of the others, which must be whole and comparable with it."""
    known = _evidence_so_far(result.identity)
    if new := [other for other in others if other.identity not in known]:
        mistakes, (*_, by_speaker) = result.mistakes(), result.tested_counts
        for other in new:
            theirs, (*_, their_errors) = dict(other.mistakes()), other.tested_counts
            shared = [theirs.pop(pk, 0) - errors for pk, errors in mistakes.items()]
            known[other.identity] = weigh([*shared, *theirs.values()], their_errors - by_speaker)
    return [known[other.identity] for other in others]


@lru_cache(maxsize=256)
def _evidence_so_far(identity: Hashable) -> dict[Hashable, Evidence]:
    """Remember a result's tests, since reading every mistake is slow and each chart of a page asks again."""
    return {}
