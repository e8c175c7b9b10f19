"""Splits an evaluation into independent units, which the library runs in threads and the app as jobs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import by_speaker
from recognizer.digests import code_version, digest
from recognizer.evaluation.protocols import Protocol, Scope
from recognizer.evaluation.settings import Settings, Setup
from recognizer.systems.conditions import Conditions, plan_conditions
from recognizer.systems.system import System

SHARES_PER_BATCH = 12
PAIRS_PER_BATCH = 12_000_000
"""About five seconds of warping."""
FEWEST_BATCHES = 8
"""A unit is split only as far as this needs: a symmetric distance between two shares is computed twice."""
FEWEST_PAIRS_PER_SHARE = 1_000_000
FEWEST_TESTS_PER_SHARE = 250
"""Each share packs the templates again, which must stay a small part of its work."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Unit:
    """One system on one scope, under every noise condition."""

    system: System
    protocol: Protocol
    scope: Scope
    conditions: Conditions
    seed: int

    @property
    def setup(self) -> Setup:
        return self.system, self.protocol

    @cached_property
    def key(self) -> str:
        """Units with equal keys give equal predictions, in whichever run they occur."""
        speakers = [[speaker.digest for speaker in side] for side in (self.scope.tested, self.scope.known)]
        system = self.system.identity, self.protocol.identity
        return digest(code_version(), system, speakers, self.conditions, self.seed)

    @property
    def recordings(self) -> int:
        """How many recordings its tested speakers have."""
        return sum(len(speaker.recordings) for speaker in self.scope.tested)

    @property
    def size(self) -> int:
        """Roughly how many pairs of recordings it compares, for estimates of time."""
        return self._pairs * len(self.conditions.tests)

    @cached_property
    def divisible_pairs(self) -> int:
        """The pairs that several workers could divide between them."""
        system, protocol = self.system, self.protocol
        if system.adapts or ((system.learns or protocol.rejects) and not protocol.overlaps):
            return 0  # Its tests depend on each other, or every part would repeat the one fit.
        return self._pairs

    @property
    def _pairs(self) -> int:
        return self.recordings * max(sum(len(speaker.recordings) for speaker in self.scope.known), 1)


class Share(NamedTuple):
    """One of `total` equal parts of a unit's tests, counted from 0."""

    number: int
    total: int

    def of(self, tests: Sequence[T]) -> Sequence[T]:
        return tests[self.number * len(tests) // self.total : (self.number + 1) * len(tests) // self.total]


WHOLE = Share(0, 1)


@dataclass(frozen=True)
class Batch:
    """The same share of some units that test the same recordings, so that they reuse audio and features."""

    share: Share
    units: list[Unit]

    def has_room_for(self, unit: Unit) -> bool:
        pairs = sum(each.divisible_pairs for each in [*self.units, unit]) // self.share.total
        return len(self.units) < SHARES_PER_BATCH and pairs <= PAIRS_PER_BATCH


@dataclass(frozen=True)
class Plan:
    setups: list[Setup]
    """Those asked for, followed by the unadapted counterparts that were not."""
    asked: list[Setup]
    conditions: Conditions
    units: list[Unit]


def plan(
    recordings: Iterable[Recording],
    source: AudioSource,
    settings: Settings,
    setups: Sequence[Setup] | None = None,
) -> Plan:
    """Plan an evaluation without reading any speech. The order of the recordings does not matter.

    Args:
        recordings: What to evaluate.
        source: Where the noise files are.
        settings: The systems, conditions and seed.
        setups: The very systems and protocols to run, in place of those that the settings name today.
    """
    speakers = by_speaker(recordings)
    ordered = [recording for speaker in speakers for recording in speaker.recordings]
    strings = any(len(recording.words) > 1 for recording in ordered)
    asked = settings.setups(strings=strings) if setups is None else list(setups)
    every = with_counterparts(asked) if setups is None else asked
    acoustics = {
        name: getattr(settings, name) for name in ("noise", "snr", "training_noise", "channel", "seed")
    }
    conditions = plan_conditions(ordered, source, **acoustics)
    units = []
    for named, protocol in every:
        protocol.require_present()
        system = named.for_strings() if strings and not protocol.rejects else named
        for scope in protocol.scopes(speakers, settings.seed) if speakers else []:
            own = _without_tests(conditions, protocol, scope)
            units += [Unit(system, protocol, part, own, settings.seed) for part in _parts(scope, system)]
    return Plan(every, asked, conditions, units)


def with_counterparts(setups: Sequence[Setup]) -> list[Setup]:
    """Add the unadapted counterpart of each adapted system, so that its figure never stands alone."""
    plain = ((other, protocol) for system, protocol in setups if (other := system.unadapted()))
    return list(dict.fromkeys([*setups, *plain]))


def _without_tests(conditions: Conditions, protocol: Protocol, scope: Scope) -> Conditions:
    """Return the conditions with no recording that the scope holds out left in the training babble."""
    if not any(noise.voices for noise in conditions.training.noises):
        return conditions
    held_out = (index for fold in protocol.cut(scope) for index in fold.test.tolist())
    contents = {scope.recordings[index].content for index in held_out}
    return conditions.trained_without(contents, [speaker.name for speaker in scope.known], str(protocol))


def _parts(scope: Scope, system: System) -> list[Scope]:
    """Return a scope per tested speaker, unless that would repeat the training."""
    return [scope] if system.learns else [Scope((speaker,), scope.known) for speaker in scope.tested]


def batches(units: Sequence[Unit]) -> list[Batch]:
    """Cut the work into pieces that are few enough to repeat little, and enough to keep workers busy."""
    even = sum(unit.divisible_pairs for unit in units) // FEWEST_BATCHES
    pairs_per_share = max(min(even, PAIRS_PER_BATCH), FEWEST_PAIRS_PER_SHARE)
    groups: dict[object, list[Batch]] = defaultdict(list)
    for unit in units:
        total = max(
            min(unit.divisible_pairs // pairs_per_share, unit.recordings // FEWEST_TESTS_PER_SHARE), 1
        )
        for share in (Share(number, total) for number in range(total)):
            group = groups[unit.scope.tested, share]
            if not (group and group[-1].has_room_for(unit)):
                group.append(Batch(share, []))
            group[-1].units.append(unit)
    return [batch for group in groups.values() for batch in group]
