"""Checks an evaluation before it starts, and forecasts its size, without reading any speech.

Pages, commands and the API all ask here. `Settings.setups` and `plan` hold the checks of parts and of noise
conditions, which the library's `evaluate` meets as well.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import Speaker
from recognizer.errors import SpecError
from recognizer.evaluation.folds import STRING, held_out, safe_folds, untested_in
from recognizer.evaluation.planning import plan, with_counterparts
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.settings import Settings, Setup
from recognizer.systems.system import System

MAX_PREDICTIONS = 50_000_000
MAX_UNITS = 200_000
SAMPLE_SPEAKERS, SAMPLE_RECORDINGS = 60, 3000
"""A dataset up to this size is checked whole; of a larger one, the speakers with the most recordings."""


class NothingToTest(SpecError):
    """The protocol can test none of the recordings."""


@dataclass(frozen=True)
class Coverage:
    """What some systems, which are alike in this, would test of the sample."""

    systems: list[System]
    protocol: Protocol
    tested: int
    untested: Counter[str]

    @property
    def reasons(self) -> str:
        return "; ".join(f"{count:,} untested ({reason})" for reason, count in self.untested.most_common())


@dataclass
class Forecast:
    setups: list[Setup]
    conditions: int
    speakers: int
    recordings: int
    whole: bool
    """Whether the sample was the whole dataset."""
    predictions: int = 0
    pairs: int = 0
    """Of a test and a recording that it may be compared with. Time grows with them."""
    coverage: list[Coverage] = field(default_factory=list)

    def require_tests(self) -> None:
        """Raise NothingToTest, with what the protocol needs, if no system would test any recording."""
        if self.whole and not any(each.tested for each in self.coverage):
            first = self.coverage[0]
            needs = "" if STRING in first.untested else f". That protocol needs {first.protocol.needs}"
            why = first.reasons or "it has no test set"
            raise NothingToTest(f"nothing would be tested under {first.protocol}: {why}{needs}")


def sample_of(sizes: Mapping[int, int]) -> list[int]:
    """Return the speakers whose recordings `forecast` needs, given each speaker's number of recordings."""
    largest = sorted(sizes, key=lambda speaker: (-sizes[speaker], speaker))
    before = accumulate((sizes[speaker] for speaker in largest), initial=0)
    return largest[: min(max(sum(total < SAMPLE_RECORDINGS for total in before), 2), SAMPLE_SPEAKERS)]


def forecast(
    settings: Settings, sample: Sequence[Recording], source: AudioSource, sizes: Sequence[int], strings: bool
) -> Forecast:
    """Return what an evaluation would do, or raise SpecError with the reason why it cannot run.

    Args:
        settings: What the evaluation is asked to do.
        sample: The recordings of the speakers that `sample_of` chose.
        source: Where the noise files are.
        sizes: Every speaker's number of recordings.
        strings: Whether any recording of the dataset holds several words.
    """
    if not sizes:
        raise NothingToTest("there are no accepted recordings to test; record or import some first")
    setups = with_counterparts(settings.setups(strings=strings))
    alike: dict[tuple[Protocol, object], list[System]] = {}
    for system, protocol in setups:
        kind = strings and (system.decodes_strings, system.trains_on_strings)
        alike.setdefault((protocol, kind), []).append(system)
    planned = plan(sample, source, settings, [(group[0], protocol) for (protocol, _), group in alike.items()])
    found = Forecast(
        setups, len(planned.conditions.tests), len(sizes), sum(sizes), whole=len(sample) == sum(sizes)
    )
    _add_work(found, sizes)
    for (protocol, _), group in alike.items():
        tested, untested = 0, Counter[str]()
        for unit in (unit for unit in planned.units if unit.setup == (group[0], protocol)):
            reasons = untested_in(unit, folds := safe_folds(unit))
            tested += sum(index not in reasons for index in held_out(folds))
            untested.update(reasons.values())
        found.coverage.append(Coverage(group, protocol, tested, untested))
    return found


def _add_work(found: Forecast, sizes: Sequence[int]) -> None:
    counts = {Speaker(str(number), ()): size for number, size in enumerate(sizes)}
    found.predictions, units = sum(sizes) * len(found.setups) * found.conditions, 0
    for protocol in {protocol for _, protocol in found.setups}:
        sides = protocol.sides(list(counts), 0)
        pairs = sum(sum(counts[s] for s in tested) * sum(counts[s] for s in known) for tested, known in sides)
        for system in (system for system, own in found.setups if own == protocol):
            found.pairs += pairs * found.conditions
            units += len(sides) if system.learns else len(sizes)
    for what, size, limit in (
        ("predictions", found.predictions, MAX_PREDICTIONS),
        ("units", units, MAX_UNITS),
    ):
        if size > limit:
            raise SpecError(
                f"the run needs {size:,} {what}, and the limit is {limit:,}; split it into several"
            )
