"""Splits an evaluation into independent units, which the library runs in threads and the app as jobs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from recognizer.data.examples import Indices
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.digests import code_version, digest
from recognizer.evaluation.protocols import Listening, Protocol
from recognizer.evaluation.settings import Settings, Setup
from recognizer.systems.conditions import OF_VOICES, Conditions, plan_conditions
from recognizer.systems.system import System

UNITS_PER_BATCH = 12
PAIRS_PER_BATCH = 12_000_000
"""About five seconds of warping."""
FEWEST_BATCHES = 8
"""A unit is split only as far as this needs: a symmetric distance between two shares is computed twice."""
RECORDINGS_PER_BATCH = 12_000
"""How many the fits of one batch may train on together, where they are folds of the same speakers."""
FEWEST_PAIRS_PER_SHARE = 1_000_000
FEWEST_TESTS_PER_SHARE = 250
"""Each share packs the templates again, which must stay a small part of its work."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Unit:
    """One system on some speakers, under every noise condition. It depends on no other unit."""

    system: System
    protocol: Protocol
    tested: tuple[Speaker, ...]
    known: tuple[Speaker, ...]
    """Whom the system may be trained on. A person may be on both sides, even with other recordings."""
    conditions: Conditions
    seed: int

    @cached_property
    def speakers(self) -> list[Speaker]:
        return sorted(dict.fromkeys([*self.known, *self.tested]), key=lambda speaker: speaker.name)

    @cached_property
    def recordings(self) -> list[Recording]:
        """Those of both sides. Folds index this list."""
        return [recording for speaker in self.speakers for recording in speaker.recordings]

    @cached_property
    def ranks(self) -> Indices:
        return np.concatenate([speaker.ranks for speaker in self.speakers])

    def spoken_by(self, speakers: Sequence[Speaker]) -> Indices:
        wanted = set(speakers)
        sizes = [len(speaker.recordings) for speaker in self.speakers]
        return np.flatnonzero(np.repeat([speaker in wanted for speaker in self.speakers], sizes))

    @property
    def setup(self) -> Setup:
        return self.system, self.protocol

    @cached_property
    def key(self) -> str:
        """Units with equal keys give equal predictions, in whichever run they occur."""
        speakers = [[speaker.digest for speaker in side] for side in (self.tested, self.known)]
        system = self.system.identity, self.protocol.identity
        return digest(code_version(), system, speakers, self.conditions, self.seed)

    @property
    def test_count(self) -> int:
        """How many recordings its tested speakers have."""
        return sum(len(speaker.recordings) for speaker in self.tested)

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
        return self.test_count * max(sum(len(speaker.recordings) for speaker in self.known), 1)


class Share(NamedTuple):
    """One of `total` equal parts of a unit's tests, counted from 0."""

    number: int
    total: int

    def of(self, tests: Sequence[T]) -> Sequence[T]:
        return tests[self.number * len(tests) // self.total : (self.number + 1) * len(tests) // self.total]


WHOLE = Share(0, 1)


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
    if not (settings.noise or settings.snr) and any(isinstance(protocol, Listening) for _, protocol in every):
        acoustics |= _everyday_conditions(speakers)
    conditions = plan_conditions(ordered, source, **acoustics)
    units = []
    for named, protocol in every:
        protocol.require_present()
        system = named.for_strings() if strings and not protocol.rejects else named
        for tested, known in protocol.sides(speakers, settings.seed) if speakers else []:
            unit = _without_tests_in_babble(Unit(system, protocol, tested, known, conditions, settings.seed))
            # Each tested speaker has a unit of their own, unless that would repeat the training.
            trains = system.learns or protocol.rejects
            units += [unit] if trains else [replace(unit, tested=(speaker,)) for speaker in tested]
    return Plan(every, asked, conditions, units)


def _everyday_conditions(speakers: Sequence[Speaker]) -> dict[str, Sequence[object]]:
    """Return what `listening` tests under unless it is told. Babble and speech need other people's voices."""
    several = sum(len(speaker.recordings) > 1 for speaker in speakers) > 1
    return {"noise": ("room", *(OF_VOICES if several else ["pink"])), "snr": (None, 20, 10)}


def with_counterparts(setups: Sequence[Setup]) -> list[Setup]:
    """Add the unadapted counterpart of each adapted system, so that its figure never stands alone."""
    plain = ((other, protocol) for system, protocol in setups if (other := system.unadapted()))
    return list(dict.fromkeys([*setups, *plain]))


def _without_tests_in_babble(unit: Unit) -> Unit:
    """Return the unit with no recording that it holds out left in the babble that it trains in."""
    if not any(noise.voices for noise in unit.conditions.training.noises):
        return unit
    held_out = (index for fold in unit.protocol.cut(unit) for index in fold.test.tolist())
    contents, known = {unit.recordings[index].content for index in held_out}, [s.name for s in unit.known]
    return replace(unit, conditions=unit.conditions.trained_without(contents, known, str(unit.protocol)))


def batches(units: Sequence[Unit]) -> list[tuple[Share, list[Unit]]]:
    """Cut the work into batches that are few enough to repeat little, and enough to keep workers busy.

    A batch is one share of each of some units. They test the same speakers, or are folds that train on
    nearly the same ones, so they reuse their features.
    """
    folds = Counter(unit.setup for unit in units)
    even = sum(unit.divisible_pairs for unit in units) // FEWEST_BATCHES
    pairs_per_share = max(min(even, PAIRS_PER_BATCH), FEWEST_PAIRS_PER_SHARE)
    groups: dict[tuple[object, Share], list[list[Unit]]] = defaultdict(list)
    for unit in units:
        total = max(
            min(unit.divisible_pairs // pairs_per_share, unit.test_count // FEWEST_TESTS_PER_SHARE), 1
        )
        alike, most = _sharing(unit, folds[unit.setup])
        for share in (Share(number, total) for number in range(total)):
            group = groups[alike, share]
            if not (group and len(group[-1]) < most and _fit_one_batch([*group[-1], unit], share)):
                group.append([])
            group[-1].append(unit)
    return [(share, own) for (_, share), group in groups.items() for own in group]


def _sharing(unit: Unit, folds: int) -> tuple[object, int]:
    """Return what the units of a batch with this one have in common, and how many they may be."""
    if unit.system.learns and len(unit.known) > len(unit.tested):
        recordings = sum(len(speaker.recordings) for speaker in unit.known)
        if (most := min(folds // FEWEST_BATCHES, RECORDINGS_PER_BATCH // recordings, UNITS_PER_BATCH)) > 1:
            return (unit.system.features, *unit.speakers), most
    return unit.tested, UNITS_PER_BATCH


def _fit_one_batch(units: Sequence[Unit], share: Share) -> bool:
    return sum(unit.divisible_pairs for unit in units) // share.total <= PAIRS_PER_BATCH
