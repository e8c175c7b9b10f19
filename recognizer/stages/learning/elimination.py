"""Backward elimination that leaves the order of truncation only on evidence.

Truncation is nearly the best choice on most data, and the smallest of a dozen noisy losses is usually just
the luckiest. So a coefficient goes out of turn only if the trials clearly favour that.
"""

from collections.abc import Callable, Sequence

import numpy as np

from recognizer.data.examples import Indices
from recognizer.quantities import Matrix

STANDARD_ERRORS = 3.0
"""How far a loss must lie under another to count as lower. Dozens are compared, so two would not do."""
CONTENDERS = 4
"""Every coefficient is tried once. After that, a round tries only this many of the least missed."""
ONE_AT_A_TIME = 14
"""Above this many coefficients several go in each round, so that the trials stay in proportion."""

Subset = tuple[int, ...]


def eliminate(
    names: Sequence[str], wanted: int, losses: Callable[[Subset], Matrix], speakers: Indices
) -> Subset:
    """Return the places of the `wanted` coefficients that are left.

    Args:
        names: The coefficients, in the front end's order.
        wanted: How many to keep.
        losses: Gives each test's loss when only a subset is used.
        speakers: A number for the speaker of each test.
    """
    # Truncation takes the highest coefficient first, and the energy last.
    queue = sorted(range(len(names)), key=lambda i: (names[i] == "energy", -i))
    contenders = list(queue)
    costs: dict[int, float] = {}
    while len(queue) > wanted:
        leaving = min(max((len(queue) - ONE_AT_A_TIME + 1) // 2, 1), len(queue) - wanted)
        kept = tuple(sorted(queue))
        without = {i: losses(tuple(j for j in kept if j != i)) for i in {*queue[:leaving], *contenders}}
        costs |= {i: loss.sum() - losses(kept).sum() for i, loss in without.items()}
        for _ in range(leaving):
            tried = (i for i in queue if i in without)
            better = [i for i in tried if clearly_lower(without[i], without[queue[0]], speakers)]
            queue.remove(min(better, key=costs.__getitem__, default=queue[0]))
        contenders = sorted(queue, key=costs.__getitem__)[:CONTENDERS]
    return tuple(sorted(queue))


def clearly_lower(losses: Matrix, baseline: Matrix, speakers: Indices) -> bool:
    """Return whether the total is lower by more than chance, both over tests and over speakers."""
    gains = baseline - losses
    units = [each for each in (gains, np.bincount(speakers, gains)) if len(each) > 1]
    return bool(units) and all(
        gains.sum() > STANDARD_ERRORS * np.sqrt(len(each) * each.var(ddof=1)) for each in units
    )
