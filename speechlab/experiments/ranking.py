"""Which results of a run are best, and how surely. Results compete only with those tested in the same way."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from recognizer import statistics
from recognizer.evaluation.comparison import Evidence, corrected, weigh
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import (
    in_order_of_merit,
    interval_of,
    mistakes_of,
    partial_among,
    per_speaker,
)


@dataclass(eq=False)
class Entry:
    result: Result
    label: str
    """What tells it from the rest of its comparable group."""
    wer: statistics.Interval | None
    collected: Result | None
    """The same result before curation, or None until that is finished."""
    unadapted: Result | None
    partial: bool
    best: bool = False
    """Whether it has the fewest errors of a group of several."""
    evidence: Evidence | None = None
    """Its comparison with the leader of its group, after Holm's correction."""

    @property
    def close(self) -> bool:
        """Whether it trails the best by no more than luck could explain."""
        return self.evidence is not None and not self.evidence.clear and not self.best

    @property
    def milliseconds(self) -> float | None:
        """The CPU time spent matching, per word."""
        return 1000 * self.result.seconds / self.result.words if self.result.words else None


@dataclass(frozen=True)
class Ranking:
    groups: list[list[Entry]]
    """Comparable groups, each best first. No order holds between one group and another."""
    unranked: list[Entry]
    """The results that are partial or tested nothing, and all those of a run that is under way."""

    @property
    def entries(self) -> list[Entry]:
        return [*(entry for group in self.groups for entry in group), *self.unranked]

    @property
    def leader(self) -> Entry | None:
        """The best of the group that tested the most."""
        return self.groups[0][0] if self.groups else None


def comparable_key(result: Result) -> tuple[object, ...]:
    """Return what results must share to compete: the protocol, the acoustics and the words tested."""
    ids, words, _ = per_speaker(result)
    settings = result.run.settings
    acoustics = result.noise, result.snr, settings.channel, settings.training_noise
    return result.protocol, acoustics, ids.tobytes(), words.tobytes()


def rank(run: Run, results: Sequence[Result]) -> Ranking:
    """Rank a run's results under one noise condition."""
    by_position = collected = {result.position: result for result in results}
    if (uncurated := run.as_collected) != run:
        finished = uncurated.results.filter(run__status=Run.Status.DONE, position__in=by_position)
        collected = {result.position: result for result in finished.defer("counts", "speakers", "facts")}
    elif run.outside:  # Nothing says what it would have made of the takes that curation left out.
        collected = {}
    partial = partial_among(results)

    def entries(members: Sequence[Result]) -> list[Entry]:
        return [
            Entry(
                result,
                label,
                interval_of(result),
                collected.get(result.position),
                None if result.unadapted is None else by_position.get(result.unadapted),
                result in partial,
            )
            for result, label in zip(members, descriptions.labels(members), strict=True)
        ]

    unranked = [result for result in results if run.active or result in partial or not result.words]
    comparable = defaultdict(list)
    for result in in_order_of_merit([result for result in results if result not in unranked]):
        comparable[comparable_key(result)].append(result)
    groups = list(map(entries, comparable.values()))
    for leader, *others in groups:
        family = evidence_against(leader.result, [entry.result for entry in others])
        for entry, evidence in zip(others, corrected(family), strict=True):
            entry.evidence, entry.best = evidence, entry.result.errors == leader.result.errors
        leader.best = bool(others)
    return Ranking(groups, entries(unranked))


def evidence_against(result: Result, others: Sequence[Result]) -> list[Evidence]:
    """Test a result against each of the others, which must be whole and comparable with it."""
    known = _evidence_so_far(_identity(result))
    if new := [other for other in others if _identity(other) not in known]:
        mistakes, by_speaker = mistakes_of(result), per_speaker(result)[2]
        for other in new:
            theirs = mistakes_of(other)
            shared = [theirs.pop(pk, 0) - errors for pk, errors in mistakes.items()]
            known[_identity(other)] = weigh([*shared, *theirs.values()], per_speaker(other)[2] - by_speaker)
    return [known[_identity(other)] for other in others]


def _identity(result: Result) -> Hashable:
    """Identify a whole result's predictions. Only erasure changes them, and it raises the generation."""
    return result.pk, result.run.created, result.run.generation


@lru_cache(maxsize=256)
def _evidence_so_far(identity: Hashable) -> dict[Hashable, Evidence]:
    """Remember a result's tests, since reading every mistake is slow and each chart of a page asks again."""
    return {}
