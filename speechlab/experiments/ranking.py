"""Which results of a run are best, how surely, and what they come to on the dataset as collected."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer import statistics
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import is_summed, per_speaker


@dataclass(eq=False)
class Entry:
    result: Result
    label: str
    wer: statistics.Interval | None
    collected: Result | None
    """The same before curation; None until that is finished."""
    best: bool = False
    p: float | None = None
    """Against the best, after Holm's correction. None where there is nothing to compare."""
    always_worse: bool = False
    """Whether it makes more errors than the best for every speaker."""

    @property
    def tied(self) -> bool:
        return self.p is not None and self.p >= statistics.ALPHA

    @property
    def milliseconds(self) -> float | None:
        """CPU time spent matching, per word."""
        return 1000 * self.result.seconds / self.result.words if self.result.words else None


def rank(run: Run, results: Sequence[Result]) -> list[Entry]:
    """One for each result, in order. Results compete only if they tested the same recordings."""
    collected = {result.position: result for result in results}
    if (twin := run.as_collected) != run:
        finished = twin.results.filter(run__status=Run.Status.DONE, position__in=collected)
        collected = {result.position: result for result in finished.defer("counts", "speakers", "facts")}
    rows, comparable_groups = [], defaultdict(list)
    for result, label in zip(results, descriptions.labels(results), strict=True):
        ids, words, errors = per_speaker(result)
        row = Entry(result, label, statistics.wer_interval(errors, words), collected.get(result.position))
        rows.append(row)
        if row.wer and is_summed(run):
            comparable_groups[result.protocol, result.condition, ids.tobytes(), words.tobytes()].append(
                (row, errors)
            )
    for group in comparable_groups.values():
        (best, fewest), *others = sorted(group, key=lambda entry: entry[0].result.errors)
        p_values = [paired_p(best.result, row.result, errors - fewest) for row, errors in others]
        for (row, errors), p in zip(others, statistics.holm(p_values), strict=True):
            row.p, row.best = p, row.result.errors == best.result.errors
            row.always_worse = bool((errors > fewest).all())
        best.best = bool(others)
    return rows


def ranked(rows: Sequence[Entry]) -> list[Entry]:
    return sorted(rows, key=lambda row: (row.wer is None, row.wer.value if row.wer else 0))


def paired_p(first: Result, second: Result, differences: NDArray[np.int64]) -> float:
    """The test over speakers; for a single speaker, McNemar's over recordings."""
    if len(differences) > 1:
        return statistics.paired_test(differences)
    a, b = (
        {pk for own in r.scores.values_list("mistakes", flat=True) for pk in own} for r in (first, second)
    )
    return statistics.mcnemar(len(b - a), len(a - b))
