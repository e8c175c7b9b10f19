"""Splits an evaluation into independent units, which the library runs in threads and the app as jobs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import by_speaker
from recognizer.digests import code_version, digest
from recognizer.evaluation.protocols import Scope
from recognizer.evaluation.settings import Settings
from recognizer.systems.chain import System
from recognizer.systems.conditions import Conditions, plan_conditions

UNITS_PER_BATCH = 12


@dataclass(frozen=True, eq=False)
class Unit:
    """One system on one scope, under every noise condition."""

    system: System
    scope: Scope
    conditions: Conditions
    strings: bool
    """Whether any recording of the evaluation holds several words."""
    seed: int

    @cached_property
    def key(self) -> str:
        """Units with equal keys give equal predictions, in whichever run they occur."""
        speakers = [[speaker.digest for speaker in side] for side in (self.scope.tested, self.scope.known)]
        system = self.system.chain, self.system.rules
        return digest(code_version(), system, speakers, self.conditions, self.strings, self.seed)

    @property
    def size(self) -> int:
        """Roughly how many pairs of recordings it compares, for estimates of time."""
        tested, known = (
            sum(len(s.recordings) for s in side) for side in (self.scope.tested, self.scope.known)
        )
        return tested * max(known, 1) * len(self.conditions.tests)


@dataclass(frozen=True)
class Plan:
    systems: list[System]
    conditions: Conditions
    units: list[Unit]


def plan(recordings: Iterable[Recording], source: AudioSource, settings: Settings) -> Plan:
    """Reads no speech, and gives the same plan for the same recordings in any order."""
    speakers = by_speaker(recordings)
    ordered = [recording for speaker in speakers for recording in speaker.recordings]
    strings = any(len(recording.words) > 1 for recording in ordered)
    systems = settings.systems(strings=strings)
    conditions = plan_conditions(
        ordered,
        source,
        noise=settings.noise,
        snr=settings.snr,
        training_noise=settings.training_noise,
        channel=settings.channel,
        seed=settings.seed,
    )
    units = [
        Unit(system, part, conditions, strings, settings.seed)
        for system in systems
        for scope in (system.rules.scopes(speakers, settings.seed) if speakers else [])
        for part in _parts(scope, system)
    ]
    return Plan(systems, conditions, units)


def _parts(scope: Scope, system: System) -> list[Scope]:
    """A scope per tested speaker, unless that would repeat the training."""
    return [scope] if system.chain.learns else [Scope((speaker,), scope.known) for speaker in scope.tested]


def batches(units: Sequence[Unit]) -> list[list[Unit]]:
    """Units that test the same speakers, so that they share audio, endpoints and features."""
    groups = defaultdict(list)
    for unit in units:
        groups[unit.scope.tested].append(unit)
    return [
        group[first : first + UNITS_PER_BATCH]
        for group in groups.values()
        for first in range(0, len(group), UNITS_PER_BATCH)
    ]
