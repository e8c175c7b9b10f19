"""Recordings grouped by speaker, in the one order that every evaluation uses."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from recognizer.data.recording import Recording
from recognizer.digests import digest


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str
    recordings: tuple[Recording, ...]
    """Sorted by words, take and path."""

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that could affect this speaker's results does."""
        rows = [(r.id, r.words, r.content, r.sitting, r.crop) for r in self.recordings]
        return digest(self.name, rows, *((r.id, r.split) for r in self.recordings if r.split))

    @cached_property
    def ranks(self) -> list[int]:
        """Each recording's place among the takes of its words, from 0."""
        seen: Counter[tuple[str, ...]] = Counter()
        ranks = []
        for recording in self.recordings:
            ranks.append(seen[recording.words])
            seen[recording.words] += 1
        return ranks


def by_speaker(recordings: Iterable[Recording]) -> list[Speaker]:
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.speaker].append(recording)
    return [
        Speaker(name, tuple(sorted(groups[name], key=lambda r: (r.words, r.take, r.path, r.content))))
        for name in sorted(groups)
    ]
