"""Keeps a line of redos in order when some of its takes are erased."""

from collections import defaultdict
from collections.abc import Collection, Set

from django.db.models import Q

from speechlab.corpus.models import Recording


def close_gaps(speaker_ids: Collection[int], erased: Set[int]) -> None:
    """Let the newest usable take of each line count again. Call this just before deleting `erased`."""
    in_a_line = Q(replaces__isnull=False) | Q(superseded=True) | Q(redos__isnull=False)
    takes = Recording.objects.filter(in_a_line, sitting__speaker__in=speaker_ids).distinct().in_bulk()
    roots: dict[int, int] = {}
    lines = defaultdict(list)
    for pk, take in sorted(takes.items()):
        roots[pk] = roots.get(take.replaces_id or pk, pk)
        lines[roots[pk]].append(take)
    for line in lines.values():
        if not erased.isdisjoint(take.pk for take in line):
            _mend(line, erased)


def _mend(line: list[Recording], erased: Set[int]) -> None:
    by_id = {take.pk: take for take in line}
    for take in reversed(line):
        usable = take.state == Recording.State.READY
        if take.pk in erased and take.collected and usable and take.replaces_id in by_id:
            by_id[take.replaces_id].collected = True
    kept = [take for take in line if take.pk not in erased]
    newest = max((take.pk for take in kept if take.state == Recording.State.READY), default=0)
    for earlier, take in zip([None, *kept], kept, strict=False):
        take.superseded = take.pk < newest
        if take.replaces_id in erased:
            take.replaces = earlier
    Recording.objects.bulk_update(kept, ["replaces", "superseded", "collected"])
